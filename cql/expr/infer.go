package expr

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/types"
)

// inferred compiles a collection or tuple literal that takes its type from its
// parts, as [a, b] does. It returns the zero Typed if they give it none.
func (c *Compiler) inferred(e cql.Expr, alike func([]cql.Expr) ([]Expr, *types.Type, error)) (Typed, error) {
	var groups [][]cql.Expr // the parts that share each type argument
	t := &types.Type{Frozen: true}
	switch e := e.(type) {
	case *cql.List:
		t.Kind, groups = types.KindList, [][]cql.Expr{e.Elements}
	case *cql.Set:
		t.Kind, groups = types.KindSet, [][]cql.Expr{e.Elements}
	case *cql.Map:
		if _, isUserType := e.FieldNames(); isUserType {
			return Typed{}, nil
		}
		t.Kind, groups = types.KindMap, [][]cql.Expr{e.Keys, e.Values}
	case *cql.Tuple:
		t.Kind, groups = types.KindTuple, slices.Collect(slices.Chunk(e.Elements, 1))
	default:
		return Typed{}, nil
	}
	var parts [][]Expr
	for _, group := range groups {
		compiled, partType, err := alike(group)
		if partType == nil || err != nil {
			return Typed{}, err
		}
		parts, t.Elems = append(parts, compiled), append(t.Elems, partType.Freeze())
	}
	all := slices.Concat(parts...)
	if t.Kind == types.KindMap {
		all = interleave(parts[0], parts[1])
	}
	packed, err := Pack(t, all)
	return Typed{packed, t}, err
}

// alike compiles expressions to the type of the first that has one.
func (c *Compiler) alike(list []cql.Expr) ([]Expr, *types.Type, error) {
	for i, e := range list {
		model, err := c.typed(e, nil)
		if err != nil {
			return nil, nil, err
		}
		if model.Type != nil {
			others, err := c.Terms(slices.Concat(list[:i], list[i+1:]), Receiver{cql.Brief(e), model.Type})
			if err != nil {
				return nil, nil, err
			}
			return slices.Insert(others, i, model.Expr), model.Type, nil
		}
	}
	return nil, nil, nil
}

// alikeConstants compiles constants to the first type that takes them all.
func (c *Compiler) alikeConstants(list []cql.Expr) ([]Expr, *types.Type, error) {
	isConstant := func(e cql.Expr) bool {
		_, ok := e.(*cql.Constant)
		return ok
	}
	if !slices.ContainsFunc(list, isConstant) {
		return nil, nil, nil
	}
	for _, t := range function.LiteralTypes {
		if compiled, err := c.Terms(list, Receiver{Type: t}); err == nil {
			return compiled, t, nil
		}
	}
	return nil, nil, nil
}
