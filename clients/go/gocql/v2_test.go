//go:build gocql2

package gocql

import (
	"fmt"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/apache/cassandra-gocql-driver/v2/lz4"
)

const keyspace = "clients_gocql2"

type (
	session      = gocql.Session
	requestError = gocql.RequestError
	duration     = gocql.Duration
)

var (
	unset      = gocql.UnsetValue
	parseUUID  = gocql.ParseUUID
	named      = gocql.NamedValue
	newerKinds = map[string]any{"c_vector": []float32{0.5, -2}}
)

// newCluster keeps the driver's defaults, but takes LZ4 on protocol v4 when the server wants TLS.
func newCluster(log *warnings) *gocql.ClusterConfig {
	cluster := gocql.NewCluster(address)
	cluster.Logger = logger{log}
	if certificate != "" {
		cluster.SslOpts = &gocql.SslOptions{CaPath: certificate, EnableHostVerification: true}
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: user, Password: password}
		cluster.Compressor = lz4.LZ4Compressor{}
		cluster.ProtoVersion = 4
	}
	return cluster
}

type logger struct{ *warnings }

func (l logger) Error(text string, fields ...gocql.LogField)   { l.add(fmt.Sprint(text, fields)) }
func (l logger) Warning(text string, fields ...gocql.LogField) { l.add(fmt.Sprint(text, fields)) }
func (logger) Info(string, ...gocql.LogField)                  {}
func (logger) Debug(string, ...gocql.LogField)                 {}

func runBatch(s *session, cql string, rows ...[]any) error {
	batch := s.Batch(gocql.LoggedBatch)
	for _, values := range rows {
		batch.Query(cql, values...)
	}
	return batch.Exec()
}
