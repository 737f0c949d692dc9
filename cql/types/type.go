// Package types defines CQL's value types and all that depends on a value's
// type: validation, literals, order, key encoding, text, JSON and Go values.
//
// A value is a []byte in the native protocol's serialization. Nil is null, and
// a non-nil slice of length 0 is an empty value, which Cassandra allows for
// most types. A [Type] is immutable once built, and safe for concurrent use.
//
// Bytes from a client must pass [Type.Validate] first: the methods that return
// no error assume a valid value.
package types

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Kind is a family of types, numbered as the native protocol's option ids.
type Kind uint16

// The kinds. The protocol has no id for vectors: they travel as its custom type.
const (
	KindVector    Kind = 0x00
	KindASCII     Kind = 0x01
	KindBigInt    Kind = 0x02
	KindBlob      Kind = 0x03
	KindBoolean   Kind = 0x04
	KindCounter   Kind = 0x05
	KindDecimal   Kind = 0x06
	KindDouble    Kind = 0x07
	KindFloat     Kind = 0x08
	KindInt       Kind = 0x09
	KindTimestamp Kind = 0x0B
	KindUUID      Kind = 0x0C
	KindText      Kind = 0x0D
	KindVarInt    Kind = 0x0E
	KindTimeUUID  Kind = 0x0F
	KindInet      Kind = 0x10
	KindDate      Kind = 0x11
	KindTime      Kind = 0x12
	KindSmallInt  Kind = 0x13
	KindTinyInt   Kind = 0x14
	KindDuration  Kind = 0x15
	KindList      Kind = 0x20
	KindMap       Kind = 0x21
	KindSet       Kind = 0x22
	KindUDT       Kind = 0x30
	KindTuple     Kind = 0x31
)

// Type is a CQL type. Each scalar has one instance, so scalars compare with ==.
type Type struct {
	Kind Kind

	// Elems holds the element type of a list, set or vector, the key and value
	// types of a map, or the field types of a tuple or user type.
	Elems []*Type

	// Frozen says that a collection or user type is stored as one cell.
	Frozen bool

	// Name names a scalar or a user type. Keyspace and FieldNames belong to a
	// user type.
	Name       string
	Keyspace   string
	FieldNames []string

	// Dimension is the length of a vector.
	Dimension int
}

// The scalar types.
var (
	ASCII     = &Type{Kind: KindASCII, Name: "ascii"}
	BigInt    = &Type{Kind: KindBigInt, Name: "bigint"}
	Blob      = &Type{Kind: KindBlob, Name: "blob"}
	Boolean   = &Type{Kind: KindBoolean, Name: "boolean"}
	Counter   = &Type{Kind: KindCounter, Name: "counter"}
	Date      = &Type{Kind: KindDate, Name: "date"}
	Decimal   = &Type{Kind: KindDecimal, Name: "decimal"}
	Double    = &Type{Kind: KindDouble, Name: "double"}
	Duration  = &Type{Kind: KindDuration, Name: "duration"}
	Float     = &Type{Kind: KindFloat, Name: "float"}
	Inet      = &Type{Kind: KindInet, Name: "inet"}
	Int       = &Type{Kind: KindInt, Name: "int"}
	SmallInt  = &Type{Kind: KindSmallInt, Name: "smallint"}
	Text      = &Type{Kind: KindText, Name: "text"}
	Time      = &Type{Kind: KindTime, Name: "time"}
	Timestamp = &Type{Kind: KindTimestamp, Name: "timestamp"}
	TimeUUID  = &Type{Kind: KindTimeUUID, Name: "timeuuid"}
	TinyInt   = &Type{Kind: KindTinyInt, Name: "tinyint"}
	UUID      = &Type{Kind: KindUUID, Name: "uuid"}
	VarInt    = &Type{Kind: KindVarInt, Name: "varint"}
)

var scalarsByName = func() map[string]*Type {
	byName := map[string]*Type{"varchar": Text}
	for _, t := range Scalars() {
		byName[t.Name] = t
	}
	return byName
}()

// Scalars returns every scalar type.
func Scalars() []*Type {
	return []*Type{
		ASCII, BigInt, Blob, Boolean, Counter, Date, Decimal, Double, Duration, Float,
		Inet, Int, SmallInt, Text, Time, Timestamp, TimeUUID, TinyInt, UUID, VarInt,
	}
}

