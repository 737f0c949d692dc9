package expr

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Inputs describes the values that each execution of a statement brings. In
// [Env.Values] the bind markers come first, then the extras.
type Inputs struct {
	Markers []session.Column
	extras  []extra
}

// extra is a constant that a statement's shape left out, or else a variable.
type extra struct {
	Receiver
	slot int // negative for a variable
}

// Bind checks a request's values, and puts them in env. The constants are
// those of the statement's shape, if it was compiled with slots.
func (in *Inputs) Bind(env *Env, req *session.Request, constants []types.Literal) (err error) {
	if err := in.checkCount(req); err != nil {
		return err
	}
	named := positionsOf(req.Names)
	for _, value := range req.Values {
		env.grown -= len(value.Bytes)
	}
	for i := range in.Markers {
		marker, at := &in.Markers[i], i
		if found := false; req.Names != nil {
			if at, found = named[marker.Name]; !found {
				return invalid("Invalid amount of bind variables: no value is named %s", marker.Name)
			}
		}
		value := req.Values[at]
		if value.Bytes != nil && !value.Unset && (!value.Duration || !marker.Seconds) {
			if value.Bytes, err = marker.Type.Canonical(value.Bytes); err != nil {
				return err
			}
		}
		// A name can repeat a value, and the fields that one leaves out are filled in.
		if env.grown += len(value.Bytes); env.grown > env.MaxBytes {
			return env.TooLarge()
		}
		env.Values = append(env.Values, value)
	}
	for i := range in.extras {
		var value session.Value
		if e := &in.extras[i]; e.slot >= 0 {
			if value.Bytes, err = e.fromLiteral(constants[e.slot]); err != nil {
				return err
			}
		}
		env.Values = append(env.Values, value)
	}
	return nil
}

// positionsOf gives the first place of each name.
func positionsOf(names []string) map[string]int {
	if names == nil {
		return nil
	}
	positions := make(map[string]int, len(names))
	for i, name := range slices.Backward(names) {
		positions[name] = i
	}
	return positions
}

func (in *Inputs) checkCount(req *session.Request) error {
	switch markers, values := len(in.Markers), len(req.Values); {
	case req.Names != nil && len(req.Names) != values:
		return invalid("Invalid amount of bind variables: %d values have %d names", values, len(req.Names))
	case req.Names != nil || markers == values:
		return nil
	case req.Prepared != nil:
		return invalid("there were %d markers(?) in CQL but %d bound variables", markers, values)
	default:
		return invalid("Invalid amount of bind variables: %d were given for %d markers", values, markers)
	}
}

// MarkerIndex returns the index of the bind marker that e is, if it is one.
func (in *Inputs) MarkerIndex(e Expr) (int, bool) {
	if marker, ok := e.(*input); ok && marker.index < len(in.Markers) {
		return marker.index, true
	}
	return 0, false
}

func (in *Inputs) add(to Receiver, slot int) *input {
	in.extras = append(in.extras, extra{to, slot})
	return &input{index: in.Len() - 1, name: to.Name}
}

// Variable is an input that the statement itself sets before it is read.
type Variable struct{ *input }

// NewVariable adds a variable.
func (in *Inputs) NewVariable(to Receiver) Variable { return Variable{in.add(to, -1)} }

// Expr returns the expression that reads v.
func (v Variable) Expr() Expr { return v.input }

// Set gives v its value for one execution.
func (v Variable) Set(env *Env, value session.Value) { env.Values[v.index] = value }

// Len returns the number of inputs, bind markers included.
func (in *Inputs) Len() int { return len(in.Markers) + len(in.extras) }
