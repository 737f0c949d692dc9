package protocol

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

// A type with no option id travels as the name of Cassandra's Java class for
// it, with any arguments in parentheses.
const classPrefix = "org.apache.cassandra.db.marshal."

var classOfKind = map[types.Kind]string{
	types.KindASCII: "AsciiType", types.KindBigInt: "LongType", types.KindBlob: "BytesType",
	types.KindBoolean: "BooleanType", types.KindCounter: "CounterColumnType", types.KindDate: "SimpleDateType",
	types.KindDecimal: "DecimalType", types.KindDouble: "DoubleType", types.KindDuration: "DurationType",
	types.KindFloat: "FloatType", types.KindInet: "InetAddressType", types.KindInt: "Int32Type",
	types.KindSmallInt: "ShortType", types.KindText: "UTF8Type", types.KindTime: "TimeType",
	types.KindTimestamp: "TimestampType", types.KindTimeUUID: "TimeUUIDType", types.KindTinyInt: "ByteType",
	types.KindUUID: "UUIDType", types.KindVarInt: "IntegerType",

	types.KindList: "ListType", types.KindSet: "SetType", types.KindMap: "MapType",
	types.KindTuple: "TupleType", types.KindUDT: "UserType", types.KindVector: "VectorType",
}

var scalarOfKind, scalarOfClass = indexScalars()

func indexScalars() (map[types.Kind]*types.Type, map[string]*types.Type) {
	byKind, byClass := map[types.Kind]*types.Type{}, map[string]*types.Type{}
	for _, t := range types.Scalars() {
		byKind[t.Kind], byClass[classOfKind[t.Kind]] = t, t
	}
	return byKind, byClass
}

func className(t *types.Type) string {
	class := classPrefix + classOfKind[t.Kind]
	if t.IsScalar() {
		return class
	}
	if t.Kind == types.KindVector {
		elem := className(t.Elems[0])
		if t.Elems[0].IsCollection() && t.Elems[0].Frozen {
			elem = classPrefix + "FrozenType(" + elem + ")"
		}
		return class + "(" + elem + " , " + strconv.Itoa(t.Dimension) + ")"
	}
	var args []string
	if t.Kind == types.KindUDT {
		args = []string{t.Keyspace, hex.EncodeToString([]byte(t.Name))}
	}
	for i, elem := range t.Elems {
		arg := className(elem)
		if t.Kind == types.KindUDT {
			arg = hex.EncodeToString([]byte(t.FieldNames[i])) + ":" + arg
		}
		args = append(args, arg)
	}
	return class + "(" + strings.Join(args, ",") + ")"
}

// typeOfClass undoes className. The values of a class that it does not know
// are opaque bytes, which is to say blobs.
func typeOfClass(class string) *types.Type {
	name, args := splitClass(class)
	switch {
	case scalarOfClass[name] != nil:
		return scalarOfClass[name]
	case name == "FrozenType" && len(args) == 1:
		return typeOfClass(args[0]).Freeze()
	case name == "ReversedType" && len(args) == 1:
		return typeOfClass(args[0])
	case name == "ListType" && len(args) == 1:
		return types.ListOf(typeOfClass(args[0]))
	case name == "SetType" && len(args) == 1:
		return types.SetOf(typeOfClass(args[0]))
	case name == "MapType" && len(args) == 2:
		return types.MapOf(typeOfClass(args[0]), typeOfClass(args[1]))
	case name == "VectorType" && len(args) == 2:
		if dimension, err := strconv.ParseInt(args[1], 10, 32); err == nil && dimension > 0 {
			return types.VectorOf(typeOfClass(args[0]), int(dimension))
		}
	case name == "TupleType" && len(args) > 0:
		fields := make([]*types.Type, len(args))
		for i, arg := range args {
			fields[i] = typeOfClass(arg)
		}
		return types.TupleOf(fields...)
	case name == "UserType" && len(args) > 2:
		return userTypeOfClass(args)
	}
	return types.Blob
}

func userTypeOfClass(args []string) *types.Type {
	// The type's own name is spelled like a field with no class.
	var names []string
	var fields []*types.Type
	for _, arg := range args[1:] {
		spelled, class, _ := strings.Cut(arg, ":")
		name, err := hex.DecodeString(spelled)
		if err != nil {
			return types.Blob
		}
		names, fields = append(names, string(name)), append(fields, typeOfClass(class))
	}
	return types.UserType(args[0], names[0], names[1:], fields[1:])
}

// splitClass returns no arguments unless they are balanced and shallow enough.
func splitClass(class string) (name string, args []string) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(class, classPrefix), "(")
	depth, start := 0, 0
	for i := 0; i < len(rest) && depth < maxTypeDepth; i++ {
		switch c := rest[i]; {
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')':
			return name, append(args, strings.TrimSpace(rest[start:i]))
		case c == ',' && depth == 0:
			args, start = append(args, strings.TrimSpace(rest[start:i])), i+1
		}
	}
	return name, nil
}
