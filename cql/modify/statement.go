// Package modify plans and runs INSERT, UPDATE, DELETE, EXPIRE, PERSIST and batches.
//
// A [Plan] is immutable. A [Runner] holds the memory that running one needs,
// and belongs to one goroutine at a time. A run locks every partition that it
// touches, reads what conditions, lists and counters depend on, and commits one
// atomic write. So it is linearizable, and if it fails it has changed nothing. The
// exception is an EXPIRE or a PERSIST too large for one write: see partShare.
package modify

import (
	"cmp"
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/where"
)

// statement is a checked INSERT, UPDATE, DELETE, EXPIRE or PERSIST.
type statement struct {
	table *schema.Table
	where *where.Clause
	using using
	json  *jsonRow // sets the variables of an INSERT JSON

	// Each list is in order of column ID, as a row's cells are.
	static, regular []operation

	marksRow    bool // an INSERT of a regular row
	isDelete    bool
	deletesRows bool // a DELETE that names no columns

	// rangeOfColumns marks a DELETE of some columns in a range of rows. As in
	// Cassandra, it is refused once it has a range to apply to.
	rangeOfColumns bool

	conditions

	retiming *retiming // nil unless it is an EXPIRE or a PERSIST

	// reads is nil unless an operation depends on the row's present value.
	reads *rows.Projection
}

func compileStatement(c *expr.Compiler, written cql.Statement) (*statement, error) {
	s := new(statement)
	switch written := written.(type) {
	case *cql.Insert:
		return s, s.compileInsert(c, written)
	case *cql.Update:
		return s, s.compileUpdate(c, written)
	case *cql.Delete:
		return s, s.compileDelete(c, written)
	case *cql.Expire:
		return s, s.compileExpire(c, written)
	case *cql.Persist:
		return s, s.compilePersist(c, written)
	}
	return nil, errNotInBatch
}

// begin compiles what all the statements have.
func (s *statement) begin(c *expr.Compiler, table cql.Name, u cql.Using) (err error) {
	if err := c.From(table); err != nil {
		return err
	}
	s.table = c.Table
	if err := c.Catalog.FindKeyspace(s.table.Keyspace).CheckModifiable(); err != nil {
		return err
	}
	s.using, err = compileUsing(c, u)
	return err
}

// finish applies the rules that span clauses, and orders the operations.
func (s *statement) finish() error {
	switch isCounter := s.table.IsCounter(); {
	case isCounter && s.conditional():
		return invalid("Conditional updates are not supported on counter tables")
	case s.conditional() && s.using.timestamp != nil:
		return errStampedCondition
	case isCounter && s.using.timestamp != nil:
		return invalid("Cannot provide custom timestamp for counter updates")
	case isCounter && s.using.mentionsDeadline():
		return invalid("Cannot provide custom TTL for counter updates")
	case s.using.jitter != nil && !s.using.givesDeadline() && s.table.Options.DefaultTTL == 0:
		return invalid("JITTER needs a deadline to add to: a TTL, an EXPIRY or the table's default_time_to_live")
	}
	var read []*schema.Column
	for _, operations := range [][]operation{s.static, s.regular} {
		slices.SortStableFunc(operations, func(a, b operation) int { return cmp.Compare(a.column.ID, b.column.ID) })
		for _, op := range operations {
			if op.reads {
				read = append(read, op.column)
			}
		}
	}
	if read != nil {
		s.reads = rows.Project(s.table, read)
	}
	return nil
}

func (s *statement) add(op operation) {
	if op.column.Kind == schema.Static {
		s.static = append(s.static, op)
	} else {
		s.regular = append(s.regular, op)
	}
}

// onlyStatic reports whether s changes and tests static columns alone.
func (s *statement) onlyStatic() bool {
	return !s.deletesRows && s.regular == nil && !s.tests(schema.Regular) && (s.static != nil || s.tests(schema.Static))
}

