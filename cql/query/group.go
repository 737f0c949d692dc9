package query

import (
	"bytes"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// grouping says which rows make one group. Only a prefix of the primary key can
// be grouped by, so a group's rows are adjacent, and one group is open at a time.
type grouping struct {
	// everything makes all the rows one group, which exists even with no rows.
	everything bool

	// Otherwise a group shares a partition, some clustering columns, and the
	// value of bucket, if there is one: a monotonic function of the next column.
	clustering []*schema.Column
	bucket     expr.Expr
}

func (g *grouping) takesEverything() bool { return g != nil && g.everything }

func (p *Plan) compileGrouping(c *expr.Compiler, s *cql.Select) error {
	if s.GroupBy == nil {
		if p.aggregates != nil {
			p.groups = &grouping{everything: true}
		}
		return nil
	}
	p.groups = new(grouping)
	key, next := p.table.PrimaryKey(), 0
	for _, e := range s.GroupBy {
		if p.groups.bucket != nil {
			return invalid("Functions are only supported on the last element of the GROUP BY clause")
		}
		column, err := p.groups.compileItem(c, e)
		switch {
		case err != nil:
			return err
		case !column.IsKey():
			return invalid("Group by is currently only supported on the columns of the PRIMARY KEY, got %s", column.Name)
		case column.Index < next || !p.fixesAll(key[next:column.Index]):
			return invalid("Group by currently only support groups of columns following their declared order in the PRIMARY KEY")
		case p.groups.bucket != nil && column.Kind == schema.PartitionKey:
			return invalid("Functions are not supported on the partition key columns in the GROUP BY clause")
		}
		next = column.Index + 1
	}
	switch depth := next - len(p.table.PartitionKey); {
	case depth < 0:
		return invalid("Group by is not supported on only a part of the partition key")
	case depth > 0 && p.distinct:
		return invalid("Grouping on clustering columns is not allowed for SELECT DISTINCT queries")
	case p.groups.bucket != nil:
		p.groups.clustering = p.table.Clustering[:depth-1]
	default:
		p.groups.clustering = p.table.Clustering[:depth]
	}
	return nil
}

func (p *Plan) aggregationWarnings() []string {
	switch {
	case p.groups == nil:
	case !p.Where.Restricts(schema.PartitionKey) && !p.Where.RestrictsTokens():
		return []string{"Aggregation query used without partition key"}
	case p.Where.HasIn(schema.PartitionKey):
		return []string{"Aggregation query used on multiple partition keys (IN restriction)"}
	}
	return nil
}

// compileItem returns the column that an item of GROUP BY is about.
func (g *grouping) compileItem(c *expr.Compiler, e cql.Expr) (*schema.Column, error) {
	c.Reads = nil
	value, err := c.Selector(e)
	if err != nil {
		return nil, err
	}
	if _, isColumn := e.(*cql.Column); !isColumn {
		if !expr.IsMonotonic(e) || len(c.Reads) != 1 {
			return nil, invalid("Only monotonic functions are supported in the GROUP BY clause. Got: %s", c.Heading(e))
		}
		g.bucket = value.Expr
	}
	return c.Reads[0], nil
}

// group is the group being gathered.
type group struct {
	open       bool
	key, next  []byte
	first      rows.Row // gives the selectors that are not aggregates
	aggregates []function.Aggregate
}

// gather adds the current row to its group. That may end the one before.
func (r *Runner) gather() (step, error) {
	g := &r.group
	if err := r.computeGroupKey(); err != nil {
		return stop, err
	}
	if g.open && !bytes.Equal(g.key, g.next) {
		if next, err := r.closeGroup(); next == stop {
			return stop, err
		}
	}
	if !g.open {
		if !r.at.admit(r.cursor.Row.Key, r.perPartitionLimit) {
			return nextPartition, nil
		}
		g.key, g.next = g.next, g.key
		g.first.CopyFrom(&r.cursor.Row)
		r.openGroup()
	}
	r.at.moveTo(r.cursor.Row.Key)
	for i, aggregate := range r.plan.aggregates {
		if err := aggregate.Add(r.env, g.aggregates[i]); err != nil {
			return stop, err
		}
	}
	return nextRow, nil
}

// computeGroupKey sets the group's next key to that of the current row.
func (r *Runner) computeGroupKey() error {
	g, by := &r.group, r.plan.groups
	if g.next = g.next[:0]; by.everything {
		return nil
	}
	prefix, err := rows.Prefix(r.cursor.Row.Key, by.clustering)
	if g.next = append(g.next, prefix...); err != nil || by.bucket == nil {
		return err
	}
	bucket, err := by.bucket.Eval(r.env)
	g.next = append(g.next, bucket...)
	return err
}

func (r *Runner) openGroup() {
	g := &r.group
	g.open, g.aggregates = true, g.aggregates[:0]
	for _, aggregate := range r.plan.aggregates {
		g.aggregates = append(g.aggregates, aggregate.Function.NewAggregate())
	}
}

func (r *Runner) closeGroup() (step, error) { return r.emitGroup(&r.group.first) }

func (r *Runner) emitGroup(first *rows.Row) (step, error) {
	r.group.open = false
	r.env.Row, r.env.Aggregates = first, r.group.aggregates
	next, err := r.emit()
	r.env.Row = &r.cursor.Row
	return next, err
}

// finishGroups returns the last group, once the rows have run out.
func (r *Runner) finishGroups() (err error) {
	switch {
	case r.group.open:
		_, err = r.closeGroup()
	case r.plan.groups.takesEverything():
		r.openGroup()
		_, err = r.emitGroup(nil)
	}
	return err
}
