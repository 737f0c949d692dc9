package client

import (
	"context"

	"github.com/mayfly-db/mayfly/internal/protocol"
)

type (
	consistencyKey       struct{}
	serialConsistencyKey struct{}
)

// WithConsistency returns a context whose requests run at this level, whatever
// their session's. A session on a local store has no use for it.
func WithConsistency(ctx context.Context, level protocol.Consistency) context.Context {
	return context.WithValue(ctx, consistencyKey{}, level)
}

// WithSerialConsistency is [WithConsistency] for the conditions of a write.
func WithSerialConsistency(ctx context.Context, level protocol.Consistency) context.Context {
	return context.WithValue(ctx, serialConsistencyKey{}, level)
}

func (s *Session) setConsistency(ctx context.Context, params *protocol.Params) {
	var given bool
	if params.Consistency, given = ctx.Value(consistencyKey{}).(protocol.Consistency); !given {
		params.Consistency = s.options.Consistency
	}
	params.SerialConsistency, _ = ctx.Value(serialConsistencyKey{}).(protocol.Consistency)
}
