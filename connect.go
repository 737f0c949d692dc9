package mayfly

import (
	"context"
	"crypto/tls"

	"github.com/mayfly-db/mayfly/internal/cassandra"
)

// ConnectOptions configures a connection. The zero value sends no password, and
// uses no TLS.
type ConnectOptions struct {
	// Keyspace resolves the table names that give none, until a USE statement.
	Keyspace string

	// Username and Password are sent if the server asks for them.
	Username, Password string

	// TLS, if set, secures every connection. A node that was not among the
	// addresses given is dialed by IP address, which its certificate must have
	// unless TLS.ServerName is set.
	TLS *tls.Config

	// Consistency names a cluster's consistency level, such as "QUORUM". At the
	// default, LOCAL_QUORUM, a read sees every write acknowledged before it.
	Consistency string
}

// Connect returns a DB that runs its statements on a Mayfly server or an Apache
// Cassandra cluster. The address is a host and port, or several with commas
// between; a port left out is 9042. Options may be nil.
//
// In a cluster, one node coordinates until it fails, and another then takes
// over. A write that is under way at that moment returns an error, and may or
// may not have been applied. Fixed instants, jitter, EXPIRE and PERSIST work
// there to the second, and Mayfly's other extensions are refused.
func Connect(ctx context.Context, address string, options *ConnectOptions) (*DB, error) {
	var o ConnectOptions
	if options != nil {
		o = *options
	}
	s, err := cassandra.Connect(ctx, cassandra.Options{
		Addresses: cassandra.SplitAddresses(address, cassandra.DefaultPort),
		User:      o.Username, Password: o.Password, TLS: o.TLS, Consistency: o.Consistency,
	})
	if err != nil {
		return nil, err
	}
	return newDB(s, o.Keyspace), nil
}
