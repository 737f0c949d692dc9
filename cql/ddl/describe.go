package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Description is the answer to DESCRIBE.
type Description struct {
	Columns []session.Column
	Rows    [][][]byte
}

// DescribeColumns returns the columns of the answer to s.
func DescribeColumns(catalog *schema.Catalog, s *cql.Describe, keyspace string) []session.Column {
	if s.Subject == cql.DescribeCluster {
		columns := []session.Column{describing("cluster", types.Text), describing("partitioner", types.Text), describing("snitch", types.Text)}
		if current := catalog.FindKeyspace(keyspace); current != nil && current.Kind == schema.UserKeyspace {
			columns = append(columns, describing("range_ownership", types.MapOf(types.Text, types.ListOf(types.Text).Freeze())))
		}
		return columns
	}
	columns := []session.Column{describing("keyspace_name", types.Text), describing("type", types.Text), describing("name", types.Text)}
	if !isListing(s.Subject) {
		columns = append(columns, describing("create_statement", types.Text))
	}
	return columns
}

func describing(name string, t *types.Type) session.Column {
	return session.Column{Keyspace: "system", Table: "describe", Name: name, Type: t}
}

func isListing(subject cql.Subject) bool {
	return slices.Contains([]cql.Subject{
		cql.DescribeKeyspaces, cql.DescribeTables, cql.DescribeTypes, cql.DescribeFunctions, cql.DescribeAggregates,
	}, subject)
}

// Describe answers s. Run in order, the statements that it gives recreate what
// they describe.
func Describe(ctx context.Context, catalog *schema.Catalog, s *cql.Describe, keyspace string) (Description, error) {
	description := Description{Columns: DescribeColumns(catalog, s, keyspace)}
	if s.Subject == cql.DescribeCluster {
		row, err := describeCluster(ctx, description.Columns)
		description.Rows = [][][]byte{row}
		return description, err
	}
	d := describer{catalog: catalog, current: keyspace, statement: s}
	err := d.describe()
	description.Rows = d.rows
	return description, err
}

func describeCluster(ctx context.Context, columns []session.Column) ([][]byte, error) {
	values := []any{
		system.ClusterName, "Murmur3Partitioner", "SimpleSnitch",
		map[string][]string{system.Token: {system.Endpoint(ctx).String()}},
	}
	row := make([][]byte, len(columns))
	for i, column := range columns {
		var err error
		if row[i], err = column.Type.Encode(values[i]); err != nil {
			return nil, err
		}
	}
	return row, nil
}

type describer struct {
	catalog   *schema.Catalog
	current   string // keyspace
	statement *cql.Describe
	rows      [][][]byte
}

func (d *describer) describe() error {
	if d.statement.Subject == cql.DescribeExpiries && d.namesExpiries() {
		d.statement = &cql.Describe{Name: cql.Name{Name: expiries}, WithInternals: d.statement.WithInternals}
	}
	name := d.statement.Name
	switch d.statement.Subject {
	case cql.DescribeSchema, cql.DescribeFullSchema, cql.DescribeKeyspaces:
		d.everyKeyspace()
		return nil
	case cql.DescribeTables, cql.DescribeTypes, cql.DescribeFunctions, cql.DescribeAggregates, cql.DescribeExpiries:
		return d.list()
	case cql.DescribeKeyspace, cql.DescribeOnlyKeyspace:
		return d.keyspace(name.Name)
	case cql.DescribeAny:
		if name.Keyspace == "" && (d.current == "" || d.catalog.FindKeyspace(name.Name) != nil) {
			return d.keyspace(name.Name)
		}
	}
	keyspace, err := d.findKeyspace(name.Keyspace)
	if err != nil {
		return err
	}
	return d.member(keyspace, name.Name)
}

// findKeyspace takes the empty name to mean the current keyspace.
func (d *describer) findKeyspace(name string) (*schema.Keyspace, error) {
	if name = cmp.Or(name, d.current); name == "" {
		return nil, cqlerr.Invalid.Errorf("No keyspace specified and no current keyspace")
	}
	keyspace := d.catalog.FindKeyspace(name)
	if keyspace == nil {
		return nil, cqlerr.Invalid.Errorf("'%s' not found in keyspaces%s", name, d.catalog.SuggestKeyspace(name))
	}
	return keyspace, nil
}

func (d *describer) everyKeyspace() {
	for _, keyspace := range d.catalog.Keyspaces() {
		switch {
		case d.statement.Subject == cql.DescribeKeyspaces:
			d.addKeyspace(keyspace)
		case d.statement.Subject == cql.DescribeFullSchema || keyspace.Kind == schema.UserKeyspace:
			d.addKeyspace(keyspace)
			d.addMembers(keyspace)
		}
	}
}

func (d *describer) keyspace(name string) error {
	keyspace, err := d.findKeyspace(name)
	if err != nil {
		return err
	}
	d.addKeyspace(keyspace)
	if d.statement.Subject != cql.DescribeOnlyKeyspace {
		d.addMembers(keyspace)
	}
	return nil
}

