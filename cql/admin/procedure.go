package admin

import (
	"context"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Procedure is what `CALL name(parameter = term, …)` runs. Every parameter is
// optional.
type Procedure struct {
	Name       string
	Parameters []session.Column
	Columns    []session.Column

	call func(context.Context, Env, [][]byte) ([][][]byte, error)
}

// Lookup returns the named procedure, or the error that calling it gets.
func Lookup(name string) (*Procedure, error) {
	var names []string
	for _, p := range procedures {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return nil, cqlerr.Invalid.Errorf("Unknown procedure %s%s; the procedures are %s",
		name, cqlerr.Suggest(name, names), strings.Join(names, ", "))
}

// Parameter returns the index of the named parameter.
func (p *Procedure) Parameter(name string) (int, error) {
	if i := indexOf(p.Parameters, name); i >= 0 {
		return i, nil
	}
	names := p.parameterNames()
	return 0, cqlerr.Invalid.Errorf("Unknown parameter %s%s; %s takes %s",
		name, cqlerr.Suggest(name, names), p.Name, strings.Join(names, ", "))
}

func (p *Procedure) parameterNames() []string {
	names := make([]string, len(p.Parameters))
	for i, parameter := range p.Parameters {
		names[i] = parameter.Name
	}
	return names
}

// Call runs the procedure and appends its rows to res. args has a value for
// each parameter, nil for those not given.
func (p *Procedure) Call(ctx context.Context, env Env, args [][]byte, res *session.Result) error {
	env.announce = func(changes []session.SchemaChange) { res.Events = changes }
	rows, err := p.call(ctx, env, args)
	if err != nil {
		return err
	}
	res.Columns = p.Columns
	for _, row := range rows {
		for _, value := range row {
			res.Append(value)
		}
	}
	return nil
}

// Action is a procedure whose arguments are A and whose rows are R.
type Action[A, R any] struct{ Procedure }

func newAction[A, R any](name string, run func(context.Context, Env, A) ([]R, error)) *Action[A, R] {
	p := Procedure{Name: name, Parameters: columnsOf[A](name), Columns: columnsOf[R](name)}
	p.call = func(ctx context.Context, env Env, values [][]byte) ([][][]byte, error) {
		args, err := decode[A](values, p.Parameters)
		if err != nil {
			return nil, err
		}
		rows, err := run(ctx, env, args)
		if err != nil {
			return nil, err
		}
		return collect(rows, func(row R) ([][]byte, error) { return encode(row, p.Columns) })
	}
	return &Action[A, R]{p}
}

// Run calls the procedure through s, with args as bound values.
func (a *Action[A, R]) Run(ctx context.Context, s session.Session, args A) ([]R, error) {
	values, err := encode(args, a.Parameters)
	if err != nil {
		return nil, err
	}
	var req session.Request
	markers := a.parameterNames()
	for i, value := range values {
		markers[i] += " = ?"
		req.Values = append(req.Values, session.Value{Bytes: value})
	}
	req.CQL = "CALL " + a.Name + "(" + strings.Join(markers, ", ") + ")"
	return query[R](ctx, s, req)
}

// collect applies f to each item in turn, until it fails.
func collect[T, R any](items []T, f func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	for i, item := range items {
		var err error
		if results[i], err = f(item); err != nil {
			return nil, err
		}
	}
	return results, nil
}
