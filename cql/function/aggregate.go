package function

import "github.com/mayfly-db/mayfly/cql/types"

// Aggregate combines one value from each row.
type Aggregate interface {
	// Add takes the next row's value, which may be null. It does not keep v.
	Add(v []byte) error

	// Result returns the aggregate of the values so far.
	Result() ([]byte, error)
}

// CountRows is COUNT(*). It takes no argument, and counts every call of Add.
var CountRows = &Function{Name: "count", Returns: types.BigInt, start: func() Aggregate { return &count{nulls: true} }}

func countOf(name string, t *types.Type) Function {
	return Function{Name: name, Args: []*types.Type{t}, Returns: types.BigInt, start: func() Aggregate { return new(count) }}
}

type count struct {
	nulls bool
	n     int64
}

func (c *count) Add(v []byte) error {
	if v != nil || c.nulls {
		c.n++
	}
	return nil
}

func (c *count) Result() ([]byte, error) { return types.AppendInt64(nil, c.n), nil }

func minOf(name string, t *types.Type) Function { return extremeOf(name, t, -1) }

func maxOf(name string, t *types.Type) Function { return extremeOf(name, t, +1) }

func extremeOf(name string, t *types.Type, sign int) Function {
	return Function{Name: name, Args: []*types.Type{t}, Returns: t, start: func() Aggregate { return &extreme{t: t, sign: sign} }}
}

// extreme keeps the greatest value if sign is +1, and the least if it is -1.
type extreme struct {
	t    *types.Type
	sign int
	best []byte
}

func (e *extreme) Add(v []byte) error {
	if v != nil && (e.best == nil || e.t.Compare(v, e.best) == e.sign) {
		e.best = append([]byte{}, v...)
	}
	return nil
}

func (e *extreme) Result() ([]byte, error) { return e.best, nil }
