package target

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// Remote says how to reach a server or a cluster.
type Remote struct {
	// Hosts has commas between them. Port is for those that give none.
	Hosts, Port    string
	User, Password string
	Consistency    string

	// TLS checks the server's certificate against the system's authorities, or
	// against those in CAFile, which implies it.
	TLS    bool
	CAFile string

	// Version is the native protocol's, 5 by default. ConnectTimeout is 30 s by default.
	Version        protocol.Version
	ConnectTimeout time.Duration
}

const connectTimeout = 30 * time.Second

// Dial connects to a server and logs in.
func Dial(ctx context.Context, remote Remote) (session.Session, error) {
	config, err := remote.tlsConfig()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(remote.ConnectTimeout, connectTimeout))
	defer cancel()
	return cassandra.Connect(ctx, cassandra.Options{
		Addresses: cassandra.SplitAddresses(remote.Hosts, cmp.Or(remote.Port, cassandra.DefaultPort)),
		User:      remote.User, Password: remote.Password, TLS: config, Consistency: remote.Consistency, Version: remote.Version,
	})
}

func (r Remote) tlsConfig() (config *tls.Config, err error) {
	if r.TLS || r.CAFile != "" {
		config = new(tls.Config)
	}
	if r.CAFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(r.CAFile)
	if err != nil {
		return nil, err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", r.CAFile)
	}
	return config, nil
}
