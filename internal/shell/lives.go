package shell

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cassandra"
)

// lives describes the columns that EXPIRY ON adds at the end of a result. Coming
// from the same read as the values, they cannot disagree with them.
type lives struct {
	of   []int // for each added column, the one whose remaining life it holds
	unit time.Duration
}

// selectLives returns statement with the remaining life of each cell that it
// selects added, if EXPIRY is on. Any other statement comes back unchanged, as
// does a faulty one, so that its error speaks of what the user wrote.
func (sh *Shell) selectLives(ctx context.Context, statement string) (string, lives) {
	if !sh.expiry {
		return statement, lives{}
	}
	selected, table := sh.selection(ctx, statement)
	added, function := lives{unit: time.Millisecond}, "PTTL"
	if _, onCluster := sh.session.(*cassandra.Session); onCluster {
		added.unit, function = time.Second, "TTL"
	}
	var extra string
	for i, e := range selected {
		if isCell(e, table) {
			added.of, extra = append(added.of, i), extra+", "+function+"("+e.String()+")"
		}
	}
	if extra == "" {
		return statement, lives{}
	}
	words := cql.Words(statement)
	from := words[slices.IndexFunc(words, func(w cql.Word) bool { return strings.EqualFold(w.Text, "FROM") })].Start
	head := statement[:from]
	if star := slices.IndexFunc(words[1:], func(w cql.Word) bool { return w.Class != cql.CommentClass }); words[1+star].Text == "*" {
		names := make([]string, len(selected))
		for i, e := range selected {
			names[i] = e.String()
		}
		head = "SELECT " + strings.Join(names, ", ")
	}
	extended := head + extra + " " + statement[from:]
	if _, err := sh.session.Prepare(ctx, &session.Request{CQL: extended, Keyspace: sh.keyspace}); err != nil {
		return statement, lives{}
	}
	return extended, added
}

// selection returns what a SELECT of a stored table's rows selects, or else nothing.
func (sh *Shell) selection(ctx context.Context, statement string) (selected []cql.Expr, table *schema.Table) {
	parsed, err := cql.Parse(statement)
	if err != nil {
		return nil, nil
	}
	query, ok := parsed.Statement.(*cql.Select)
	if !ok || query.JSON {
		return nil, nil
	}
	name := cql.Name{Keyspace: cmp.Or(query.Table.Keyspace, sh.keyspace), Name: query.Table.Name}
	if table, err = cassandra.ReadTable(ctx, sh.session, name); err != nil {
		return nil, nil
	}
	for _, selector := range query.Selectors {
		selected = append(selected, selector.Expr)
	}
	if query.Selectors == nil {
		all, err := sh.session.Prepare(ctx, &session.Request{CQL: statement, Keyspace: sh.keyspace})
		if err != nil {
			return nil, nil
		}
		for _, column := range all.Columns {
			selected = append(selected, &cql.Column{Name: column.Name})
		}
	}
	return selected, table
}

// isCell reports whether e is a column that can expire, or a part of one.
func isCell(e cql.Expr, table *schema.Table) bool {
	switch part := e.(type) {
	case *cql.Field:
		e = part.Of
	case *cql.Element:
		e = part.Of
	case *cql.Slice:
		e = part.Of
	}
	name, ok := e.(*cql.Column)
	if !ok {
		return false
	}
	column := table.FindColumn(name.Name)
	return column != nil && !column.IsKey() && column.Type.Kind != types.KindCounter
}

// describe words an added column's value: a remaining life, or one for each
// element. It is empty for what never expires.
func (l lives) describe(t *types.Type, value []byte) string {
	if value == nil {
		return ""
	}
	if t.IsScalar() {
		left := time.Duration(types.Int64(value)) * l.unit
		if left > time.Minute {
			left = left.Round(time.Second)
		}
		return types.PeriodSpan(left).String()
	}
	parts, _ := t.Unpack(value) // the value has been validated
	if !slices.ContainsFunc(parts, func(part []byte) bool { return part != nil }) {
		return ""
	}
	each := make([]string, len(parts))
	for i, part := range parts {
		each[i] = cmp.Or(l.describe(t.PartType(i), part), "never")
	}
	return strings.Join(each, ", ")
}
