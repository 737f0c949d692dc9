package admin

import (
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// RestoreArgs are the arguments of [Restore].
type RestoreArgs struct {
	Tag string `cql:"tag"`

	// Tables is as in a [Selection], among the tables of the snapshot.
	Tables []string `cql:"tables"`
}

// Restored is a table that is as it was in a snapshot.
type Restored struct {
	TableName
	AsOf time.Time `cql:"as_of"`

	// Replaced says that there was a table of its name. If that was kept, Undo is
	// the tag of the snapshot that has it.
	Replaced bool   `cql:"replaced"`
	Undo     string `cql:"undo_tag"`

	Indexes   []string `cql:"indexes"`
	Rules     []string `cql:"expiry_rules"`
	ExpiryLog bool     `cql:"expiry_log"`
}

// Restore is CALL restore, which brings back the tables of a snapshot.
var Restore = newAction("restore", func(ctx context.Context, env Env, args RestoreArgs) ([]Restored, error) {
	snapshot, err := findSnapshot(env.Store, args.Tag)
	if err != nil {
		return nil, err
	}
	saved, err := env.Registry.Saved(snapshot)
	if err != nil {
		return nil, err
	}
	wanted, err := Selection{Tables: args.Tables}.matcher(saved)
	if err != nil {
		return nil, cqlerr.Invalid.Errorf("In snapshot %s: %v", args.Tag, err)
	}
	tables := slices.DeleteFunc(storedTables(saved), func(t *schema.Table) bool { return !wanted(t) })
	done, err := env.Registry.Restore(ctx, snapshot, saved, tables)
	if err != nil {
		return nil, err
	}
	env.announce(done.Changes)
	kept := savedTables(done.Undo)
	return collect(done.Tables, func(table *schema.Table) (Restored, error) {
		row := restoredRow(table, snapshot.Created.Time())
		row.Replaced = slices.ContainsFunc(done.Replaced, func(old *schema.Table) bool { return old.String() == table.String() })
		if slices.ContainsFunc(kept, func(t SavedTable) bool { return t.TableName == row.TableName }) {
			row.Undo = done.Undo.Tag
		}
		return row, nil
	})
})

func restoredRow(table *schema.Table, asOf time.Time) Restored {
	row := Restored{
		TableName: TableName{table.Keyspace, table.Name}, AsOf: asOf,
		Indexes: []string{}, Rules: []string{}, ExpiryLog: table.ExpiryLog.StorageID != 0,
	}
	for _, index := range table.Indexes {
		row.Indexes = append(row.Indexes, index.Name)
	}
	for _, rule := range table.Expiry.Current() {
		row.Rules = append(row.Rules, rule.Name)
	}
	return row
}
