// Package cassandra works with an Apache Cassandra cluster as with a store.
//
// [Connect] reaches a server of either kind. For a cluster it returns a
// [Session], which carries on with another node when its own fails, puts fixed
// instants, jitter, EXPIRE and PERSIST into standard CQL, and refuses Mayfly's
// other extensions by name. A [Reader] and a [Writer] move cells in and out with
// their write times and lifetimes, as far as CQL can.
//
// All are safe for concurrent use, except a Reader.
package cassandra

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// Options say how to reach a server or a cluster.
type Options struct {
	// Addresses are hosts with ports, of which one must answer.
	Addresses      []string
	User, Password string
	TLS            *tls.Config
	// Consistency names a level. The default is LOCAL_QUORUM.
	Consistency string
	// Version is the native protocol's. The default is 5.
	Version protocol.Version
}

// Session is a session on a Cassandra cluster.
type Session struct {
	remote *client.Session
	nodes  *nodes
}

// Connect logs in to a Mayfly server or to a Cassandra cluster. Only for the
// second is the session a [*Session].
func Connect(ctx context.Context, options Options) (_ session.Session, err error) {
	for _, address := range options.Addresses {
		// Dialing would take an empty host to mean this machine.
		if strings.HasPrefix(address, ":") {
			return nil, fmt.Errorf("the address %q has no host", address)
		}
	}
	s := &Session{nodes: &nodes{addresses: options.Addresses, tls: options.TLS}}
	settings := client.Options{Dial: s.nodes.dial, User: options.User, Password: options.Password, Version: options.Version}
	if options.Consistency != "" {
		if settings.Consistency, err = protocol.ParseConsistency(options.Consistency); err != nil {
			return nil, err
		}
		if settings.Consistency == protocol.Any {
			return nil, errors.New("a session's consistency level cannot be ANY, at which nothing can be read")
		}
	}
	if s.remote, err = client.Open(ctx, settings); err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(options.Addresses, ","), err)
	}
	// Any role may read this table, which Cassandra lacks.
	err = s.remote.Execute(ctx, &session.Request{CQL: "SELECT * FROM " + schema.AdminKeyspace + ".clock"}, new(session.Result))
	if err == nil {
		return s.remote, nil
	}
	if errors.Is(err, cqlerr.Invalid) {
		_, _, err = s.survey(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close implements session.Session.
func (s *Session) Close() error { return s.remote.Close() }

// Prepare implements session.Session.
func (s *Session) Prepare(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	if p, err := s.translate(ctx, req); p != nil || err != nil {
		return p, err
	}
	return s.prepare(ctx, req)
}

func (s *Session) prepare(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	p, err := s.remote.Prepare(ctx, req)
	if lostNode(ctx, err) {
		return s.remote.Prepare(ctx, req)
	}
	return p, err
}

// Execute implements session.Session. A write that is under way when its node
// fails returns an error, and may or may not have been applied.
func (s *Session) Execute(ctx context.Context, req *session.Request, res *session.Result) (err error) {
	prepared := req.Prepared
	if prepared == nil {
		if prepared, err = s.translate(ctx, req); err != nil {
			return err
		}
	}
	if prepared != nil {
		if t, translated := prepared.Handle.(*translation); translated {
			return t.execute(ctx, req, res)
		}
	}
	err = s.remote.Execute(ctx, req, res)
	if lostNode(ctx, err) && isRead(req) {
		err = s.remote.Execute(ctx, req, res)
	}
	if err == nil && res.SchemaChange != nil && !s.awaitAgreement(ctx) {
		res.Warnings = append(res.Warnings, "Some nodes have not yet taken up the new schema")
	}
	return err
}

var readStart = regexp.MustCompile(`(?i)^\s*(select|desc|describe|list|use)\b`)

func isRead(req *session.Request) bool {
	if req.Prepared != nil {
		return readStart.MatchString(req.Prepared.CQL)
	}
	return readStart.MatchString(req.CQL)
}

func lostNode(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !errors.As(err, new(*cqlerr.Error)) && !errors.Is(err, client.ErrClosed)
}

// IsTransient reports whether err, from a request to a server, may be over if
// the request is sent again: a broken connection, or a replica that is away.
func IsTransient(ctx context.Context, err error) bool {
	refusal, refused := errors.AsType[*cqlerr.Error](err)
	if !refused {
		return lostNode(ctx, err)
	}
	switch refusal.Code {
	case cqlerr.Unavailable, cqlerr.Overloaded, cqlerr.Bootstrapping,
		cqlerr.WriteTimeout, cqlerr.ReadTimeout, cqlerr.WriteFailure, cqlerr.ReadFailure:
		return ctx.Err() == nil
	}
	return false
}
