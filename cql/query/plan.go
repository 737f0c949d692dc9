// Package query plans and runs SELECT, on stored and virtual tables alike.
//
// A [Plan] is immutable. A [Runner] holds the memory that running one needs,
// and belongs to one goroutine at a time. Each run reads one page from one
// snapshot at one instant, and keeps nothing for the next but a paging state.
package query

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/cql/where"
)

// Plan is a checked SELECT.
type Plan struct {
	// Columns describes the rows that it returns.
	Columns []session.Column
	Where   *where.Clause

	warnings   []string
	catalog    *schema.Catalog
	table      *schema.Table
	needs      expr.Needs
	projection *rows.Projection
	selectors  []expr.Expr
	aggregates []expr.Aggregate
	groups     *grouping // nil if each row read is a row returned

	limit, perPartitionLimit expr.Expr
	distinct, reversed       bool
	indexed, readsStatic     bool

	// staticRows says that a partition with only static cells counts as a row.
	staticRows bool

	// skipsRows says that a scan of tokens wants only some ranges of each partition.
	skipsRows bool

	// mergeOn has the clustering columns that order rows across partitions. It
	// is nil if partitions come one after another.
	mergeOn []*schema.Column

	// unpageable says that it has ORDER BY, and IN on the partition key.
	unpageable bool
}

// Compile checks a SELECT.
func Compile(c *expr.Compiler, s *cql.Select) (p *Plan, err error) {
	if err := c.From(s.Table); err != nil {
		return nil, err
	}
	p = &Plan{catalog: c.Catalog, table: c.Table, distinct: s.Distinct}
	if err := p.compileSelectors(c, s); err != nil {
		return nil, err
	}
	selected := slices.Clone(c.Reads)
	if p.Where, err = where.ForSelect(c, s.Where, s.AllowFiltering); err != nil {
		return nil, err
	}
	p.indexed = p.Where.UsesIndexes()
	if err := p.checkSelected(selected); err != nil {
		return nil, err
	}
	if err := p.compileGrouping(c, s); err != nil {
		return nil, err
	}
	if err := p.compileOrdering(s.OrderBy); err != nil {
		return nil, err
	}
	if err := p.Where.CheckFiltering(); err != nil {
		return nil, err
	}
	p.warnings = p.aggregationWarnings()
	p.staticRows = p.Where.TakesWholePartitions()
	p.skipsRows = p.Where.RestrictsClustering() && !p.indexed
	reads := func(kind schema.ColumnKind) bool {
		return p.Where.Restricts(kind) || slices.ContainsFunc(selected, func(c *schema.Column) bool { return c.Kind == kind })
	}
	// Asked for key columns alone, Cassandra reads every column.
	p.readsStatic = reads(schema.Static) || len(p.table.Static) > 0 && !reads(schema.Regular)
	p.needs = c.TakeNeeds()
	p.projection = rows.Project(p.table, p.needs.Whole)
	return p, p.compileLimits(c, s)
}

func (p *Plan) compileSelectors(c *expr.Compiler, s *cql.Select) error {
	if s.Selectors == nil {
		for _, column := range p.table.Columns {
			p.addSelector(column.Name, c.Column(column))
		}
	}
	for _, selector := range s.Selectors {
		value, err := c.Selector(selector.Expr)
		if err != nil {
			return err
		}
		name := selector.Alias
		if name == "" {
			name = c.Heading(selector.Expr)
		}
		p.addSelector(name, value)
	}
	if s.JSON {
		p.selectors = []expr.Expr{newJSONRow(p.Columns, p.selectors)}
		p.Columns = []session.Column{expr.Describe(p.table, "[json]", types.Text)}
	}
	p.aggregates, c.Aggregates = c.Aggregates, nil
	return nil
}

func (p *Plan) addSelector(name string, value expr.Typed) {
	p.selectors = append(p.selectors, value.Expr)
	p.Columns = append(p.Columns, expr.Describe(p.table, name, value.Type))
}

func isStatic(column *schema.Column) bool { return column.Kind == schema.Static }

func ofRow(column *schema.Column) bool {
	return column.Kind == schema.Clustering || column.Kind == schema.Regular
}

// checkSelected applies the rules for a SELECT of partitions' own columns.
func (p *Plan) checkSelected(selected []*schema.Column) error {
	rowColumn := slices.IndexFunc(selected, ofRow)
	if rowColumn < 0 && slices.ContainsFunc(selected, isStatic) && p.Where.RestrictsClustering() {
		return invalid("Cannot restrict clustering columns when selecting only static columns")
	}
	switch {
	case !p.distinct:
		return nil
	case !p.Where.TakesWholePartitions():
		return invalid("SELECT DISTINCT with WHERE clause only supports restriction by partition key and/or static columns.")
	case rowColumn >= 0:
		return invalid("SELECT DISTINCT queries must only request partition key columns and/or static columns (not %s)",
			selected[rowColumn].Name)
	}
	for _, column := range p.table.PartitionKey {
		if !p.Where.NamesPartitions() && !slices.Contains(selected, column) {
			return invalid("SELECT DISTINCT queries must request all the partition key columns (missing %s)", column.Name)
		}
	}
	return nil
}

func (p *Plan) compileOrdering(orderBy []cql.Ordering) error {
	next := 0 // the clustering column that may come next
	for i, ordering := range orderBy {
		column, err := p.table.Column(ordering.Column)
		switch {
		case err != nil:
			return err
		case p.indexed:
			return invalid("ORDER BY with 2ndary indexes is not supported, except for ANN queries.")
		case !p.Where.NamesPartitions():
			return invalid("ORDER BY is only supported when the partition key is restricted by an EQ or an IN.")
		case column.Kind != schema.Clustering:
			return invalid("Order by is currently only supported on the clustered columns of the PRIMARY KEY, got %s", column.Name)
		case column.Position < next || !p.fixesAll(p.table.Clustering[next:column.Position]):
			return invalid("Order by currently only supports the ordering of columns following their declared order in the PRIMARY KEY")
		}
		reversed := ordering.Descending != column.Descending
		if i > 0 && reversed != p.reversed {
			return invalid("Unsupported order by relation: its directions must all match the clustering order, or all reverse it")
		}
		p.reversed, next = reversed, column.Position+1
	}
	p.unpageable = next > 0 && p.Where.HasIn(schema.PartitionKey)
	if p.unpageable && !p.groups.takesEverything() {
		p.mergeOn = p.table.Clustering[:next]
	}
	return nil
}

func (p *Plan) fixesAll(columns []*schema.Column) bool {
	return !slices.ContainsFunc(columns, func(column *schema.Column) bool { return !p.Where.Fixes(column) })
}

func (p *Plan) compileLimits(c *expr.Compiler, s *cql.Select) (err error) {
	switch {
	case s.PerPartitionLimit == nil:
	case s.Distinct:
		return invalid("PER PARTITION LIMIT is not allowed with SELECT DISTINCT queries")
	case p.groups.takesEverything():
		return invalid("PER PARTITION LIMIT is not allowed with aggregate queries.")
	}
	if p.limit, err = c.Term(s.Limit, expr.Receiver{Name: "[limit]", Type: types.Int}); err != nil {
		return err
	}
	p.perPartitionLimit, err = c.Term(s.PerPartitionLimit, expr.Receiver{Name: "[per_partition_limit]", Type: types.Int})
	return err
}

func invalid(format string, args ...any) error { return cqlerr.Invalid.Errorf(format, args...) }
