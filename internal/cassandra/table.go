package cassandra

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// onOneNode suits the system tables, which have no replicas for a level to count.
func onOneNode(ctx context.Context) context.Context { return client.WithConsistency(ctx, protocol.One) }

// EachRow runs a query of the system tables, whose markers are all text, and
// visits its rows.
func EachRow(ctx context.Context, s session.Session, query string, args []string, visit func(row [][]byte) error) error {
	req := session.Request{CQL: query}
	for _, arg := range args {
		req.Values = append(req.Values, session.Value{Bytes: []byte(arg)})
	}
	return session.EachPage(onOneNode(ctx), s, req, func(page *session.Result) error {
		for i := range page.Len() {
			if err := visit(page.Row(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReadTable returns the id, the columns and the default TTL of a table, from a
// session of any kind.
func ReadTable(ctx context.Context, s session.Session, name cql.Name) (*schema.Table, error) {
	// Only a prepared statement spells out user types, and only system_schema
	// says what is frozen.
	all, err := s.Prepare(ctx, &session.Request{CQL: "SELECT * FROM " + name.String()})
	if err != nil {
		return nil, err
	}
	const where = " WHERE keyspace_name = ? AND table_name = ?"
	d, key := schema.Definition{Keyspace: name.Keyspace, Name: name.Name}, []string{name.Keyspace, name.Name}
	err = EachRow(ctx, s, "SELECT column_name, kind, position, clustering_order, type FROM system_schema.columns"+where, key, func(row [][]byte) error {
		column := schema.Column{Name: string(row[0]), Kind: schema.ColumnKind(row[1]), Position: int(types.Int64(row[2])), Descending: string(row[3]) == "desc"}
		if i := slices.IndexFunc(all.Columns, func(c session.Column) bool { return c.Name == column.Name }); i >= 0 {
			if column.Type = all.Columns[i].Type; strings.HasPrefix(string(row[4]), "frozen<") {
				column.Type = column.Type.Freeze()
			}
			d.Columns = append(d.Columns, column)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(d.Columns, func(a, b schema.Column) int { return cmp.Compare(a.Position, b.Position) })
	err = EachRow(ctx, s, "SELECT id, default_time_to_live FROM system_schema.tables"+where, key, func(row [][]byte) (err error) {
		d.Options.DefaultTTL = int32(types.Int64(row[1]))
		d.ID, err = uuid.FromBytes(row[0])
		return err
	})
	if err == nil && len(d.Columns) == 0 {
		err = invalid("%s is not a stored table", name)
	}
	return schema.NewTable(d), err
}

// list joins the names of columns, each put into pattern in place of every %.
func list(columns []*schema.Column, pattern, separator string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = strings.ReplaceAll(pattern, "%", types.QuoteName(column.Name))
	}
	return strings.Join(items, separator)
}

func bind(values ...[]byte) []session.Value {
	bound := make([]session.Value, len(values))
	for i, value := range values {
		bound[i].Bytes = value
	}
	return bound
}
