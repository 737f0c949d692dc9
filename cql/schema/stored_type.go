package schema

import (
	"fmt"

	"github.com/mayfly-db/mayfly/cql/types"
)

// storedType spells a user type out wherever it is used, so that a table reads
// back without its keyspace, and a dropped column outlives its type.
type storedType struct {
	Kind      string       `json:"kind"`
	Frozen    bool         `json:"frozen,omitempty"`
	Name      string       `json:"name,omitempty"`
	Fields    []string     `json:"fields,omitempty"`
	Of        []storedType `json:"of,omitempty"`
	Dimension int          `json:"dimension,omitempty"`
}

// compositeKinds names the kinds that are not scalars, and gives the number of
// types that each is made of, if that is fixed.
var compositeKinds = map[types.Kind]struct {
	name  string
	parts int
}{
	types.KindList:   {"list", 1},
	types.KindSet:    {"set", 1},
	types.KindMap:    {"map", 2},
	types.KindVector: {"vector", 1},
	types.KindTuple:  {"tuple", 0},
	types.KindUDT:    {"user", 0},
}

func storeType(t *types.Type) storedType {
	if t.IsScalar() {
		return storedType{Kind: t.Name}
	}
	return storedType{
		Kind: compositeKinds[t.Kind].name, Frozen: t.Frozen, Name: t.Name,
		Fields: t.FieldNames, Of: storeTypes(t.Elems), Dimension: t.Dimension,
	}
}

func storeTypes(all []*types.Type) []storedType {
	stored := make([]storedType, len(all))
	for i, t := range all {
		stored[i] = storeType(t)
	}
	return stored
}

func (s *storedType) load(keyspace string) (*types.Type, error) {
	if scalar := types.Scalar(s.Kind); scalar != nil {
		return scalar, nil
	}
	for kind, composite := range compositeKinds {
		if composite.name == s.Kind {
			return s.loadComposite(keyspace, kind, composite.parts)
		}
	}
	return nil, fmt.Errorf("unknown type %q", s.Kind)
}

func (s *storedType) loadComposite(keyspace string, kind types.Kind, parts int) (*types.Type, error) {
	t := &types.Type{Kind: kind, Frozen: s.Frozen, Name: s.Name, FieldNames: s.Fields, Dimension: s.Dimension}
	if kind == types.KindUDT {
		t.Keyspace, parts = keyspace, len(s.Fields)
	}
	if parts != 0 && len(s.Of) != parts {
		return nil, fmt.Errorf("%s type has %d parts, not %d", s.Kind, len(s.Of), parts)
	}
	for _, part := range s.Of {
		elem, err := part.load(keyspace)
		if err != nil {
			return nil, err
		}
		t.Elems = append(t.Elems, elem)
	}
	return t, nil
}
