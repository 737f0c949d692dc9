package expr

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Needs is what some expressions read of a row, so that one that looks at a few
// keys of a large set or map does not have all of it loaded.
type Needs struct {
	// Whole lists the columns that are read in full.
	Whole []*schema.Column

	parts []part
}

// part is the elements of a multi-cell set or map under one key, or between two.
type part struct {
	column   *schema.Column
	from, to Expr // to is nil for one key
}

// Request asks a cursor, which has been opened on n.Whole, for the rest.
func (n *Needs) Request(env *Env, cursor *rows.Cursor) {
	for _, p := range n.parts {
		if from, to, ok := p.bounds(env); ok {
			cursor.Want(p.column, from, to)
		}
	}
}

// bounds reports false for a bad key, which needs no element. The expression
// refuses it, if it gets a row.
func (p *part) bounds(env *Env) (from, to []byte, ok bool) {
	from, err := p.from.Eval(env)
	if to = from; p.to != nil && err == nil {
		to, err = p.to.Eval(env)
	}
	return from, to, err == nil && (from != nil || p.to != nil)
}

// Eval returns a collection that has at least p's elements.
func (p *part) Eval(env *Env) ([]byte, error) {
	from, to, ok := p.bounds(env)
	switch row := env.Row; {
	case row == nil || !ok:
		return nil, nil
	case row.Cell(p.column) != nil:
		return row.Value(p.column)
	default:
		return row.Pack(p.column, rows.Between(p.column, row.Elements(p.column), from, to))
	}
}

// TakeNeeds returns the needs of what has been compiled since the last call.
func (c *Compiler) TakeNeeds() (needs Needs) {
	needs, c.needs = c.needs, Needs{}
	return needs
}

// Narrow notes that only the element under one key is wanted of a value, which
// changes nothing unless that is a multi-cell set or map.
func (c *Compiler) Narrow(of Typed, key Expr) { c.narrow(of, key, nil) }

// narrow returns an expression for as much of the value as is wanted.
func (c *Compiler) narrow(of Typed, from, to Expr) Expr {
	value, isColumn := of.Expr.(*columnValue)
	if !isColumn || !of.Type.IsMultiCell() || of.Type.Kind == types.KindList {
		return of.Expr
	}
	i := len(c.needs.Whole) - 1
	for c.needs.Whole[i] != value.column {
		i--
	}
	c.needs.Whole = slices.Delete(c.needs.Whole, i, i+1)
	c.needs.parts = append(c.needs.parts, part{value.column, from, to})
	return &part{value.column, from, to}
}
