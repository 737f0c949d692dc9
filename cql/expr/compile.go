package expr

import (
	"cmp"
	"fmt"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/ddl"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Receiver is the place that a term's value goes to. Its name appears in
// errors, and is the name of a bind marker that has none of its own.
type Receiver struct {
	Name string
	Type *types.Type
}

// To returns the receiver that is a column.
func To(column *schema.Column) Receiver { return Receiver{column.Name, column.Type} }

// Part returns the receiver of a collection's i-th type argument, under a name
// such as key(m).
func (r Receiver) Part(role string, i int) Receiver {
	return Receiver{role + "(" + r.briefName() + ")", r.Type.Elems[i]}
}

// briefName cuts a name that the name of each part of a value would repeat.
func (r Receiver) briefName() string { return fmt.Sprintf("%.1000s", r.Name) }

// Value returns the receiver of a collection's elements, or a map's values.
func (r Receiver) Value() Receiver { return r.Part("value", len(r.Type.Elems)-1) }

// Key returns the receiver of what picks one element out of a collection.
func (r Receiver) Key() Receiver {
	switch r.Type.Kind {
	case types.KindList:
		return Receiver{"idx(" + r.Name + ")", types.Int}
	case types.KindSet:
		return r.Value()
	}
	return r.Part("key", 0)
}

// Typed is an expression and its type.
type Typed struct {
	Expr
	Type *types.Type
}

// Compiler compiles the expressions of one statement.
type Compiler struct {
	Inputs
	Catalog *schema.Catalog

	// Table is the table that [Compiler.From] last chose.
	Table *schema.Table

	// Reads lists the columns that the expressions compiled so far read.
	Reads []*schema.Column

	// Aggregates lists their calls of aggregate functions.
	Aggregates []Aggregate

	// UsedKeyspace says that a table was named without its keyspace.
	UsedKeyspace bool

	keyspace  string
	useSlots  bool
	selecting bool // the expression is a selector

	needs       Needs
	markersSeen int
	steps       int                // see maxSteps
	idleCasts   map[*cql.Cast]bool // to the type that their value has already
}

// NewCompiler returns a compiler for a statement with so many bind markers.
// With useSlots, the constants that have a slot become inputs, so that the
// result serves every statement of the same shape.
func NewCompiler(catalog *schema.Catalog, keyspace string, markers int, useSlots bool) *Compiler {
	inputs := Inputs{Markers: make([]session.Column, markers)}
	return &Compiler{Inputs: inputs, Catalog: catalog, keyspace: keyspace, useSlots: useSlots}
}

// From chooses the table that the next expressions are about.
func (c *Compiler) From(name cql.Name) (err error) {
	c.Reads, c.UsedKeyspace = nil, c.UsedKeyspace || name.Keyspace == ""
	c.Table, err = c.Catalog.Table(cmp.Or(name.Keyspace, c.keyspace), name.Name)
	return err
}

// Describe returns the description of a value that concerns a table, or none.
func Describe(table *schema.Table, name string, t *types.Type) session.Column {
	if table == nil {
		return session.Column{Name: name, Type: t}
	}
	return session.Column{Keyspace: table.Keyspace, Table: table.Name, Name: name, Type: t}
}

// maxSteps bounds the work of compiling a statement, which can exceed its length:
// a literal whose type is found late is compiled again, at each level of nesting,
// and one of a user type has a term for every field.
const maxSteps = 4 * cql.MaxTokens

func (c *Compiler) step() error {
	if c.steps++; c.steps > maxSteps {
		return invalid("Finding the statement's types takes more than the limit of %d steps: split it, or add type hints", maxSteps)
	}
	return nil
}

// Term compiles an expression whose value goes to a receiver. An absent
// expression gives nil.
func (c *Compiler) Term(e cql.Expr, to Receiver) (Expr, error) {
	if err := c.step(); err != nil {
		return nil, err
	}
	switch e := e.(type) {
	case nil:
		return nil, nil
	case *cql.Null:
		return &constant{}, nil
	case *cql.Constant:
		value, err := to.fromLiteral(e.Literal)
		if c.useSlots && e.Slot != cql.NoSlot {
			return c.add(to, e.Slot), err
		}
		return &constant{value}, err
	case *cql.Marker:
		c.markersSeen++
		c.Markers[e.Index] = Describe(c.Table, cmp.Or(e.Name, to.Name), to.Type)
		return &input{index: e.Index, name: to.Name}, nil
	case *cql.List:
		return c.list(e, to)
	case *cql.Set:
		return c.set(e, to)
	case *cql.Map:
		return c.mapOrUserType(e, to)
	case *cql.Tuple:
		return c.tuple(e, to)
	}
	typed, err := c.typed(e, to.Type)
	if err != nil {
		return nil, err
	}
	c.nameHinted(e, to.Name)
	return typed.Expr, checkAssignable(e, typed.Type, to)
}

// nameHinted gives the marker in `(type) ?` the name of its receiver.
func (c *Compiler) nameHinted(e cql.Expr, name string) {
	if hint, ok := e.(*cql.Hint); ok {
		if marker, ok := hint.Value.(*cql.Marker); ok {
			c.Markers[marker.Index].Name = cmp.Or(marker.Name, name)
		}
	}
}

// Terms compiles expressions that all go to one receiver.
func (c *Compiler) Terms(list []cql.Expr, to Receiver) ([]Expr, error) {
	return c.each(list, func(int) Receiver { return to })
}

func (c *Compiler) each(list []cql.Expr, to func(i int) Receiver) (_ []Expr, err error) {
	compiled := make([]Expr, len(list))
	for i, e := range list {
		if compiled[i], err = c.Term(e, to(i)); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

func checkAssignable(e cql.Expr, from *types.Type, to Receiver) error {
	if to.Type.AssignableFrom(from) {
		return nil
	}
	switch e := e.(type) {
	case *cql.Hint:
		return invalid("Cannot assign value %s to %s of type %s", e, to.Name, to.Type)
	case *cql.Call:
		return invalid("Type error: cannot assign result of function system.%s (type %s) to %s (type %s)",
			e.Name, from, to.Name, to.Type)
	}
	return invalid("Type error: cannot assign result of %s (type %s) to %s (type %s)", e, from, to.Name, to.Type)
}

// Selector compiles an expression that has no receiver, and so must have a
// type of its own.
func (c *Compiler) Selector(e cql.Expr) (Typed, error) {
	defer func(was bool) { c.selecting = was }(c.selecting)
	c.selecting = true
	typed, err := c.typed(e, nil)
	if err == nil && typed.Type == nil {
		err = invalid("Cannot infer type for term %s in selection clause (try using a cast to force a type)", e)
	}
	return typed, err
}

// typed compiles e if it has a type of its own, and else returns the zero
// Typed. The type wanted, which may be nil, only chooses among overloads.
func (c *Compiler) typed(e cql.Expr, want *types.Type) (Typed, error) {
	if err := c.step(); err != nil {
		return Typed{}, err
	}
	switch e := e.(type) {
	case *cql.Column:
		column, err := c.Table.Column(e.Name)
		if err != nil {
			return Typed{}, err
		}
		return c.Column(column), nil
	case *cql.Hint:
		return c.hint(e)
	case *cql.Call:
		return c.call(e, want)
	case *cql.Cast:
		return c.cast(e)
	case *cql.Binary:
		return c.operation(e.Op, want, e.Left, e.Right)
	case *cql.Negation:
		return c.operation('-', want, e.Value)
	case *cql.Field:
		return c.field(e)
	case *cql.Element:
		return c.element(e)
	case *cql.Slice:
		return c.slice(e)
	case *cql.Map:
		return Typed{}, nil
	case *cql.Tuple:
		if len(e.Elements) == 1 {
			return c.typed(e.Elements[0], want)
		}
	}
	return c.inferred(e, c.alike)
}

func (c *Compiler) resolveType(name *cql.TypeName) (*types.Type, error) {
	if c.Table == nil {
		return ddl.ResolveType(c.Catalog, c.keyspace, name)
	}
	return ddl.ResolveType(c.Catalog, c.Table.Keyspace, name)
}

func (c *Compiler) hint(e *cql.Hint) (Typed, error) {
	t, err := c.resolveType(e.Type)
	if err != nil {
		return Typed{}, err
	}
	if literal, ok := e.Value.(*cql.Constant); ok && !t.AcceptsLiteral(literal.Kind) {
		if c.selecting {
			return Typed{}, invalid("Cannot assign value %s to %[1]s of type %s", e, t)
		}
		return Typed{}, invalid("Cannot cast value %s to type %s", e.Value, t)
	}
	value, err := c.Term(e.Value, Receiver{"(" + t.String() + ")" + cql.Brief(e.Value), t})
	return Typed{value, t}, err
}
