package expr

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

type columnValue struct{ column *schema.Column }

func (v *columnValue) Eval(env *Env) ([]byte, error) {
	if env.Row == nil {
		return nil, nil
	}
	return env.Row.Value(v.column)
}

// Column returns the expression that reads a column.
func (c *Compiler) Column(column *schema.Column) Typed {
	c.Reads, c.needs.Whole = append(c.Reads, column), append(c.needs.Whole, column)
	return Typed{&columnValue{column}, column.Type}
}

// FieldIndex finds a field of the user type that a receiver has.
func FieldIndex(of Receiver, name string) (int, error) {
	i := slices.Index(of.Type.FieldNames, name)
	if i < 0 {
		return 0, invalid("%s of type %s has no field %s%s", of.Name, of.Type, name, cqlerr.Suggest(name, of.Type.FieldNames))
	}
	return i, nil
}

func (c *Compiler) field(e *cql.Field) (Typed, error) {
	of, err := c.Selector(e.Of)
	if err != nil {
		return Typed{}, err
	}
	if of.Type.Kind != types.KindUDT {
		return Typed{}, invalid("Invalid field selection: %s of type %s is not a user type", e.Of, of.Type)
	}
	i, err := FieldIndex(Receiver{cql.Brief(e.Of), of.Type}, e.Name)
	if err != nil {
		return Typed{}, err
	}
	return Typed{&applied{args: []Expr{of.Expr}, apply: func(_ *Env, args [][]byte) ([]byte, error) {
		fields, err := of.Type.Unpack(args[0])
		if i >= len(fields) {
			return nil, err
		}
		return fields[i], nil
	}}, of.Type.Elems[i]}, nil
}

// keyed compiles the set or map that an element or a slice is selected from.
func (c *Compiler) keyed(e cql.Expr, selection string) (Typed, error) {
	of, err := c.Selector(e)
	switch {
	case err != nil:
		return of, err
	case !of.Type.IsCollection() && selection == "element":
		return of, invalid("Invalid element selection: %s is of type %s is not a collection", e, of.Type)
	case !of.Type.IsCollection():
		return of, invalid("Invalid %s selection: %s of type %s is not a collection", selection, e, of.Type)
	case of.Type.Kind == types.KindList:
		return of, invalid("Element selection is only allowed on sets and maps, but %s is a list", e)
	}
	return of, nil
}

func (c *Compiler) element(e *cql.Element) (Typed, error) {
	of, err := c.keyed(e.Of, "element")
	if err != nil {
		return Typed{}, err
	}
	return c.Element(of, e, func(what string) error { return invalid("Invalid %s value for element selection on %s", what, e.Of) })
}

// Element compiles the lookup of e's key in a set or a map, or of its index
// in a list. refuse words the error for a key that is "null" or "unset".
func (c *Compiler) Element(of Typed, e *cql.Element, refuse func(what string) error) (Typed, error) {
	collection := Receiver{cql.Brief(e.Of), of.Type}
	key, err := c.Term(e.Key, collection.Key())
	if err != nil {
		return Typed{}, err
	}
	lookup := &applied{args: []Expr{c.narrow(of, key, nil), key}}
	lookup.unset = func(int) error { return refuse("unset") }
	lookup.apply = func(_ *Env, args [][]byte) ([]byte, error) {
		if args[1] == nil {
			return nil, refuse("null")
		}
		return elementOf(of.Type, args[0], args[1])
	}
	return Typed{lookup, collection.Value().Type}, nil
}

func elementOf(t *types.Type, collection, key []byte) ([]byte, error) {
	parts, err := t.Unpack(collection)
	if t.Kind != types.KindList {
		if parts = between(t, parts, key, key); len(parts) == 0 {
			return nil, err
		}
		return parts[len(parts)-1], nil
	}
	switch index := types.Int64(key); {
	case index < 0:
		return nil, invalid("Invalid negative list index %d", index)
	case index < int64(len(parts)):
		return parts[index], nil
	}
	return nil, err
}

// between narrows the parts of a set or map to the keys from one value to
// another, both included. A nil bound is open.
func between(t *types.Type, parts [][]byte, from, to []byte) [][]byte {
	keyType, width := t.Elems[0], len(t.Elems)
	for from != nil && len(parts) > 0 && keyType.Compare(parts[0], from) < 0 {
		parts = parts[width:]
	}
	for to != nil && len(parts) > 0 && keyType.Compare(parts[len(parts)-width], to) > 0 {
		parts = parts[:len(parts)-width]
	}
	return parts
}

// bound is an end of a slice, which is open if absent or unset.
type bound struct {
	key Expr
	of  string
}

func (b *bound) Eval(env *Env) ([]byte, error) {
	if b.key == nil || env.IsUnset(b.key) {
		return nil, nil
	}
	key, err := b.key.Eval(env)
	if key == nil && err == nil {
		err = invalid("Invalid null value for slice selection on %s", b.of)
	}
	return key, err
}

func (c *Compiler) bounds(collection Receiver, from, to cql.Expr) ([]Expr, error) {
	ends, err := c.Terms([]cql.Expr{from, to}, collection.Key())
	for i, key := range ends {
		ends[i] = &bound{key, collection.Name}
	}
	return ends, err
}

func (c *Compiler) slice(e *cql.Slice) (Typed, error) {
	of, err := c.keyed(e.Of, "slice")
	if err != nil {
		return Typed{}, err
	}
	ends, err := c.bounds(Receiver{cql.Brief(e.Of), of.Type}, e.From, e.To)
	if err != nil {
		return Typed{}, err
	}
	return Typed{&applied{args: append(ends, c.narrow(of, ends[0], ends[1])), apply: func(_ *Env, args [][]byte) ([]byte, error) {
		parts, err := of.Type.Unpack(args[2])
		parts = between(of.Type, parts, args[0], args[1])
		if err != nil || args[2] == nil || len(parts) == 0 && of.Type.IsMultiCell() {
			return nil, err
		}
		return of.Type.Pack(parts)
	}}, of.Type}, nil
}
