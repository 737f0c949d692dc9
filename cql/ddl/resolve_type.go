package ddl

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// maxTypeParts bounds a type with its user types spelled out, as the protocol
// and the stored schema spell them. Each user type that holds two of the one
// before doubles that size.
const maxTypeParts = 4096

// ResolveType returns the type that name means in a statement on keyspace.
func ResolveType(catalog *schema.Catalog, keyspace string, name *cql.TypeName) (*types.Type, error) {
	home := catalog.FindKeyspace(keyspace)
	if home == nil {
		home = &schema.Keyspace{Name: keyspace}
	}
	t, err := resolveType(home, name)
	if err != nil {
		return nil, err
	}
	return t, checkTypeSize(t)
}

func resolveType(keyspace *schema.Keyspace, name *cql.TypeName) (*types.Type, error) {
	return resolveNested(keyspace, name, false)
}

// resolveNested is told whether name is inside a frozen type, a tuple or a
// vector, where everything is frozen without saying so.
func resolveNested(keyspace *schema.Keyspace, name *cql.TypeName, frozen bool) (*types.Type, error) {
	switch name.Form {
	case cql.ClassType:
		return nil, cqlerr.Config.Errorf("Custom types are not supported: %s", name)
	case cql.PlainType, cql.UserType:
		t, err := resolveName(keyspace, name)
		if err == nil && frozen {
			t = t.Freeze()
		}
		return t, err
	}
	isCollection := name.Form == cql.ListType || name.Form == cql.SetType || name.Form == cql.MapType
	args := make([]*types.Type, len(name.Args))
	for i, arg := range name.Args {
		var err error
		if args[i], err = resolveNested(keyspace, arg, frozen || !isCollection); err != nil {
			return nil, err
		}
	}
	if !isCollection {
		return frozenType(name, args)
	}
	t, err := collectionType(name, args)
	if err == nil && frozen {
		t = t.Freeze()
	}
	return t, err
}

func resolveName(keyspace *schema.Keyspace, name *cql.TypeName) (*types.Type, error) {
	if scalar := types.Scalar(name.Name); scalar != nil && name.Form == cql.PlainType {
		return scalar, nil
	}
	if name.Keyspace != "" && name.Keyspace != keyspace.Name {
		return nil, cqlerr.Invalid.Errorf("Statement on keyspace %s cannot refer to a user type in keyspace %s; "+
			"user types can only be used in the keyspace they are defined in", keyspace.Name, name.Keyspace)
	}
	if userType := keyspace.Type(name.Name); userType != nil {
		return userType, nil
	}
	hint := keyspace.SuggestType(name.Name)
	if hint == "" {
		hint = cqlerr.Suggest(name.Name, types.ScalarNames())
	}
	return nil, cqlerr.Invalid.Errorf("Unknown type %s.%s%s", keyspace.Name, name.Name, hint)
}

func frozenType(name *cql.TypeName, args []*types.Type) (*types.Type, error) {
	hasCounter := slices.Contains(args, types.Counter)
	switch {
	case name.Form == cql.FrozenType && args[0].IsScalar():
		return nil, cqlerr.Syntax.Errorf("frozen<> is only allowed on collections, tuples, and user-defined types (got %s)", args[0])
	case name.Form == cql.FrozenType:
		return args[0], nil
	case name.Form == cql.TupleType && hasCounter:
		return nil, cqlerr.Invalid.Errorf("Counters are not allowed inside tuples")
	case name.Form == cql.TupleType:
		return types.TupleOf(args...), nil
	case hasCounter:
		return nil, cqlerr.Invalid.Errorf("Counters are not allowed inside vectors")
	case name.Dimension <= 0:
		return nil, cqlerr.Invalid.Errorf("vectors may only have positive dimensions; given %d", name.Dimension)
	}
	return types.VectorOf(args[0], name.Dimension), nil
}

func collectionType(name *cql.TypeName, args []*types.Type) (*types.Type, error) {
	for _, arg := range slices.Backward(args) {
		switch {
		case arg.IsMultiCell() && arg.IsCollection():
			return nil, cqlerr.Invalid.Errorf("Non-frozen collections are not allowed inside collections: %s", name)
		case arg.IsMultiCell():
			return nil, cqlerr.Invalid.Errorf("Non-frozen UDTs are not allowed inside collections: %s", name)
		case arg == types.Counter:
			return nil, cqlerr.Invalid.Errorf("Counters are not allowed inside collections: %s", name)
		}
	}
	switch {
	case name.Form == cql.ListType:
		return types.ListOf(args[0]), nil
	case name.Form == cql.SetType && args[0] == types.Duration:
		return nil, cqlerr.Invalid.Errorf("Durations are not allowed inside sets: %s", name)
	case name.Form == cql.SetType:
		return types.SetOf(args[0]), nil
	case args[0] == types.Duration:
		return nil, cqlerr.Invalid.Errorf("Durations are not allowed as map keys: %s", name)
	}
	return types.MapOf(args[0], args[1]), nil
}

func checkTypeSize(t *types.Type) error {
	if spendParts(t, maxTypeParts) < 0 {
		return cqlerr.Invalid.Errorf("A type cannot have more than %d parts, counting those of the user types in it", maxTypeParts)
	}
	return nil
}

// spendParts takes t's parts from budget, and stops once it is overspent.
func spendParts(t *types.Type, budget int) int {
	budget--
	for _, elem := range t.Elems {
		if budget < 0 {
			break
		}
		budget = spendParts(elem, budget)
	}
	return budget
}

// rewriteType returns t with rewrite applied to each type in it, innermost
// first. It returns t itself if rewrite changes nothing.
func rewriteType(t *types.Type, rewrite func(*types.Type) *types.Type) *types.Type {
	elems := make([]*types.Type, len(t.Elems))
	for i, elem := range t.Elems {
		elems[i] = rewriteType(elem, rewrite)
	}
	if !slices.Equal(elems, t.Elems) {
		changed := *t
		changed.Elems = elems
		t = &changed
	}
	return rewrite(t)
}

// withoutUserTypes returns t with a tuple in place of each user type, which is
// how a dropped column's type is remembered: the user type may go too.
func withoutUserTypes(t *types.Type) *types.Type {
	return rewriteType(t, func(part *types.Type) *types.Type {
		if part.Kind == types.KindUDT && part.Frozen {
			return types.TupleOf(part.Elems...)
		}
		return part
	})
}

// uses reports whether t is the named user type or has it inside.
func uses(t *types.Type, userType string) bool {
	return t.Kind == types.KindUDT && t.Name == userType ||
		slices.ContainsFunc(t.Elems, func(elem *types.Type) bool { return uses(elem, userType) })
}