// list covers the current keyspace, or all if there is none. No keyspace has
// functions or aggregates.
func (d *describer) list() error {
	keyspaces := d.catalog.Keyspaces()
	if d.current != "" {
		keyspace, err := d.findKeyspace(d.current)
		if err != nil {
			return err
		}
		keyspaces = []*schema.Keyspace{keyspace}
	}
	for _, keyspace := range keyspaces {
		switch d.statement.Subject {
		case cql.DescribeTables:
			d.addTables(keyspace, keyspace.Tables()...)
		case cql.DescribeTypes:
			d.addTypes(keyspace.Types()...)
		case cql.DescribeExpiries:
			d.addRules(keyspace.Tables()...)
		}
	}
	return nil
}

// notFound has the refusal of each subject that names a keyspace's member.
var notFound = map[cql.Subject]string{
	cql.DescribeAny:       "'%s' not found in keyspace '%s'%s",
	cql.DescribeTable:     "Table '%s' not found in keyspace '%s'%s",
	cql.DescribeType:      "User defined type '%s' not found in '%s'%s",
	cql.DescribeIndex:     "Table for existing index '%s' not found in '%s'%s",
	cql.DescribeExpiry:    "Expiry rule '%s' not found in '%s'%s",
	cql.DescribeView:      "Materialized view '%s' not found in '%s'%s",
	cql.DescribeFunction:  "User defined function '%s' not found in '%s'%s",
	cql.DescribeAggregate: "User defined aggregate '%s' not found in '%s'%s",
}

func (d *describer) member(keyspace *schema.Keyspace, name string) error {
	if table, x := keyspace.Index(name); x != nil &&
		(d.statement.Subject == cql.DescribeIndex || d.statement.Subject == cql.DescribeAny && keyspace.Table(name) == nil) {
		d.addIndex(table, x)
		return nil
	}
	var hint string
	switch d.statement.Subject {
	case cql.DescribeAny, cql.DescribeTable:
		if table := keyspace.Table(name); table != nil {
			d.addTables(keyspace, table)
			return nil
		}
		hint = keyspace.SuggestTable(name)
	case cql.DescribeIndex:
		hint = keyspace.SuggestIndex(name)
	case cql.DescribeType:
		if userType := keyspace.Type(name); userType != nil {
			d.addTypes(userType)
			return nil
		}
		hint = keyspace.SuggestType(name)
	case cql.DescribeExpiry:
		if table, rule := keyspace.Rule(name); rule != nil {
			d.addRule(table, rule)
			return nil
		}
		hint = keyspace.SuggestRule(name)
	}
	return cqlerr.Invalid.Errorf(notFound[d.statement.Subject], name, keyspace.Name, hint)
}

func (d *describer) addKeyspace(keyspace *schema.Keyspace) {
	d.add(keyspace.Name, "keyspace", keyspace.Name, func() string { return keyspaceCQL(keyspace) })
}

func (d *describer) addMembers(keyspace *schema.Keyspace) {
	d.addTypes(inDependencyOrder(keyspace)...)
	d.addTables(keyspace, keyspace.Tables()...)
}

func (d *describer) addTypes(userTypes ...*types.Type) {
	for _, t := range userTypes {
		d.add(t.Keyspace, "type", t.Name, func() string { return typeCQL(t) })
	}
}

func (d *describer) addTables(keyspace *schema.Keyspace, tables ...*schema.Table) {
	slices.SortStableFunc(tables, func(a, b *schema.Table) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	for _, table := range tables {
		d.add(table.Keyspace, "table", table.Name, func() string {
			if keyspace.Kind == schema.VirtualKeyspace {
				return virtualTableCQL(table)
			}
			return tableCQL(table, d.statement.WithInternals)
		})
		if isListing(d.statement.Subject) {
			continue
		}
		for i := range table.Indexes {
			d.addIndex(table, &table.Indexes[i])
		}
		d.addRules(table)
	}
}

func (d *describer) add(keyspace, kind, name string, statement func() string) {
	row := [][]byte{[]byte(types.QuoteName(keyspace)), []byte(kind), []byte(types.QuoteName(name))}
	if !isListing(d.statement.Subject) {
		row = append(row, []byte(statement()))
	}
	d.rows = append(d.rows, row)
}

// inDependencyOrder returns the keyspace's types, each after those that it uses.
func inDependencyOrder(keyspace *schema.Keyspace) []*types.Type {
	var ordered []*types.Type
	seen := map[string]bool{}
	var visit func(all []*types.Type)
	visit = func(all []*types.Type) {
		for _, t := range all {
			if t.Kind != types.KindUDT {
				visit(t.Elems)
			} else if !seen[t.Name] {
				seen[t.Name] = true
				visit(t.Elems)
				ordered = append(ordered, keyspace.Type(t.Name))
			}
		}
	}
	visit(keyspace.Types())
	return ordered
}
