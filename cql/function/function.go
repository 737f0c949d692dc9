// Package function holds CQL's native functions and aggregates.
//
// [Resolve] picks a [Function] by name and arguments when a statement is
// prepared. The caller gives each untyped argument the type in [Function.Args],
// and then evaluates with [Function.Call] or [Function.NewAggregate]. Values are
// serialized as in package types. A Function is safe for concurrent use; an
// [Aggregate] is not.
//
// ttl and writetime are not here: they depend on cells, not on values.
package function

import (
	"fmt"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

// Env is all that a function can see beside its arguments.
type Env struct {
	// Now is the store's time, in microseconds since 1970.
	Now int64

	TimeUUIDs *TimeUUIDs

	// MaxBytes is the longest result that the caller takes. A function may give up
	// on a longer one, and return any that is too long.
	MaxBytes int
}

// Function is one overload of a function or an aggregate.
type Function struct {
	Name    string
	Args    []*types.Type
	Returns *types.Type

	// Pure says that a call depends on its arguments alone, so a call on
	// constants can be made once, ahead of time.
	Pure bool

	// Exactly one of call and start is set.
	call  body
	start func() Aggregate

	// seesNull passes missing arguments to call; otherwise they make the result null.
	seesNull bool
}

type body func(env Env, args [][]byte) ([]byte, error)

// Call evaluates a function that is not an aggregate, on valid values of the
// types in f.Args. The result may share memory with an argument.
func (f *Function) Call(env Env, args [][]byte) ([]byte, error) {
	for i, arg := range args {
		if !f.seesNull && isMissing(f.Args[i], arg) {
			return nil, nil
		}
	}
	return f.call(env, args)
}

// isMissing reports whether v is null, or empty in a type where that has no meaning.
func isMissing(t *types.Type, v []byte) bool {
	return v == nil || len(v) == 0 && t != types.Text && t != types.ASCII && t != types.Blob
}

// IsAggregate reports whether f combines the values of many rows.
func (f *Function) IsAggregate() bool { return f.start != nil }

// NewAggregate starts an aggregate over no rows.
func (f *Function) NewAggregate() Aggregate { return f.start() }

// String returns f's signature, as Cassandra's messages give it.
func (f *Function) String() string {
	args := make([]string, len(f.Args))
	for i, arg := range f.Args {
		args[i] = arg.String()
	}
	return fmt.Sprintf("system.%s : (%s) -> %s", f.Name, strings.Join(args, ", "), f.Returns)
}

// unary returns a pure function of one argument.
func unary(name string, from, to *types.Type, call func(v []byte) ([]byte, error)) Function {
	return Function{
		Name: name, Args: []*types.Type{from}, Returns: to, Pure: true,
		call: func(_ Env, args [][]byte) ([]byte, error) { return call(args[0]) },
	}
}
