package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// handle is what a prepared statement keeps: its syntax tree, and its plan for
// the catalog that it last ran under.
type handle struct {
	parsed *cql.Parsed
	plan   atomic.Pointer[plan]
}

func (x *Executor) prepare(ctx context.Context, text, keyspace string) (*session.Prepared, error) {
	parsed, err := x.parser.parse(ctx, text)
	if err != nil {
		return nil, err
	}
	if access.SetsPassword(parsed.Statement) {
		return nil, errPreparedPassword
	}
	p, err := compile(x.registry.Catalog(), keyspace, parsed, false)
	if err != nil {
		return nil, err
	}
	h := &handle{parsed: parsed}
	h.plan.Store(p)
	return &session.Prepared{
		CQL: text, Keyspace: keyspace, Qualified: p.qualified, Handle: h,
		Parameters: p.inputs.Markers, Columns: p.columns, PartitionKey: p.partitionKey,
	}, nil
}

// planPrepared returns a prepared statement's plan for the present schema.
func (x *Executor) planPrepared(prepared *session.Prepared) (*plan, error) {
	h, ok := prepared.Handle.(*handle)
	if !ok {
		return nil, cqlerr.Unprepared.Errorf("The statement was not prepared by this session")
	}
	catalog := x.registry.Catalog()
	if p := h.plan.Load(); p.catalog == catalog {
		return p, nil
	}
	p, err := compile(catalog, prepared.Keyspace, h.parsed, false)
	if err != nil {
		return nil, err
	}
	// The caller serializes its values by the types that it was told. Under
	// other types the same bytes could pass, and mean something else.
	sameType := func(a, b session.Column) bool { return a.Type.String() == b.Type.String() }
	if !slices.EqualFunc(prepared.Parameters, p.inputs.Markers, sameType) {
		return nil, cqlerr.Unprepared.Errorf("The types of the statement's bind markers have changed: prepare it again")
	}
	h.plan.Store(p)
	return p, nil
}