// Scalar returns the scalar type with this lower-case name, or nil.
func Scalar(name string) *Type { return scalarsByName[name] }

// ScalarNames returns the names that [Scalar] knows, sorted.
func ScalarNames() []string { return slices.Sorted(maps.Keys(scalarsByName)) }

// ListOf returns list<elem>.
func ListOf(elem *Type) *Type { return &Type{Kind: KindList, Elems: []*Type{elem}} }

// SetOf returns set<elem>.
func SetOf(elem *Type) *Type { return &Type{Kind: KindSet, Elems: []*Type{elem}} }

// MapOf returns map<key, value>.
func MapOf(key, value *Type) *Type { return &Type{Kind: KindMap, Elems: []*Type{key, value}} }

// TupleOf returns tuple<fields...>, which is always frozen.
func TupleOf(fields ...*Type) *Type { return (&Type{Kind: KindTuple, Elems: fields}).Freeze() }

// VectorOf returns vector<elem, dimension>.
func VectorOf(elem *Type, dimension int) *Type {
	return &Type{Kind: KindVector, Elems: []*Type{elem.Freeze()}, Dimension: dimension}
}

// UserType returns a user-defined type that is not frozen.
func UserType(keyspace, name string, fieldNames []string, fields []*Type) *Type {
	return &Type{Kind: KindUDT, Keyspace: keyspace, Name: name, FieldNames: fieldNames, Elems: fields}
}

// Freeze returns frozen<t>, in which all nested types are frozen too.
func (t *Type) Freeze() *Type {
	if t.Frozen || t.IsScalar() || t.Kind == KindVector {
		return t
	}
	frozen := *t
	frozen.Frozen = true
	frozen.Elems = make([]*Type, len(t.Elems))
	for i, elem := range t.Elems {
		frozen.Elems[i] = elem.Freeze()
	}
	return &frozen
}

// IsScalar reports whether values of t have no parts.
func (t *Type) IsScalar() bool { return t.Kind != KindVector && t.Kind < KindList }

// IsCollection reports whether t is a list, set or map.
func (t *Type) IsCollection() bool {
	return t.Kind == KindList || t.Kind == KindSet || t.Kind == KindMap
}

// IsMultiCell reports whether each element or field of a column of type t is a
// cell of its own.
func (t *Type) IsMultiCell() bool { return !t.Frozen && (t.IsCollection() || t.Kind == KindUDT) }

// Contains reports whether t, or any type nested in it, is of this kind.
func (t *Type) Contains(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Elems, func(elem *Type) bool { return elem.Contains(kind) })
}

// Equal reports whether t and other are the same type.
func (t *Type) Equal(other *Type) bool {
	return t == other || t.Kind == other.Kind && t.Frozen == other.Frozen &&
		t.Name == other.Name && t.Keyspace == other.Keyspace && t.Dimension == other.Dimension &&
		slices.Equal(t.FieldNames, other.FieldNames) && slices.EqualFunc(t.Elems, other.Elems, (*Type).Equal)
}

// String returns t in CQL's syntax.
func (t *Type) String() string {
	var name string
	switch t.Kind {
	case KindList:
		name = "list<" + t.elemNames() + ">"
	case KindSet:
		name = "set<" + t.elemNames() + ">"
	case KindMap:
		name = "map<" + t.elemNames() + ">"
	case KindTuple:
		name = "tuple<" + t.elemNames() + ">"
	case KindVector:
		name = "vector<" + t.elemNames() + ", " + strconv.Itoa(t.Dimension) + ">"
	case KindUDT:
		name = QuoteName(t.Name)
	default:
		name = t.Name
	}
	if t.Frozen {
		return "frozen<" + name + ">"
	}
	return name
}

func (t *Type) elemNames() string {
	names := make([]string, len(t.Elems))
	for i, elem := range t.Elems {
		names[i] = elem.String()
	}
	return strings.Join(names, ", ")
}

// DurationHolders names the columns of a type that has durations in it, for a
// refusal.
func (t *Type) DurationHolders() string {
	switch {
	case t.IsCollection():
		return "collections containing durations"
	case t.Kind == KindTuple:
		return "tuples containing durations"
	case t.Kind == KindUDT:
		return "UDTs containing durations"
	}
	return "duration columns"
}
