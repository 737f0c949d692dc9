package transfer

import (
	"context"
	"errors"
	"fmt"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// CreateError says which object could not be created.
type CreateError struct {
	Object
	Err error
}

func (e *CreateError) Error() string { return fmt.Sprintf("create %s: %v", e.Object, e.Err) }
func (e *CreateError) Unwrap() error { return e.Err }

// Rehearse creates s in a throw-away store, to find what Mayfly would refuse
// before anything is changed, and returns its tables.
func (s Schema) Rehearse(ctx context.Context) (tables []*schema.Table, err error) {
	store, err := exec.Open(engine.Options{InMemory: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	scratch := Endpoint{Session: store}
	if err := scratch.Create(ctx, s, nil); err != nil {
		return nil, err
	}
	return scratch.ReadTables(ctx, s.Tables())
}

// ReadTables returns the named tables.
func (e Endpoint) ReadTables(ctx context.Context, names []cql.Name) (tables []*schema.Table, err error) {
	tables = make([]*schema.Table, len(names))
	for i, name := range names {
		if tables[i], err = cassandra.ReadTable(ctx, e, name); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// Existing returns the objects that e has in the keyspaces of s. It refuses a
// table of e's that could not take the rows of its namesake among tables.
func (e Endpoint) Existing(ctx context.Context, s Schema, tables []*schema.Table) (map[Object]bool, error) {
	existing := map[Object]bool{}
	for _, statement := range s {
		if statement.Kind != "keyspace" {
			continue
		}
		rows, err := describe(ctx, e, "KEYSPACE "+statement.Name.String())
		if err != nil && !errors.Is(err, cqlerr.Invalid) {
			return nil, err
		}
		for _, row := range rows {
			statements, _ := row.parse() // what Mayfly cannot parse is not in s
			for _, found := range statements {
				existing[found.Object] = true
			}
		}
	}
	for _, table := range tables {
		if !existing[TableObject(table)] {
			continue
		}
		if err := e.checkFit(ctx, table); err != nil {
			return nil, fmt.Errorf("%s exists already, and differs: %w", table, err)
		}
	}
	return existing, nil
}

// TableObject returns the Object that a table is.
func TableObject(table *schema.Table) Object {
	return Object{"table", cql.Name{Keyspace: table.Keyspace, Name: table.Name}}
}

func (e Endpoint) checkFit(ctx context.Context, table *schema.Table) error {
	own, err := cassandra.ReadTable(ctx, e, TableObject(table).Name)
	if err != nil {
		return err
	}
	columns, err := bulk.LayoutOf(table).Columns(own)
	for i, column := range columns {
		if !column.Type.Freeze().Equal(table.Columns[i].Type.Freeze()) {
			return fmt.Errorf("a user type in column %s has other fields", column.Name)
		}
	}
	return err
}

// Create runs the statements of s whose objects are not among those existing.
func (e Endpoint) Create(ctx context.Context, s Schema, existing map[Object]bool) error {
	for _, statement := range s {
		if existing[statement.Object] {
			continue
		}
		if err := e.Execute(ctx, &session.Request{CQL: statement.Text}, new(session.Result)); err != nil {
			return &CreateError{statement.Object, err}
		}
	}
	return nil
}

// SuggestSkip adds to a [CreateError] the choice that would get past it.
func SuggestSkip(err error) error {
	if failed, ok := errors.AsType[*CreateError](err); ok && (failed.Kind == "table" || failed.Kind == "index") {
		return fmt.Errorf("%w; --skip %s leaves it out", err, failed.Name)
	}
	return err
}
