package expr

import (
	"fmt"
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Pack returns the expression that makes a value of type t from its parts.
func Pack(t *types.Type, parts []Expr) (Expr, error) {
	a := &applied{args: parts}
	a.apply = func(_ *Env, values [][]byte) ([]byte, error) { return t.Pack(values) }
	a.unset = func(i int) error {
		switch t.Kind {
		case types.KindTuple:
			return invalid("Invalid unset value for tuple field number %d", i)
		case types.KindUDT:
			return invalid("Invalid unset value for field '%s' of user defined type %s", t.FieldNames[i], t.Name)
		}
		return invalid("unset value is not supported inside collections")
	}
	return a.fold(math.MaxInt) // no larger than its parts
}

// misfits reports whether e, or a literal within it, is of the wrong kind for its
// place in t. Cassandra blames that on the outermost literal.
func misfits(e cql.Expr, t *types.Type) bool {
	anyMisfits := func(list []cql.Expr, argument int) bool {
		return slices.ContainsFunc(list, func(e cql.Expr) bool { return misfits(e, t.Elems[argument]) })
	}
	switch e := e.(type) {
	case *cql.Constant:
		return !t.AcceptsLiteral(e.Kind)
	case *cql.List:
		// A list that is out of place has a refusal of its own.
		return (t.Kind == types.KindList || t.Kind == types.KindVector) && anyMisfits(e.Elements, 0)
	case *cql.Set:
		return !isEmptyBraces(e, t) && (t.Kind != types.KindSet || anyMisfits(e.Elements, 0))
	case *cql.Map:
		return t.Kind != types.KindUDT && (t.Kind != types.KindMap || anyMisfits(e.Keys, 0) || anyMisfits(e.Values, 1))
	case *cql.Tuple:
		return len(e.Elements) > 1 && t.Kind != types.KindTuple
	}
	return false
}

// isEmptyBraces reports whether e is {}, where that is no set.
func isEmptyBraces(e *cql.Set, t *types.Type) bool {
	return len(e.Elements) == 0 && (t.Kind == types.KindMap || t.Kind == types.KindUDT)
}

// elements compiles the elements of a collection literal.
func (c *Compiler) elements(list []cql.Expr, kind, role string, whole, part Receiver) ([]Expr, error) {
	for _, e := range list {
		if misfits(e, part.Type) {
			return nil, invalid("Invalid %s literal for %s: %s %s is not of type %s", kind, whole.Name, role, e, part.Type)
		}
	}
	before := c.markersSeen
	compiled, err := c.Terms(list, part)
	if c.markersSeen > before && kind != "vector" && !c.selecting {
		return nil, invalid("Invalid %s literal for %s: bind variables are not supported inside collection literals", kind, whole.Name)
	}
	return compiled, err
}

func wrongLiteral(kind string, to Receiver) error {
	return invalid("Invalid %s literal for %s of type %s", kind, to.Name, to.Type)
}

func (c *Compiler) list(e *cql.List, to Receiver) (Expr, error) {
	kind := "list"
	if to.Type.Kind == types.KindVector {
		if kind = "vector"; len(e.Elements) != to.Type.Dimension {
			return nil, invalid("Invalid vector literal for %s of type %s; expected %d elements, but given %d",
				to.Name, to.Type, to.Type.Dimension, len(e.Elements))
		}
	} else if to.Type.Kind != types.KindList {
		return nil, invalid("Unexpected receiver type '%s'; only list and vector are expected", to.Type)
	}
	parts, err := c.elements(e.Elements, kind, "value", to, to.Value())
	if err != nil {
		return nil, err
	}
	return Pack(to.Type, parts)
}

func (c *Compiler) set(e *cql.Set, to Receiver) (Expr, error) {
	if isEmptyBraces(e, to.Type) {
		return Pack(to.Type, nil)
	}
	if to.Type.Kind != types.KindSet {
		return nil, wrongLiteral("set", to)
	}
	parts, err := c.elements(e.Elements, "set", "value", to, to.Value())
	if err != nil {
		return nil, err
	}
	return Pack(to.Type, parts)
}

func (c *Compiler) mapOrUserType(e *cql.Map, to Receiver) (Expr, error) {
	if names, ok := e.FieldNames(); ok && (!c.selecting || to.Type.Kind != types.KindMap) {
		return c.userType(names, e.Values, to)
	}
	if to.Type.Kind != types.KindMap {
		return nil, wrongLiteral("map", to)
	}
	keys, err := c.elements(e.Keys, "map", "key", to, to.Key())
	if err != nil {
		return nil, err
	}
	values, err := c.elements(e.Values, "map", "value", to, to.Value())
	if err != nil {
		return nil, err
	}
	return Pack(to.Type, interleave(keys, values))
}

func interleave[T any](keys, values []T) []T {
	parts := make([]T, 0, 2*len(keys))
	for i, key := range keys {
		parts = append(parts, key, values[i])
	}
	return parts
}

func (c *Compiler) userType(names []string, values []cql.Expr, to Receiver) (Expr, error) {
	t := to.Type
	if t.Kind != types.KindUDT {
		return nil, wrongLiteral("user type", to)
	}
	fields := slices.Repeat([]cql.Expr{&cql.Null{}}, len(t.Elems))
	for i, name := range names {
		at := slices.Index(t.FieldNames, name)
		if at < 0 {
			return nil, invalid("Unknown field '%s' in value of user defined type %s%s",
				name, t.Name, cqlerr.Suggest(name, t.FieldNames))
		}
		if misfits(values[i], t.Elems[at]) {
			return nil, invalid("Invalid user type literal for %s: field %s is not of type %s", to.Name, name, t.Elems[at])
		}
		if _, free := fields[at].(*cql.Null); !free {
			return nil, invalid("Invalid user type literal for %s: field %s is given twice", to.Name, name)
		}
		fields[at] = values[i]
	}
	parts, err := c.each(fields, func(i int) Receiver { return Receiver{to.briefName() + "." + t.FieldNames[i], t.Elems[i]} })
	if err != nil {
		return nil, err
	}
	return Pack(t, parts)
}

func (c *Compiler) tuple(e *cql.Tuple, to Receiver) (Expr, error) {
	t := to.Type
	switch {
	case t.Kind != types.KindTuple && len(e.Elements) == 1:
		return c.Term(e.Elements[0], to)
	case t.Kind != types.KindTuple:
		return nil, invalid("Invalid tuple type literal for %s of type %s", to.Name, t)
	case len(e.Elements) > len(t.Elems):
		return nil, invalid("Invalid tuple literal for %s: too many elements. Type %s expects %d but got %d",
			to.Name, t, len(t.Elems), len(e.Elements))
	}
	for i, element := range e.Elements {
		if misfits(element, t.Elems[i]) {
			return nil, invalid("Invalid tuple literal for %s: component %d is not of type %s", to.Name, i, t.Elems[i])
		}
	}
	parts, err := c.each(e.Elements, func(i int) Receiver { return Receiver{fmt.Sprintf("%s[%d]", to.briefName(), i), t.Elems[i]} })
	if err != nil {
		return nil, err
	}
	return Pack(t, parts)
}