func (s *statement) compileInsert(c *expr.Compiler, insert *cql.Insert) error {
	if err := s.begin(c, insert.Table, insert.Using); err != nil {
		return err
	}
	if s.table.IsCounter() {
		return invalid("INSERT statements are not allowed on counter tables, use UPDATE instead")
	}
	values, err := s.compileValues(c, insert)
	if err != nil {
		return err
	}
	givesClustering := false
	for _, column := range s.table.Columns {
		if value, given := values[column]; given && !column.IsKey() {
			s.add(operation{column: column, value: value, apply: set})
		} else if given && column.Kind == schema.Clustering {
			givesClustering = true
		}
	}
	s.ifNotExists, s.marksRow = insert.IfNotExists, givesClustering || !s.onlyStatic()
	if s.where, err = where.ForInsert(s.table, values, !s.marksRow); err != nil {
		return err
	}
	return s.finish()
}

func (s *statement) compileValues(c *expr.Compiler, insert *cql.Insert) (values map[*schema.Column]expr.Expr, err error) {
	if insert.JSON != nil {
		s.json, values, err = compileJSON(c, insert)
		return values, err
	}
	if len(insert.Columns) != len(insert.Values) {
		return nil, invalid("Unmatched column names/values")
	}
	values = make(map[*schema.Column]expr.Expr)
	for i, name := range insert.Columns {
		column, err := s.table.Column(name)
		if err != nil {
			return nil, err
		}
		if values[column] != nil {
			return nil, invalid("The column names contains duplicates: %s", name)
		}
		if values[column], err = c.Term(insert.Values[i], expr.To(column)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (s *statement) compileUpdate(c *expr.Compiler, update *cql.Update) (err error) {
	if err := s.begin(c, update.Table, update.Using); err != nil {
		return err
	}
	if s.conditions, err = compileConditions(c, s.using, update.IfExists, update.If); err != nil {
		return err
	}
	if err := checkCompatible(update.Assignments); err != nil {
		return err
	}
	changed := map[*schema.Column]bool{}
	for _, assignment := range update.Assignments {
		op, err := compileAssignment(c, assignment, s.conditional())
		if err != nil {
			return err
		}
		if op.arithmetic != nil && changed[op.column] {
			return invalid("Column %s is set twice: add the amounts up in one assignment", op.column.Name)
		}
		changed[op.column] = true
		s.add(op)
	}
	if err := s.compileWhere(c, update.Where, "UPDATE"); err != nil {
		return err
	}
	return s.finish()
}

func (s *statement) compileDelete(c *expr.Compiler, del *cql.Delete) (err error) {
	if err := s.begin(c, del.Table, del.Using); err != nil {
		return err
	}
	if s.conditions, err = compileConditions(c, s.using, del.IfExists, del.If); err != nil {
		return err
	}
	for _, target := range del.Targets {
		op, err := compileDeletion(c, target)
		if err != nil {
			return err
		}
		s.add(op)
	}
	s.isDelete, s.deletesRows = true, del.Targets == nil
	if err := s.compileWhere(c, del.Where, "DELETE"); err != nil {
		return err
	}
	switch {
	case s.where.NamesRows() || s.onlyStatic():
	case s.conditional() && (s.regular != nil || s.deletesRows):
		return invalid("DELETE statements must restrict all PRIMARY KEY columns with equality relations " +
			"in order to delete non static columns")
	case s.tests(schema.Regular):
		return invalid("DELETE statements must restrict all PRIMARY KEY columns with equality relations " +
			"in order to use IF condition on non static columns")
	default:
		s.rangeOfColumns = !s.deletesRows
	}
	return s.finish()
}

func (s *statement) compileWhere(c *expr.Compiler, relations []cql.Relation, verb string) (err error) {
	s.where, err = where.ForWrite(c, relations, where.Write{Verb: verb, OnlyStatic: s.onlyStatic()})
	if err != nil || !s.conditional() {
		return err
	}
	return s.checkNoIn()
}

// checkNoIn refuses IN in a write that depends on a condition, its own or its batch's.
func (s *statement) checkNoIn() error {
	nouns := "updates"
	if s.isDelete {
		nouns = "deletions"
	}
	switch {
	case s.where.HasIn(schema.PartitionKey):
		return invalid("IN on the partition key is not supported with conditional %s", nouns)
	case s.where.HasIn(schema.Clustering):
		return invalid("IN on the clustering key columns is not supported with conditional %s", nouns)
	}
	return nil
}

func invalid(format string, args ...any) error { return cqlerr.Invalid.Errorf(format, args...) }
