package admin

import (
	"context"

	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// BulkTable names a table, and the columns that its pages of cells refer to.
type BulkTable struct {
	Keyspace string   `cql:"keyspace_name"`
	Table    string   `cql:"table_name"`
	Layout   []string `cql:"layout"`
}

func (t BulkTable) find(env Env) (*schema.Table, error) {
	table, err := env.Catalog.Table(t.Keyspace, t.Table)
	if err != nil {
		return nil, err
	}
	return table, env.Catalog.FindKeyspace(t.Keyspace).CheckModifiable()
}

// ExportArgs are a [bulk.Scan] of a table, and the place in it.
type ExportArgs struct {
	BulkTable
	First       int64  `cql:"first_token"`
	Last        int64  `cql:"last_token"`
	WholeRows   bool   `cql:"whole_rows"`
	RulesAsTTLs bool   `cql:"rules_as_ttls"`
	Cursor      []byte `cql:"cursor"`
}

// Exported is a page of cells, and the cursor of the next if there is one.
type Exported struct {
	Page   []byte `cql:"page"`
	Cursor []byte `cql:"cursor"`
}

// Export is the procedure export_cells, which answers with one row.
var Export = newAction("export_cells", func(ctx context.Context, env Env, args ExportArgs) ([]Exported, error) {
	table, err := args.find(env)
	if err != nil {
		return nil, err
	}
	scan := bulk.Scan{First: args.First, Last: args.Last, WholeRows: args.WholeRows, RulesAsTTLs: args.RulesAsTTLs}
	page, cursor, err := bulk.Export(ctx, env.Store, table, args.Layout, scan, args.Cursor)
	return []Exported{{page, cursor}}, err
})

// ImportArgs are a page of cells, and the table that it goes into.
type ImportArgs struct {
	BulkTable
	Page []byte `cql:"page"`
}

// Import is the procedure import_cells, which answers with no rows.
var Import = newAction("import_cells", func(ctx context.Context, env Env, args ImportArgs) ([]struct{}, error) {
	table, err := args.find(env)
	if err != nil {
		return nil, err
	}
	return nil, bulk.Import(ctx, env.Store, table, args.Layout, args.Page)
})
