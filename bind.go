package mayfly

import (
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Duration is a value of CQL's type duration: months, days and nanoseconds.
type Duration = types.Span

// Unset is an argument that leaves its column as it is. Nil, by contrast,
// deletes the cell and writes a tombstone.
var Unset any = unset{}

type unset struct{}

// NamedArg is an argument for the bind markers of one name.
type NamedArg struct {
	Name  string
	Value any
}

// Named returns an argument for the marker :name, or for a ? that stands for the
// column of that name. A call names all of its arguments or none.
func Named(name string, value any) NamedArg { return NamedArg{name, value} }

// bind makes c.request a run of a prepared statement with these arguments.
func (c *call) bind(prepared *session.Prepared, args []any) (err error) {
	c.request.Prepared = prepared
	markers := prepared.Parameters
	if slices.ContainsFunc(args, isNamed) {
		if args, err = inMarkerOrder(markers, args); err != nil {
			return err
		}
	}
	if len(args) != len(markers) {
		return cqlerr.Invalid.Errorf("Invalid amount of bind variables: the statement has %d markers but %d arguments", len(markers), len(args))
	}
	c.arguments, c.request.Values = c.arguments[:0], c.request.Values[:0]
	for i, arg := range args {
		value, err := c.encode(&markers[i], arg)
		if err != nil {
			return cqlerr.Invalid.Errorf("argument for %s: %v", markers[i].Name, err)
		}
		c.request.Values = append(c.request.Values, value)
	}
	return nil
}

func (c *call) encode(marker *session.Column, arg any) (session.Value, error) {
	switch x := arg.(type) {
	case unset:
		return session.Value{Unset: true}, nil
	case time.Duration:
		if marker.Seconds {
			value, err := c.keep(types.Span{Nanos: int64(x)}.Append(c.arguments), false, nil)
			value.Duration = true
			return value, err
		}
		if marker.Name == "[ttl]" && marker.Type == types.Int {
			if x%time.Second != 0 {
				return session.Value{}, cqlerr.Invalid.Errorf("a TTL is a whole number of seconds, not %v", x)
			}
			return c.keep(marker.Type.AppendGo(c.arguments, int64(x/time.Second)))
		}
	case time.Time:
		if marker.Name == "[timestamp]" && marker.Type == types.BigInt {
			return c.keep(types.AppendInt64(c.arguments, x.UnixMicro()), false, nil)
		}
	}
	return c.keep(marker.Type.AppendGo(c.arguments, arg))
}

// keep returns the value that was appended to c.arguments to make extended.
func (c *call) keep(extended []byte, null bool, err error) (session.Value, error) {
	if null || err != nil {
		return session.Value{}, err
	}
	value := slices.Clip(extended[len(c.arguments):])
	c.arguments = extended
	return session.Value{Bytes: value}, nil
}

func isNamed(arg any) bool {
	_, named := arg.(NamedArg)
	return named
}

// inMarkerOrder returns the value of the named argument for each marker.
func inMarkerOrder(markers []session.Column, args []any) ([]any, error) {
	names := make([]string, len(markers))
	for i, marker := range markers {
		names[i] = marker.Name
	}
	byName := make(map[string]any, len(args))
	for _, arg := range args {
		named, ok := arg.(NamedArg)
		if !ok {
			return nil, cqlerr.Invalid.Errorf("named and positional arguments cannot be mixed")
		}
		if !slices.Contains(names, named.Name) {
			return nil, cqlerr.Invalid.Errorf("no bind marker is named %s%s", named.Name, cqlerr.Suggest(named.Name, names))
		}
		if _, twice := byName[named.Name]; twice {
			return nil, cqlerr.Invalid.Errorf("two arguments are named %s", named.Name)
		}
		byName[named.Name] = named.Value
	}
	values := make([]any, len(markers))
	for i, name := range names {
		var ok bool
		if values[i], ok = byName[name]; !ok {
			return nil, cqlerr.Invalid.Errorf("Invalid amount of bind variables: no argument is named %s", name)
		}
	}
	return values, nil
}
