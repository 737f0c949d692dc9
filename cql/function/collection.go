package function

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// collectionFunction builds a function of one collection. It returns nil, and
// what it needs, if the collection's type does not suit it.
type collectionFunction func(name string, t *types.Type) (f *Function, needs string)

var collectionFunctions = map[string]collectionFunction{
	"map_keys":         mapColumn(0, types.SetOf),
	"map_values":       mapColumn(1, types.ListOf),
	"collection_count": countElements,
	"collection_min":   overElements(minOf, false),
	"collection_max":   overElements(maxOf, false),
	"collection_sum":   overElements(sumOf, true),
	"collection_avg":   overElements(averageOf, true),
}

func resolveOnCollection(name string, build collectionFunction, args []Arg) (*Function, error) {
	if len(args) != 1 {
		return nil, errArity(name, 1, len(args))
	}
	t := args[0].ownType()
	if t == nil {
		return nil, errUntyped(name, args[0])
	}
	f, needs := build(name, t)
	if f == nil {
		return nil, cqlerr.Invalid.Errorf("Function system.%s requires a %s argument, but found argument %s of type %s",
			name, needs, args[0].Text, t)
	}
	return f, nil
}

func onParts(name string, t, returns *types.Type, call func(parts [][]byte) ([]byte, error)) *Function {
	f := unary(name, t, returns, func(v []byte) ([]byte, error) {
		parts, err := t.Unpack(v)
		if err != nil {
			return nil, err
		}
		return call(parts)
	})
	return &f
}

// mapColumn collects a map's keys, which are its column 0, or its values.
func mapColumn(column int, collectionOf func(*types.Type) *types.Type) collectionFunction {
	return func(name string, t *types.Type) (*Function, string) {
		if t.Kind != types.KindMap {
			return nil, "map"
		}
		returns := collectionOf(t.Elems[column]).Freeze()
		return onParts(name, t, returns, func(parts [][]byte) ([]byte, error) {
			var chosen [][]byte
			for entry := range slices.Chunk(parts, 2) {
				chosen = append(chosen, entry[column])
			}
			return returns.Pack(chosen)
		}), ""
	}
}

func countElements(name string, t *types.Type) (*Function, string) {
	if !t.IsCollection() {
		return nil, "collection"
	}
	f := unary(name, t, types.Int, func(v []byte) ([]byte, error) { return v[:4], nil })
	return &f, ""
}

// overElements applies an aggregate to the elements of a set or a list.
func overElements(aggregateOf func(string, *types.Type) Function, numbers bool) collectionFunction {
	return func(name string, t *types.Type) (*Function, string) {
		switch sequence := t.Kind == types.KindSet || t.Kind == types.KindList; {
		case numbers && (!sequence || !slices.Contains(numberTypes, t.Elems[0])):
			return nil, "numeric set/list"
		case !sequence:
			return nil, "set or list"
		}
		aggregate := aggregateOf(name, t.Elems[0])
		return onParts(name, t, aggregate.Returns, func(parts [][]byte) ([]byte, error) {
			state := aggregate.NewAggregate()
			for _, part := range parts {
				if err := state.Add(part); err != nil {
					return nil, err
				}
			}
			return state.Result()
		}), ""
	}
}
