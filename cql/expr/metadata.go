package expr

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// cellFunction selects a fact about a cell instead of its value.
type cellFunction struct {
	returns *types.Type
	of      func(env *Env, c *cell.Cell) []byte

	// greatest gives one answer for a collection, not one for each element.
	greatest bool
}

var cellFunctions = map[string]cellFunction{
	"ttl":          {returns: types.Int, of: secondsLeft},
	"pttl":         {returns: types.BigInt, of: millisLeft},
	"expiry":       {returns: types.Timestamp, of: expiry},
	"writetime":    {returns: types.BigInt, of: writeTime},
	"maxwritetime": {returns: types.BigInt, of: writeTime, greatest: true},
}

// secondsLeft rounds up, so that no live cell has a TTL of 0.
func secondsLeft(env *Env, c *cell.Cell) []byte {
	if c.Expiry == cell.Never {
		return nil
	}
	return types.AppendInt32(nil, int32((c.Expiry-env.Now()+999)/1000))
}

func millisLeft(env *Env, c *cell.Cell) []byte {
	if c.Expiry == cell.Never {
		return nil
	}
	return types.AppendInt64(nil, int64(c.Expiry-env.Now()))
}

func expiry(_ *Env, c *cell.Cell) []byte {
	if c.Expiry == cell.Never {
		return nil
	}
	return types.AppendInt64(nil, int64(c.Expiry))
}

func writeTime(_ *Env, c *cell.Cell) []byte { return types.AppendInt64(nil, c.Timestamp) }

// cellSelector applies a cellFunction to a column, or to part of one.
type cellSelector struct {
	cellFunction
	column *schema.Column

	// part is the value of the part selected, or nil for the whole column. In a
	// multi-cell column, the part is a field or the elements between two keys.
	part     Expr
	field    int
	from, to Expr

	// each says that the answer is a list, with an item for each element.
	each bool
}

func (c *Compiler) cellFunction(e *cql.Call, f cellFunction) (Typed, error) {
	if !c.selecting {
		return Typed{}, invalid("Unknown function %s called: it belongs in a selection clause", e.Name)
	}
	if len(e.Args) != 1 {
		return Typed{}, cqlerr.Syntax.Errorf("%s() takes one column, not %d", e.Name, len(e.Args))
	}
	target, err := c.Selector(e.Args[0])
	if err != nil {
		return Typed{}, err
	}
	s := &cellSelector{cellFunction: f, field: -1}
	if err := c.locate(s, e.Args[0]); err != nil {
		return Typed{}, err
	}
	switch {
	case s.column == nil:
		return Typed{}, invalid("%s() takes a column, or an element or a field of one, not %s", e.Name, e.Args[0])
	case s.column.IsKey():
		return Typed{}, invalid("Cannot use selection function %s on PRIMARY KEY part %s", e.Name, s.column.Name)
	}
	if _, whole := e.Args[0].(*cql.Column); !whole {
		s.part = target.Expr
	}
	if s.each = target.Type.IsMultiCell() && !f.greatest; s.each {
		return Typed{s, types.ListOf(f.returns).Freeze()}, nil
	}
	return Typed{s, f.returns}, nil
}

// locate finds the cells that a valid selector reads. It leaves s without a
// column if the selector is anything but a column or a part of one.
func (c *Compiler) locate(s *cellSelector, e cql.Expr) (err error) {
	var of, from, to cql.Expr
	switch e := e.(type) {
	case *cql.Column:
		of = e
	case *cql.Field:
		of = e.Of
	case *cql.Element:
		of, from, to = e.Of, e.Key, e.Key
	case *cql.Slice:
		of, from, to = e.Of, e.From, e.To
	}
	name, ok := of.(*cql.Column)
	if !ok {
		return nil
	}
	s.column = c.Table.FindColumn(name.Name)
	if field, ok := e.(*cql.Field); ok {
		s.field = slices.Index(s.column.Type.FieldNames, field.Name)
	} else if from != nil || to != nil {
		ends, err := c.bounds(To(s.column), from, to)
		if err != nil {
			return err
		}
		s.from, s.to = ends[0], ends[1]
	}
	return nil
}

func (s *cellSelector) Eval(env *Env) ([]byte, error) {
	if env.Row == nil {
		return nil, nil
	}
	if s.part != nil {
		if value, err := s.part.Eval(env); value == nil {
			return nil, err
		}
	}
	if c := env.Row.Cell(s.column); c != nil && !s.each {
		return s.of(env, c), nil
	}
	elements, err := s.elements(env)
	if len(elements) == 0 {
		return nil, err
	}
	if s.each {
		return s.list(env, elements), nil
	}
	newest := &elements[0]
	for i := range elements {
		if elements[i].Timestamp > newest.Timestamp {
			newest = &elements[i]
		}
	}
	return s.of(env, &newest.Cell), nil
}

func (s *cellSelector) elements(env *Env) ([]rows.Element, error) {
	elements := env.Row.Elements(s.column)
	if s.field >= 0 {
		return slices.DeleteFunc(slices.Clone(elements), func(e rows.Element) bool { return e.Field() != s.field }), nil
	}
	if s.from == nil {
		return elements, nil
	}
	from, err := s.from.Eval(env)
	if err != nil {
		return nil, err
	}
	to, err := s.to.Eval(env)
	return rows.Between(s.column, elements, from, to), err
}

// list serializes the answer for each element, or for each field of a user
// type. Unlike any other list it can hold nulls, so it is laid out as a count
// followed by a tuple.
func (s *cellSelector) list(env *Env, elements []rows.Element) []byte {
	t := s.column.Type
	items := make([][]byte, len(elements))
	if t.Kind == types.KindUDT {
		items = make([][]byte, len(t.Elems))
	}
	for i := range elements {
		at := i
		if t.Kind == types.KindUDT {
			at = elements[i].Field()
		}
		items[at] = s.of(env, &elements[i].Cell)
	}
	list := types.AppendInt32(nil, int32(len(items)))
	for _, item := range items {
		if item == nil {
			list = types.AppendInt32(list, -1)
		} else {
			list = append(types.AppendInt32(list, int32(len(item))), item...)
		}
	}
	return list
}
