package modify

import (
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// verdict describes the answer of a conditional write: [applied], followed, if
// it is false, by what the conditions found in each row that exists.
type verdict struct {
	shown   []*schema.Column
	hidden  map[*schema.Column]bool // those shown as null: Cassandra does not read them
	columns []session.Column

	// Only a write that fails reads all that is shown.
	testing, showing *rows.Projection
}

func newVerdict(p *Plan) *verdict {
	table, v := p.statements[0].table, new(verdict)
	if p.isBatch {
		v.shown = slices.Clone(table.PrimaryKey())
	}
	var compared []*schema.Column
	for _, s := range p.statements {
		compared = append(compared, s.needs.Whole...)
		for _, kind := range []schema.ColumnKind{schema.Regular, schema.Static} {
			for _, c := range s.comparisons {
				if c.column.Kind == kind && !slices.Contains(v.shown, c.column) {
					v.shown = append(v.shown, c.column)
				}
			}
		}
	}
	if p.any(func(s *statement) bool { return s.testsExistence() }) {
		v.shown = table.Columns
	}
	v.columns = []session.Column{describeApplied(table)}
	for _, column := range v.shown {
		v.columns = append(v.columns, expr.Describe(table, column.Name, column.Type))
	}
	v.hidden = map[*schema.Column]bool{}
	for _, column := range v.shown {
		if !column.IsKey() && !p.any(func(s *statement) bool { return s.concerns(column) }) {
			v.hidden[column] = true
		}
	}
	v.testing, v.showing = rows.Project(table, compared), rows.Project(table, v.shown)
	return v
}

// concerns reports whether s compares a column, or reads all of its kind.
func (s *statement) concerns(column *schema.Column) bool {
	if slices.ContainsFunc(s.comparisons, func(c comparison) bool { return c.column == column }) {
		return true
	}
	if column.Kind == schema.Static {
		return readsStatic(s)
	}
	return readsRegular(s)
}

func readsStatic(s *statement) bool  { return s.conditional() && s.static != nil }
func readsRegular(s *statement) bool { return s.marksRow || !s.onlyStatic() }

func describeApplied(table *schema.Table) session.Column {
	return expr.Describe(table, "[applied]", types.Boolean)
}

// tested is a row that a statement's conditions are about.
type tested struct {
	key   cell.Key
	index int // of the statement
	*statement
}

// testedRows returns the rows tested in stored order, a static row first.
func (r *Runner) testedRows() ([]tested, error) {
	var all []tested
	for i, s := range r.plan.statements {
		if err := s.checkNoIn(); err != nil {
			return nil, err
		}
		selection := &r.selections[i]
		switch {
		case len(selection.Partitions) != 1 || !selection.Partitions[0].Equal(r.partitions[0]):
			return nil, invalid("Batch with conditions cannot span multiple partitions")
		case !s.conditional():
		case s.where.NamesRows() && !s.testsOnlyStatic():
			all = append(all, tested{selection.Ranges[0].AppendStart(nil, r.partitions[0]), i, s})
		default:
			all = append(all, tested{slices.Clone(r.partitions[0]).AppendStatic(), i, s})
		}
	}
	slices.SortStableFunc(all, func(a, b tested) int { return a.key.Compare(b.key) })
	return all, checkConsistent(all)
}

// checkConsistent refuses two kinds of test on one row, the static row included.
func checkConsistent(all []tested) error {
	var lastStatic *tested
	for i := range all {
		t := &all[i]
		if i > 0 && all[i-1].key.Equal(t.key) {
			if err := checkSameKind(all[i-1], *t); err != nil {
				return err
			}
		}
		if t.key.IsStatic() {
			lastStatic = t
		} else if lastStatic != nil && t.tests(schema.Static) {
			if err := checkSameKind(*lastStatic, *t); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkSameKind(a, b tested) error {
	switch {
	case a.ifNotExists == b.ifNotExists && a.ifExists == b.ifExists:
		return nil
	case a.testsExistence() && b.testsExistence():
		return invalid("Cannot mix IF EXISTS and IF NOT EXISTS conditions for the same row")
	case a.ifExists && a.index > b.index, b.ifExists && b.index > a.index:
		return invalid("Cannot mix IF conditions and IF EXISTS for the same row")
	}
	return invalid("Cannot mix IF conditions and IF NOT EXISTS for the same row")
}

// judge tests the plan's conditions, and puts the verdict in res.
//
// What they found may expire before the write is applied, and a read that saw it
// gone must not see it renewed. So they are then tested again, with reads held up.
func (r *Runner) judge(table *engine.Table, res *session.Result) (applied bool, err error) {
	all, err := r.testedRows()
	if err != nil {
		return false, err
	}
	applied, err = r.judgeNow(table, all, res)
	if errors.Is(err, errOutdated) {
		r.write.Restart(table)
		r.env.SetNow(r.write.Now)
		applied, err = r.judgeNow(table, all, res)
	}
	if applied && err == nil {
		res.Columns = r.plan.verdict.columns[:1]
		res.Append([]byte{1})
	}
	return applied, err
}

var errOutdated = errors.New("what the conditions found has expired since")

// judgeNow tests the conditions at the write's time, and explains a failure in res.
func (r *Runner) judgeNow(table *engine.Table, all []tested, res *session.Result) (applied bool, err error) {
	reader, err := table.Read(r.ctx, r.write.Now)
	if err != nil {
		return false, err
	}
	defer reader.Close()
	defer r.cursor.EndTurn()
	r.premise.Watch(reader)
	if applied, err = r.test(all, &r.premise); err != nil {
		return false, err
	}
	if !applied {
		return false, r.explain(all, reader, res)
	}
	if applied, err = r.premise.Holds(r.write); !applied && err == nil {
		err = errOutdated
	}
	return applied, err
}

// test reports whether every condition holds.
func (r *Runner) test(all []tested, source rows.Source) (applied bool, err error) {
	r.cursor.Open(r.plan.verdict.testing, source)
	for _, t := range all {
		r.enter(t.index)
		t.needs.Request(r.env, &r.cursor)
	}
	if err := r.cursor.Enter(r.partitions[0]); err != nil {
		return false, err
	}
	r.env.Row, applied = &r.cursor.Row, true
	for _, t := range all {
		exists, err := r.visit(t.key)
		if err != nil {
			return false, err
		}
		r.enter(t.index)
		holds, err := t.hold(r.env, exists)
		if err != nil {
			return false, err
		}
		applied = applied && holds
	}
	return applied, nil
}

// visit moves to a static or regular row, and reports whether it exists.
func (r *Runner) visit(key cell.Key) (bool, error) {
	if key.IsStatic() {
		return r.cursor.StaticOnly(), nil
	}
	return r.cursor.Get(key)
}

// explain returns the rows that made a write fail. Where only static columns
// were tested, they come with the key of the partition's first row.
func (r *Runner) explain(all []tested, source rows.Source, res *session.Result) error {
	r.cursor.Open(r.plan.verdict.showing, source)
	if err := r.cursor.Enter(r.partitions[0]); err != nil {
		return err
	}
	res.Columns = r.plan.verdict.columns
	all = slices.CompactFunc(all, func(a, b tested) bool { return a.key.Equal(b.key) })
	for _, t := range all {
		found, err := r.visit(t.key)
		if t.key.IsStatic() {
			found = len(all) == 1 && r.visitFirst(t.key)
			err = r.cursor.Err()
		}
		if found && err == nil {
			err = r.showRow(res)
		}
		if err != nil {
			return err
		}
	}
	if res.Len() > 0 {
		return nil
	}
	if r.cursor.StaticOnly() && (r.plan.any(readsStatic) || r.plan.any(r.findsStatic)) {
		return r.showRow(res)
	}
	res.Columns = res.Columns[:1]
	res.Append([]byte{0})
	return nil
}

// findsStatic reports whether s compares a static column that is not null.
func (r *Runner) findsStatic(s *statement) bool {
	return slices.ContainsFunc(s.comparisons, func(c comparison) bool {
		row := &r.cursor.Row
		return c.column.Kind == schema.Static && (row.Cell(c.column) != nil || len(row.Elements(c.column)) > 0)
	})
}

func (r *Runner) visitFirst(static cell.Key) bool {
	partition := static.Partition()
	r.cursor.Scan(partition.AppendRegular(), partition.AppendEnd(), false)
	// With no regular column read, only a marker shows that a row exists.
	anyRow := r.plan.any(readsRegular)
	for r.cursor.Next() {
		if anyRow || r.cursor.Row.HasMarker() {
			return true
		}
	}
	return false
}

func (r *Runner) showRow(res *session.Result) error {
	res.Append([]byte{0})
	for _, column := range r.plan.verdict.shown {
		value, err := r.cursor.Row.Value(column)
		if err != nil {
			return err
		}
		if r.plan.verdict.hidden[column] {
			value = nil
		}
		res.Append(value)
	}
	return nil
}
