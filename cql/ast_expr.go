package cql

import "github.com/mayfly-db/mayfly/cql/types"

// Expr is a term or a selector. Its String method gives it back as CQL.
//
// A selector (an item of a select list or of GROUP BY) can be any Expr. A term,
// which is every other Expr unless its field says otherwise, holds no [Field],
// [Element] or [Slice], and no [Column] except as the keys of a [Map].
type Expr interface {
	String() string
	expr()
}

// NoSlot is the Slot of a [Constant] that is part of its statement's shape.
const NoSlot = -1

// Constant is a constant other than null.
type Constant struct {
	types.Literal

	// Slot is the constant's index in [Shape.Constants], or [NoSlot].
	Slot int
}

// Null is the constant null.
type Null struct{}

// Marker is a bind marker: `?`, or `:name`.
type Marker struct {
	Index int // counts from 0 in the order of the text
	Name  string
}

// Column is a name that stands alone.
type Column struct{ Name string }

// Call is a function call. That includes token(), ttl() and writetime().
type Call struct {
	Keyspace, Name string
	Args           []Expr

	// Star marks count(*), which has no Args.
	Star bool
}

// Cast is `CAST(value AS type)`.
type Cast struct {
	Value Expr
	Type  *TypeName
}

// Hint is `(type) value`.
type Hint struct {
	Type  *TypeName
	Value Expr
}

// List is `[a, b]`: a list or a vector.
type List struct{ Elements []Expr }

// Set is `{a, b}`. It is also `{}`, which may stand for an empty map.
type Set struct{ Elements []Expr }

// Map is `{k: v}`: a map, or a value of a user type if its keys are all
// [Column]s. It has at least one entry.
type Map struct{ Keys, Values []Expr }

// FieldNames returns the keys' names if the keys are all bare names. In a term,
// either all keys are or none is.
func (e *Map) FieldNames() ([]string, bool) {
	var names []string
	for _, key := range e.Keys {
		column, ok := key.(*Column)
		if !ok {
			return nil, false
		}
		names = append(names, column.Name)
	}
	return names, true
}

// Tuple is `(a, b)`. With one element it is either a tuple or a pair of
// brackets; only the type that is expected can tell.
type Tuple struct{ Elements []Expr }

// Binary is arithmetic.
type Binary struct {
	Op          byte // one of + - * / %
	Left, Right Expr
}

// Negation is `-value`. The sign of a number is part of its [Constant].
type Negation struct{ Value Expr }

// Field is `value.name`.
type Field struct {
	Of   Expr
	Name string
}

// Element is `value[key]`. Key is a term.
type Element struct{ Of, Key Expr }

// Slice is `value[from..to]`. From and To are terms; one may be nil.
type Slice struct{ Of, From, To Expr }

func (*Constant) expr() {}
func (*Null) expr()     {}
func (*Marker) expr()   {}
func (*Column) expr()   {}
func (*Call) expr()     {}
func (*Cast) expr()     {}
func (*Hint) expr()     {}
func (*List) expr()     {}
func (*Set) expr()      {}
func (*Map) expr()      {}
func (*Tuple) expr()    {}
func (*Binary) expr()   {}
func (*Negation) expr() {}
func (*Field) expr()    {}
func (*Element) expr()  {}
func (*Slice) expr()    {}

// TypeForm tells how a type is written.
type TypeForm uint8

// The ways to write a type.
const (
	// PlainType is an unquoted name with no keyspace: a native type if there
	// is one of that name, else a user type.
	PlainType TypeForm = iota
	// UserType is a name that is quoted or has a keyspace.
	UserType
	// ClassType is a Java class in a string, which Name holds.
	ClassType
	// FrozenType, ListType, SetType and VectorType have one argument, MapType
	// has two, and TupleType one or more.
	FrozenType
	ListType
	SetType
	MapType
	TupleType
	VectorType
)

// TypeName is a type as written.
type TypeName struct {
	Form           TypeForm
	Keyspace, Name string // Name is "list", "frozen" and so on if there are Args
	Args           []*TypeName
	Dimension      int // of a vector; may be zero or negative
}
