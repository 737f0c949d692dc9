//go:build !gocql2

package gocql

import (
	"fmt"

	"github.com/gocql/gocql"
)

const keyspace = "clients_gocql1"

type (
	session      = gocql.Session
	requestError = gocql.RequestError
	duration     = gocql.Duration
)

var (
	unset     = gocql.UnsetValue
	parseUUID = gocql.ParseUUID
	named     = gocql.NamedValue

	// Version 1 has no vectors.
	newerKinds map[string]any
)

// newCluster keeps the driver's defaults, but adds Snappy when the server wants TLS.
func newCluster(log *warnings) *gocql.ClusterConfig {
	cluster := gocql.NewCluster(address)
	cluster.Logger = logger{log}
	if certificate != "" {
		cluster.SslOpts = &gocql.SslOptions{CaPath: certificate, EnableHostVerification: true}
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: user, Password: password}
		cluster.Compressor = gocql.SnappyCompressor{}
	}
	return cluster
}

// logger takes every line for a warning, as version 1 logs nothing else.
type logger struct{ *warnings }

func (l logger) Print(v ...any)                 { l.add(fmt.Sprint(v...)) }
func (l logger) Println(v ...any)               { l.add(fmt.Sprint(v...)) }
func (l logger) Printf(format string, v ...any) { l.add(fmt.Sprintf(format, v...)) }

func runBatch(s *session, cql string, rows ...[]any) error {
	batch := s.NewBatch(gocql.LoggedBatch)
	for _, values := range rows {
		batch.Query(cql, values...)
	}
	return s.ExecuteBatch(batch)
}
