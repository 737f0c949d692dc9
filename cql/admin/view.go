package admin

import (
	"context"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// View is a virtual table whose rows are R. The first field of R is the
// partition key.
type View[R any] struct {
	name, comment string
	clusterings   int // how many of the next fields are the clustering key
	list          func(context.Context, *engine.Store, schema.Scan) ([]R, error)
}

// Read returns all the table's rows.
func (v *View[R]) Read(ctx context.Context, s session.Session) ([]R, error) {
	return query[R](ctx, s, session.Request{CQL: "SELECT * FROM " + KeyspaceName + "." + v.name})
}

func (v *View[R]) table(store *engine.Store) *schema.Table {
	var fields []schema.Field
	for _, column := range columnsOf[R](v.name) {
		fields = append(fields, schema.Field{Name: column.Name, Type: column.Type})
	}
	source := schema.Listed(func(ctx context.Context, scan schema.Scan) ([]schema.Record, error) {
		rows, err := v.list(ctx, store, scan)
		records := make([]schema.Record, len(rows))
		for i, row := range rows {
			records[i] = record(row)
		}
		return records, err
	})
	return schema.NewVirtualTable(KeyspaceName, v.name, v.comment, 1, v.clusterings, fields, source)
}

// query runs req to its end and decodes its rows.
func query[R any](ctx context.Context, s session.Session, req session.Request) ([]R, error) {
	var rows []R
	err := session.EachPage(ctx, s, req, func(page *session.Result) error {
		for i := range page.Len() {
			row, err := decode[R](page.Row(i), page.Columns)
			if err != nil {
				return err
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}
