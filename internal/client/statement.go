package client

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// handle is what the server last said of a prepared statement.
type handle struct {
	session *Session
	kind    statementKind
	latest  atomic.Pointer[protocol.Prepared]
}

// Prepare implements session.Session.
func (s *Session) Prepare(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	for {
		if p, err := s.prepare(ctx, req); !errors.Is(err, errNotRun) {
			return p, err
		}
	}
}

func (s *Session) prepare(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	kind := kindOf(req.CQL)
	c, err := s.connFor(ctx, kind, req.Keyspace)
	if err != nil {
		return nil, err
	}
	p, err := c.prepare(ctx, req.CQL, req.Keyspace)
	if err != nil {
		return nil, err
	}
	h := &handle{session: s, kind: kind}
	h.latest.Store(p)
	return &session.Prepared{
		CQL: req.CQL, Keyspace: req.Keyspace,
		Parameters: p.Parameters, Columns: p.Columns, PartitionKey: p.PartitionKey,
		Handle: h,
	}, nil
}

// Execute implements session.Session. A cancelled request may still run.
func (s *Session) Execute(ctx context.Context, req *session.Request, res *session.Result) error {
	for {
		err := s.execute(ctx, req, res)
		if err == nil && res.Trace != nil {
			s.completeTrace(ctx, res)
		}
		if !errors.Is(err, errNotRun) {
			return err
		}
	}
}

func (s *Session) execute(ctx context.Context, req *session.Request, res *session.Result) error {
	params := protocol.Params{Request: *req}
	s.setConsistency(ctx, &params)
	if req.Batch != nil {
		return s.batch(ctx, params, res)
	}
	var h *handle
	var kind statementKind
	if p := req.Prepared; p != nil {
		var err error
		if h, err = s.handleOf(p); err != nil {
			return err
		}
		params.CQL, params.Keyspace, kind = p.CQL, p.Keyspace, h.kind
	} else {
		kind = kindOf(req.CQL)
	}
	if err := params.Check(s.options.Version); err != nil {
		return err
	}
	if kind == useStatement {
		return s.use(ctx, &params, res)
	}
	c, err := s.connFor(ctx, kind, params.Keyspace)
	if err != nil {
		return err
	}
	if h == nil {
		return c.run(ctx, &params, nil, res)
	}
	if err := c.run(ctx, &params, h, res); !errors.Is(err, cqlerr.Unprepared) {
		return err
	}
	if err := s.prepareAgain(ctx, req.Prepared, h); err != nil {
		return err
	}
	return c.run(ctx, &params, h, res)
}

func (s *Session) handleOf(p *session.Prepared) (*handle, error) {
	if h, ok := p.Handle.(*handle); ok && h.session == s {
		return h, nil
	}
	return nil, cqlerr.Invalid.Errorf("The statement was prepared by another session")
}

// prepareAgain reminds the server of a statement that it has forgotten.
func (s *Session) prepareAgain(ctx context.Context, p *session.Prepared, h *handle) error {
	c, err := s.connFor(ctx, h.kind, p.Keyspace)
	if err != nil {
		return err
	}
	latest, err := c.prepare(ctx, p.CQL, p.Keyspace)
	if err != nil {
		return err
	}
	if err := checkSameParameters(p.Parameters, latest.Parameters); err != nil {
		return err
	}
	h.latest.Store(latest)
	return nil
}

// checkSameParameters keeps values serialized for one type from being stored
// as another, after a table was dropped and created anew.
func checkSameParameters(before, after []session.Column) error {
	for i := range min(len(before), len(after)) {
		if !before[i].Type.Equal(after[i].Type) {
			return cqlerr.Invalid.Errorf("The type of %s has changed from %s to %s: prepare the statement again",
				before[i].Name, before[i].Type, after[i].Type)
		}
	}
	return nil
}

// use runs a USE statement on a connection of its own. On a shared one it
// would change the keyspace of other callers' requests.
func (s *Session) use(ctx context.Context, params *protocol.Params, res *session.Result) error {
	if _, err := s.connFor(ctx, useStatement, ""); err != nil {
		return err
	}
	c, err := connect(ctx, &s.options, "")
	if err != nil {
		return err
	}
	defer c.fail(ErrClosed)
	params.Keyspace = "" // it may have been dropped
	return c.run(ctx, params, nil, res)
}

func (c *conn) prepare(ctx context.Context, cql, keyspace string) (*protocol.Prepared, error) {
	p := new(protocol.Prepared)
	return p, c.exchange(ctx, &protocol.Prepare{CQL: cql, Keyspace: keyspace}, p)
}

// run executes the prepared statement h, or params.CQL if h is nil.
func (c *conn) run(ctx context.Context, params *protocol.Params, h *handle, res *session.Result) error {
	s, err := c.acquire(ctx)
	if err != nil {
		return err
	}
	s.result.Page, s.trace = res, params.Trace
	var request protocol.Message = &s.query
	if h == nil {
		s.query.Params = *params
	} else {
		p := h.latest.Load()
		s.execute = protocol.Execute{ID: p.ID, MetadataID: p.MetadataID, Params: *params}
		// Before version 5, nothing would tell us that the columns had changed.
		s.execute.SkipMetadata = c.version >= protocol.V5 && p.Columns != nil
		s.result.KnownColumns, request = p.Columns, &s.execute
	}
	return c.roundTrip(ctx, s, request, func(answer *protocol.Frame) error {
		if err := decode(answer, &s.result); err != nil {
			return err
		}
		takeExtras(answer, res)
		if id := s.result.NewMetadataID; id != nil && h != nil {
			changed := *h.latest.Load()
			changed.MetadataID, changed.Columns = bytes.Clone(id), res.Columns
			h.latest.Store(&changed)
		}
		return nil
	})
}
