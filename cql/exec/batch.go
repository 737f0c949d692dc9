package exec

import (
	"context"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/modify"
	"github.com/mayfly-db/mayfly/cql/session"
)

// executeBatch runs a batch whose members come one by one, each with its values.
func (e *execution) executeBatch(ctx context.Context, batch *session.Batch) error {
	members := make([]modify.Member, len(batch.Statements))
	for i, s := range batch.Statements {
		req := session.Request{CQL: s.CQL, Prepared: s.Prepared, Keyspace: e.req.Keyspace, Values: s.Values}
		start := len(e.env.Values)
		p, err := e.bind(ctx, &req)
		if err != nil {
			return err
		}
		members[i] = modify.Member{Plan: p.write, Values: e.env.Values[start:]}
	}
	write, err := modify.Join(cql.BatchKind(batch.Kind), members)
	if err != nil {
		return err
	}
	return e.runWrite(ctx, write)
}
