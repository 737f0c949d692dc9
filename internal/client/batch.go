package client

import (
	"context"
	"errors"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// batch runs params.Batch.
func (s *Session) batch(ctx context.Context, params protocol.Params, res *session.Result) error {
	members := params.Batch.Statements
	if len(members) > protocol.MaxShort {
		return cqlerr.Invalid.Errorf("Too many statements in a batch: %d, where the limit is %d", len(members), protocol.MaxShort)
	}
	handles := map[*session.Prepared]*handle{}
	for _, member := range members {
		params.Values = member.Values
		err := params.Check(s.options.Version)
		if err == nil && member.Prepared != nil {
			handles[member.Prepared], err = s.handleOf(member.Prepared)
		}
		if err != nil {
			return err
		}
	}
	if err := s.sendBatch(ctx, params, handles, res); !errors.Is(err, cqlerr.Unprepared) {
		return err
	}
	// The server names one forgotten statement at a time, so remind it of all.
	for p, h := range handles {
		if err := s.prepareAgain(ctx, p, h); err != nil {
			return err
		}
	}
	return s.sendBatch(ctx, params, handles, res)
}

func (s *Session) sendBatch(ctx context.Context, params protocol.Params, handles map[*session.Prepared]*handle, res *session.Result) error {
	request := &protocol.Batch{Type: protocol.BatchType(params.Batch.Kind), Params: params}
	for _, member := range params.Batch.Statements {
		statement := protocol.BatchStatement{CQL: member.CQL, Values: member.Values}
		if h := handles[member.Prepared]; h != nil {
			statement.ID = h.latest.Load().ID
		}
		request.Statements = append(request.Statements, statement)
	}
	c, err := s.connFor(ctx, otherStatement, params.Keyspace)
	if err != nil {
		return err
	}
	stream, err := c.acquire(ctx)
	if err != nil {
		return err
	}
	stream.trace = params.Trace
	return c.roundTrip(ctx, stream, request, func(answer *protocol.Frame) error {
		err := decode(answer, &protocol.Result{Page: res})
		takeExtras(answer, res)
		return err
	})
}
