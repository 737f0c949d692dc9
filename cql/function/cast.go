package function

import (
	"bytes"
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Cast returns the function that CAST applies to arg. As in any call, a type
// with none of its own borrows that of a type which can take its values.
func Cast(arg Arg, to *types.Type) (*Function, error) {
	var candidates []*Function
	for _, from := range types.Scalars() {
		if f := castBetween(from, to); f != nil && from != to {
			candidates = append(candidates, f)
		}
	}
	if candidates == nil {
		return nil, cqlerr.Invalid.Errorf("%s cannot be cast to %s", arg.Text, to)
	}
	name := "system.cast_as_" + to.String()
	switch fitting := bestFits(candidates, []Arg{arg}, nil); len(fitting) {
	case 0:
		return nil, cqlerr.Invalid.Errorf("Invalid call to function %s, none of its type signatures match: %s is of type %s",
			name, arg.Text, arg.Type)
	case 1:
		return fitting[0], nil
	default:
		return nil, errAmbiguous(name, fitting)
	}
}

// castBetween returns nil if the types have no cast.
func castBetween(from, to *types.Type) *Function {
	name := "cast_as_" + to.Name
	isTime := from == types.TimeUUID || from == types.Timestamp || from == types.Date
	var f Function
	switch {
	case slices.Contains(numberTypes, from) && slices.Contains(numberTypes, to) && to != types.Counter:
		f = numeric(name, from, to, func(v []byte) ([]byte, error) { return convert(v, from, to) })
	case isTime && to == types.Timestamp:
		f = conversion(name, from, to, asMillis)
	case isTime && to == types.Date:
		f = conversion(name, from, to, asDate)
	case (to == types.Text || to == types.ASCII) && from == types.Inet:
		// As in JSON, an IPv6 address keeps its runs of zeros.
		f = unary(name, from, to, func(v []byte) ([]byte, error) { return bytes.Trim(from.AppendJSON(nil, v), `"`), nil })
	case (to == types.Text || to == types.ASCII) && from.IsScalar() &&
		from != types.Text && from != types.Blob && from != types.Duration:
		f = unary(name, from, to, func(v []byte) ([]byte, error) { return []byte(from.Text(v)), nil })
	default:
		return nil
	}
	return &f
}

// numeric is unary for a call that arithmetic can make fail.
func numeric(name string, from, to *types.Type, call func(v []byte) ([]byte, error)) Function {
	what := "execution of 'system." + name + "'"
	return unary(name, from, to, func(v []byte) ([]byte, error) {
		result, err := call(v)
		return result, failed(what, err)
	})
}

func fromJSON(name string, args []Arg, want *types.Type) (*Function, error) {
	if want == nil {
		return nil, cqlerr.Invalid.Errorf("%s() cannot be used in the selection clause of a SELECT statement", name)
	}
	f := unary(name, types.Text, want, want.FromJSON)
	return checkArgs(&f, args)
}
