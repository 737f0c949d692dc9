package function

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Arg describes an argument. One with neither Type nor Literal, such as a bind
// marker or null, fits any type.
type Arg struct {
	Type    *types.Type
	Literal *types.Literal

	// Text is the argument as written, for error messages.
	Text fmt.Stringer
}

// Resolve picks the overload of a function that fits args. Want is the type
// that receives the result, or nil; it only chooses among overloads.
func Resolve(name string, args []Arg, want *types.Type) (*Function, error) {
	if build, ok := generics[name]; ok {
		return resolveGeneric(name, build, args)
	}
	if build, ok := collectionFunctions[name]; ok {
		return resolveOnCollection(name, build, args)
	}
	if name == "from_json" || name == "fromjson" {
		return fromJSON(name, args, want)
	}
	candidates := overloads()[name]
	switch len(candidates) {
	case 0:
		return nil, errUnknown(name)
	case 1:
		return checkArgs(candidates[0], args)
	}
	switch fitting := bestFits(candidates, args, want); len(fitting) {
	case 0:
		return nil, cqlerr.Invalid.Errorf("Invalid call to function %s, none of its type signatures match (known type signatures: %s)",
			name, signatures(candidates))
	case 1:
		return fitting[0], nil
	default:
		return nil, errAmbiguous(name, fitting)
	}
}

// bestFits returns the candidate whose types are exactly those of args, or else
// all that can take them.
func bestFits(candidates []*Function, args []Arg, want *types.Type) (fitting []*Function) {
	for _, f := range candidates {
		if want != nil && !want.AssignableFrom(f.Returns) || !slices.EqualFunc(args, f.Args, Arg.fits) {
			continue
		}
		if slices.EqualFunc(args, f.Args, func(arg Arg, t *types.Type) bool { return arg.ownType() == t }) {
			return []*Function{f}
		}
		fitting = append(fitting, f)
	}
	return fitting
}

func resolveGeneric(name string, build func(string, *types.Type) Function, args []Arg) (*Function, error) {
	if len(args) != 1 {
		return nil, errArity(name, 1, len(args))
	}
	t := args[0].ownType()
	if t == nil && name == "count" {
		t = types.Blob // only its presence matters
	}
	if t == nil {
		return nil, errUntyped(name, args[0])
	}
	f := build(name, t)
	return &f, nil
}

func checkArgs(f *Function, args []Arg) (*Function, error) {
	if len(args) != len(f.Args) {
		return nil, errArity(f.Name, len(f.Args), len(args))
	}
	for i, arg := range args {
		if !arg.fits(f.Args[i]) {
			return nil, cqlerr.Invalid.Errorf("Type error: %s cannot be passed as argument %d of function system.%s of type %s",
				arg.Text, i, f.Name, f.Args[i])
		}
	}
	return f, nil
}

func (a Arg) fits(t *types.Type) bool {
	if a.Type != nil {
		return t.AssignableFrom(a.Type)
	}
	return a.Literal == nil || t.AcceptsLiteral(a.Literal.Kind)
}

// LiteralTypes lists, narrowest first, the types that a constant takes when
// nothing else decides.
var LiteralTypes = []*types.Type{
	types.Int, types.BigInt, types.VarInt, types.Double, types.ASCII, types.Text,
	types.Boolean, types.UUID, types.Blob, types.Duration,
}

// ownType returns the type that a has by itself, or nil.
func (a Arg) ownType() *types.Type {
	if a.Type != nil || a.Literal == nil {
		return a.Type
	}
	for _, t := range LiteralTypes {
		if _, err := t.FromLiteral(*a.Literal, ""); err == nil {
			return t
		}
	}
	return nil
}

func signatures(functions []*Function) string {
	texts := make([]string, len(functions))
	for i, f := range functions {
		texts[i] = f.String()
	}
	return strings.Join(texts, ", ")
}

func errAmbiguous(name string, fitting []*Function) error {
	return cqlerr.Invalid.Errorf("Ambiguous call to function %s (can be matched by following signatures: %s): use type casts to disambiguate",
		name, signatures(fitting))
}

func errUntyped(name string, arg Arg) error {
	return cqlerr.Invalid.Errorf("Cannot infer type of argument %s in call to function system.%s: use type casts to disambiguate",
		arg.Text, name)
}

func errArity(name string, required, provided int) error {
	return cqlerr.Invalid.Errorf("Invalid number of arguments in call to function system.%s: %d required but %d provided", name, required, provided)
}

func errUnknown(name string) error {
	if slices.Contains(unsupported, name) {
		return cqlerr.Invalid.Errorf("The function %s is not supported", name)
	}
	return cqlerr.Invalid.Errorf("Unknown function '%s'%s", name, Suggest(name))
}

var names = sync.OnceValue(func() []string {
	all := slices.Concat(unsupported, []string{"from_json", "fromjson", "token", "ttl", "writetime"})
	all = slices.AppendSeq(slices.AppendSeq(all, maps.Keys(overloads())), maps.Keys(generics))
	return slices.AppendSeq(all, maps.Keys(collectionFunctions))
})

// Exists reports whether Cassandra has a native function of this name.
func Exists(name string) bool { return slices.Contains(names(), name) }

// Suggest returns a hint that names the function nearest to name, if one is near.
func Suggest(name string) string { return cqlerr.Suggest(name, names()) }
