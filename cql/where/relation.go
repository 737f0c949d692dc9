package where

import (
	"slices"
	"sort"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// relation is one comparison of a WHERE clause.
type relation struct {
	// columns has one column, or those of a tuple or of token().
	columns []*schema.Column
	op      cql.Operator
	operand Operand

	filter bool // it could not be turned into keys, even in a named partition
	token  bool
	tuple  *types.Type // the type of the operand, if the left side is a tuple
	entry  *expr.Typed // the left side, if it is an entry of a map

	index    *index.Index // answers it, in a SELECT
	entryKey expr.Expr    // picks the entry
}

func (r *relation) on(kind schema.ColumnKind) bool { return !r.token && r.columns[0].Kind == kind }
func (r *relation) isLower() bool                  { return r.op == cql.Greater || r.op == cql.GreaterOrEqual }
func (r *relation) isUpper() bool                  { return r.op == cql.Less || r.op == cql.LessOrEqual }
func (r *relation) isSlice() bool                  { return r.isLower() || r.isUpper() }
func (r *relation) isInclusive() bool              { return r.op != cql.Less && r.op != cql.Greater }

// searches reports whether r looks inside a collection.
func (r *relation) searches() bool {
	return r.entry != nil || r.op == cql.Contains || r.op == cql.ContainsKey
}

// listsValues reports whether r names the very values of its columns.
func (r *relation) listsValues() bool {
	return (r.op == cql.Equal || r.op == cql.In) && !r.token && r.entry == nil
}

func compileRelation(c *expr.Compiler, written cql.Relation) (_ *relation, err error) {
	switch written.Op {
	case cql.NotEqual:
		return nil, invalid(`Unsupported "!=" relation: %s`, written)
	case cql.IsNotNull:
		return nil, invalid("Unsupported restriction: %s", written)
	case cql.Like:
		return nil, invalid("LIKE restriction is only supported on properly indexed columns. %s is not valid.", written)
	}
	if written.Op == cql.In && len(written.List) == 1 {
		written = cql.Relation{Left: written.Left, Op: cql.Equal, Right: written.List[0]}
	}
	r := &relation{op: written.Op}
	compile, left := r.compileColumn, []cql.Expr{written.Left}
	switch e := written.Left.(type) {
	case *cql.Call:
		compile, left = r.compileToken, e.Args
	case *cql.Tuple:
		compile, left = r.compileTuple, e.Elements
	case *cql.Element:
		compile, left = r.compileEntry, []cql.Expr{e.Of}
	}
	r.columns = make([]*schema.Column, len(left))
	for i, name := range left {
		if r.columns[i], err = c.Table.Column(name.(*cql.Column).Name); err != nil {
			return nil, err
		}
	}
	return r, compile(c, written)
}

func (r *relation) compileColumn(c *expr.Compiler, written cql.Relation) (err error) {
	column := r.columns[0]
	t := column.Type
	switch {
	case r.isSlice() && t.Contains(types.KindDuration):
		return invalid("Slice restrictions are not supported on %s", t.DurationHolders())
	case t.IsMultiCell() && t.Kind == types.KindUDT:
		return invalid("Non-frozen UDT column '%s' (%s) cannot be restricted by any relation", column.Name, t)
	case t.IsMultiCell() && r.op != cql.Contains && r.op != cql.ContainsKey:
		return invalid("Collection column '%s' (%s) cannot be restricted by a '%s' relation", column.Name, t, r.op)
	}
	r.operand, err = CompileOperand(c, written, expr.To(column))
	return err
}

func (r *relation) compileEntry(c *expr.Compiler, written cql.Relation) error {
	column := r.columns[0]
	switch {
	case column.Type.Kind == types.KindList:
		return invalid("Indexes on list entries (%s[index] = value) are not currently supported.", column.Name)
	case column.Type.Kind != types.KindMap:
		return invalid("Column %s cannot be used as a map", column.Name)
	case !column.Type.IsMultiCell():
		return invalid("Map-entry equality predicates on frozen map column %s are not supported", column.Name)
	case r.op != cql.Equal:
		return invalid("Only EQ relations are supported on map entries")
	}
	element := written.Left.(*cql.Element)
	entry, err := c.Element(c.Column(column), element, r.refuseMapKey)
	if err == nil {
		r.entryKey, err = c.Term(element.Key, expr.To(column).Key())
	}
	if err == nil {
		r.entry = &entry
		r.operand, err = CompileOperand(c, written, expr.To(column).Value())
	}
	return err
}

// noteNeeds tells c what r reads of a collection. An entry has done so itself.
func (r *relation) noteNeeds(c *expr.Compiler) {
	if r.entry != nil || !r.searches() {
		return
	}
	// Text that is compared folded can be under any key.
	if left := c.Column(r.columns[0]); !r.isIndexed() || !r.index.Folds() {
		r.operand.Narrow(c, left, r.op)
	}
}

// mapKey returns the key of the entry that r is on.
func (r *relation) mapKey(env *expr.Env) ([]byte, error) {
	if env.IsUnset(r.entryKey) {
		return nil, r.refuseMapKey("unset")
	}
	key, err := r.entryKey.Eval(env)
	if key == nil && err == nil {
		err = r.refuseMapKey("null")
	}
	return key, err
}

func (r *relation) refuseMapKey(what string) error {
	return invalid("Unsupported %s map key for column %s", what, r.columns[0].Name)
}

func (r *relation) compileToken(c *expr.Compiler, written cql.Relation) (err error) {
	key := c.Table.PartitionKey
	if !slices.Equal(r.columns, key) {
		switch {
		case slices.ContainsFunc(key, func(column *schema.Column) bool { return !slices.Contains(r.columns, column) }):
			return invalid("The token() function must be applied to all partition key components or none of them")
		case slices.ContainsFunc(r.columns, func(column *schema.Column) bool { return column.Kind != schema.PartitionKey }):
			return invalid("The token() function must contains only partition key components")
		case len(r.columns) > len(key):
			return invalid("The token() function contains duplicate partition key components")
		}
		return invalid("The token function arguments must be in the partition key order: %s", names(key))
	}
	r.token = true
	r.operand, err = CompileOperand(c, written, expr.Receiver{Name: "partition key token", Type: types.BigInt})
	return err
}

func (r *relation) compileTuple(c *expr.Compiler, written cql.Relation) (err error) {
	fields := make([]*types.Type, len(r.columns))
	for i, column := range r.columns {
		switch {
		case column.Kind != schema.Clustering:
			return invalid("Multi-column relations can only be applied to clustering columns but was applied to: %s", column.Name)
		case slices.Index(r.columns, column) < i:
			return invalid(`Column "%s" appeared twice in a relation: %s`, column.Name, written)
		case column.Position != r.columns[0].Position+i:
			return invalid("Clustering columns must appear in the PRIMARY KEY order in multi-column relations: %s", written)
		}
		fields[i] = column.Type
	}
	r.tuple = types.TupleOf(fields...)
	to := expr.Receiver{Name: "(" + joinNames(r.columns, ",") + ")", Type: r.tuple}
	r.operand, err = compileOperand(c, written, to, func(e cql.Expr) (expr.Expr, error) {
		if literal, ok := e.(*cql.Tuple); ok {
			return r.compileValues(c, literal)
		}
		return c.Term(e, to)
	})
	return err
}

// compileValues compiles a tuple whose parts go each to its own column.
func (r *relation) compileValues(c *expr.Compiler, literal *cql.Tuple) (_ expr.Expr, err error) {
	if len(literal.Elements) != len(r.columns) {
		return nil, invalid("Expected %d elements in value tuple, but got %d: %s", len(r.columns), len(literal.Elements), literal)
	}
	parts := make([]expr.Expr, len(r.columns))
	for i, e := range literal.Elements {
		if parts[i], err = c.Term(e, expr.To(r.columns[i])); err != nil {
			return nil, err
		}
	}
	return expr.Pack(r.tuple, parts)
}

// checkTogether refuses two relations that cannot be in one clause.
func checkTogether(earlier, r *relation, allowFiltering bool) error {
	if earlier.token != r.token || earlier.searches() && r.searches() {
		return nil
	}
	shared := slices.DeleteFunc(slices.Clone(r.columns), func(column *schema.Column) bool { return !slices.Contains(earlier.columns, column) })
	if len(shared) > 0 {
		return checkSameColumn(earlier, r, names(shared))
	}
	if allowFiltering || r.isIndexed() || !r.on(schema.Clustering) || !earlier.on(schema.Clustering) {
		return nil
	}
	switch first, second := earlier.columns[0], r.columns[0]; {
	case earlier.isSlice() && first.Position < second.Position:
		return invalid(`Clustering column "%s" cannot be restricted (preceding column "%s" is restricted by a non-EQ relation)`,
			second.Name, first.Name)
	case r.isSlice() && second.Position < first.Position:
		return invalid(`PRIMARY KEY column "%s" cannot be restricted (preceding column "%s" is restricted by a non-EQ relation)`,
			first.Name, second.Name)
	}
	return nil
}

func checkSameColumn(earlier, r *relation, name string) error {
	if r.token {
		name = names(r.columns)
	}
	switch {
	case earlier.searches():
		return invalid("Collection column %s can only be restricted by CONTAINS, CONTAINS KEY, or map-entry equality", name)
	case earlier.op == cql.Equal:
		return invalid("%s cannot be restricted by more than one relation if it includes an Equal", name)
	case earlier.op == cql.In:
		return invalid("%s cannot be restricted by more than one relation if it includes a IN", name)
	case !r.isSlice():
		return invalid(`Column "%s" cannot be restricted by both an equality and an inequality relation`, name)
	case earlier.columns[0] != r.columns[0]:
		return invalid(`Column "%s" cannot be restricted by two inequalities not starting with the same column`, name)
	case earlier.isLower() && r.isLower():
		return invalid("More than one restriction was found for the start bound on %s", name)
	case earlier.isUpper() && r.isUpper():
		return invalid("More than one restriction was found for the end bound on %s", name)
	}
	return nil
}

// appendValues appends r's values, one for each of its columns, and so for
// each alternative if it is an IN. None is null.
func (r *relation) appendValues(dst [][]byte, env *expr.Env) ([][]byte, error) {
	if r.filter {
		if err := r.checkFilter(env); err != nil {
			return nil, err
		}
	}
	start := len(dst)
	dst, err := r.operand.Append(dst, env)
	if err == nil && r.tuple != nil {
		dst, err = r.spread(dst[:start], slices.Clone(dst[start:]))
	}
	if err != nil {
		return nil, err
	}
	for i, value := range dst[start:] {
		if value == nil {
			return nil, r.refuseNull(r.columns[i%len(r.columns)].Name)
		}
	}
	return dst, nil
}

// checkFilter refuses a filter that could test no row, whether or not there is one.
func (r *relation) checkFilter(env *expr.Env) error {
	switch {
	case r.tuple != nil && r.isSlice():
		return invalid("Multi-column slice restrictions cannot be used for filtering.")
	case len(r.columns) > 1 && r.op == cql.In:
		return invalid("Multicolumn IN filters are not supported")
	case r.entryKey != nil:
		if _, err := r.mapKey(env); err != nil {
			return err
		}
	}
	if r.operand.IsUnset(env) {
		return r.refuseFilter("unset", r.columns[0].Name)
	}
	return nil
}

func (r *relation) refuseNull(column string) error {
	switch {
	case r.token:
		return invalid("Invalid null token value")
	case r.filter:
		return r.refuseFilter("null", column)
	case r.tuple != nil && r.op == cql.Equal:
		return invalid("Invalid null value for column %s", column)
	}
	return invalid("Invalid null value in condition for column %s", column)
}

func (r *relation) refuseFilter(what, column string) error {
	if r.entry != nil {
		what += " map"
	}
	return invalid("Unsupported %s value for column %s", what, column)
}

func (r *relation) spread(dst, tuples [][]byte) ([][]byte, error) {
	for _, tuple := range tuples {
		parts, err := r.tuple.Unpack(tuple)
		if err != nil {
			return nil, err
		}
		dst = append(append(dst, parts...), make([][]byte, len(r.columns)-len(parts))...)
	}
	return dst, nil
}

// holds tests the current row against the values that appendValues gave. Those of
// an IN must be in order.
func (r *relation) holds(env *expr.Env, values [][]byte) (bool, error) {
	if r.entry != nil {
		value, err := r.entry.Eval(env)
		return value != nil && r.entry.Type.Compare(value, values[0]) == 0, err
	}
	if r.tuple != nil || r.op == cql.In {
		return r.holdsForTuple(env, values)
	}
	value, err := env.Row.Value(r.columns[0])
	if value == nil {
		return false, err
	}
	if r.isIndexed() && r.index.Folds() {
		return r.holdsFolded(value, values[0])
	}
	return Holds(r.columns[0].Type, value, r.op, values)
}

func (r *relation) holdsForTuple(env *expr.Env, values [][]byte) (bool, error) {
	width, own := len(r.columns), make([][]byte, 0, 4)
	for _, column := range r.columns {
		value, err := env.Row.Value(column)
		if value == nil {
			return false, err
		}
		own = append(own, value)
	}
	compareWith := func(tuple int) (order int) {
		for i := 0; i < width && order == 0; i++ {
			order = r.columns[i].Type.Compare(own[i], values[tuple*width+i])
		}
		return order
	}
	if r.op != cql.In {
		return r.op.Accepts(compareWith(0)), nil
	}
	_, found := sort.Find(len(values)/width, compareWith)
	return found, nil
}
