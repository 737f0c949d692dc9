package modify

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/cql/where"
)

// retiming is what EXPIRE and PERSIST add to a statement. PERSIST is EXPIRE with
// no deadline and IF HAS TTL.
type retiming struct {
	verb      string
	condition cql.ExpireIf
	targets   []target // nil for whole rows
}

// target is a column, or the part of one that key or field picks.
type target struct {
	column *schema.Column
	key    expr.Expr
	field  int // -1 if none
}

func (t target) isPart() bool   { return t.key != nil || t.field >= 0 }
func (t target) isStatic() bool { return t.column.Kind == schema.Static }

// Allows reports whether a cell's deadline may go from one instant to another.
// As in Redis, no deadline counts as later than any.
func Allows(condition cql.ExpireIf, from, to cell.Instant) bool {
	switch condition {
	case cql.IfNoTTL:
		return from == cell.Never
	case cql.IfHasTTL:
		return from != cell.Never
	case cql.IfLater:
		return to > from
	case cql.IfSooner:
		return to < from
	}
	return true
}

func (s *statement) compileExpire(c *expr.Compiler, e *cql.Expire) error {
	if err := s.begin(c, e.Table, e.Using); err != nil {
		return err
	}
	switch {
	case s.using.timestamp != nil:
		return invalid("Cannot provide custom timestamp for EXPIRE: it comes after the cells that it finds")
	case !s.using.givesDeadline():
		return invalid("EXPIRE needs USING TTL with a period, or USING EXPIRY")
	}
	s.retiming = &retiming{verb: "EXPIRE", condition: e.If}
	return s.compileRetiming(c, e.Targets, e.Where)
}

func (s *statement) compilePersist(c *expr.Compiler, p *cql.Persist) error {
	if err := s.begin(c, p.Table, cql.Using{}); err != nil {
		return err
	}
	s.retiming = &retiming{verb: "PERSIST", condition: cql.IfHasTTL}
	return s.compileRetiming(c, p.Targets, p.Where)
}

func (s *statement) compileRetiming(c *expr.Compiler, targets []cql.Expr, relations []cql.Relation) (err error) {
	t := s.retiming
	if s.table.IsCounter() {
		return invalid("%s is not supported on counter tables: a counter has no TTL", t.verb)
	}
	write := where.Write{Verb: t.verb, OnlyStatic: targets != nil, Slices: true}
	for _, written := range targets {
		compiled, err := t.compileTarget(c, written)
		if err != nil {
			return err
		}
		t.targets, write.OnlyStatic = append(t.targets, compiled), write.OnlyStatic && compiled.isStatic()
	}
	if s.where, err = where.ForWrite(c, relations, write); err != nil {
		return err
	}
	if !s.where.NamesRows() && slices.ContainsFunc(t.targets, func(t target) bool { return t.isPart() && !t.isStatic() }) {
		return invalid("%s of an element or a field must restrict all PRIMARY KEY columns with equality relations", t.verb)
	}
	return nil
}

func (t *retiming) compileTarget(c *expr.Compiler, written cql.Expr) (compiled target, err error) {
	column, err := c.Table.Column(columnName(written))
	if err != nil {
		return compiled, err
	}
	if column.IsKey() {
		return compiled, invalid("PRIMARY KEY part %s has no deadline: name no columns to %s the whole row", column.Name, t.verb)
	}
	op := operation{column: column, field: -1}
	switch written := written.(type) {
	case *cql.Element:
		if !column.Type.IsMultiCell() || !column.Type.IsCollection() {
			return compiled, invalid("%s has no deadline of its own: %s is not a non-frozen collection", written, column.Name)
		}
		err = op.chooseElement(c, written)
	case *cql.Field:
		if !column.Type.IsMultiCell() || column.Type.Kind != types.KindUDT {
			return compiled, invalid("%s has no deadline of its own: %s is not a non-frozen UDT", written, column.Name)
		}
		err = op.chooseField(written)
	}
	return target{column, op.key, op.field}, err
}

func isRetiming(s *statement) bool { return s.retiming != nil }

func isConditionalExpire(s *statement) bool {
	return isRetiming(s) && s.using.givesDeadline() && s.retiming.condition != ""
}

// checkRetimings applies the rules for EXPIRE and PERSIST in a batch.
func (p *Plan) checkRetimings() error {
	switch {
	case p.using.timestamp != nil && p.any(isRetiming):
		return invalid("Cannot provide custom timestamp for a BATCH containing EXPIRE or PERSIST")
	case len(p.statements) > 1 && p.any(isConditionalExpire):
		return invalid("EXPIRE with IF must be alone in its BATCH, which has no [applied] for each statement")
	}
	return nil
}

// checkRetimedAlone refuses a batch in which two statements may change one cell,
// and one of them writes back the value that it had before the batch.
func (r *Runner) checkRetimedAlone() error {
	type place struct {
		table     *schema.Table
		partition string
	}
	retimed := map[place]bool{}
	for i, s := range r.plan.statements {
		for _, partition := range r.selections[i].Partitions {
			at := place{s.table, string(partition)}
			if earlier, shared := retimed[at]; shared && (earlier || isRetiming(s)) {
				return invalid("EXPIRE or PERSIST cannot share a partition of %s with another statement of its BATCH", s.table)
			}
			retimed[at] = isRetiming(s)
		}
	}
	return nil
}
