package protocol

import "github.com/mayfly-db/mayfly/cql/types"

const (
	// customType is the option that names a type by its Java class.
	customType = 0x0000

	maxTypeDepth = 256
)

// hasOption reports whether version v has an option id for this kind.
func hasOption(kind types.Kind, v Version) bool {
	switch kind {
	case types.KindVector:
		return false
	case types.KindDuration:
		return v >= V5
	case types.KindDate, types.KindTime, types.KindSmallInt, types.KindTinyInt:
		return v >= V4
	}
	return true
}

// appendType appends t's option, which does not say whether t is frozen.
func appendType(dst []byte, t *types.Type, v Version) []byte {
	if !hasOption(t.Kind, v) {
		return appendString(appendShort(dst, customType), className(t))
	}
	dst = appendShort(dst, int(t.Kind))
	if t.Kind == types.KindUDT {
		dst = appendString(appendString(dst, t.Keyspace), t.Name)
	}
	if t.Kind == types.KindUDT || t.Kind == types.KindTuple {
		dst = appendShort(dst, len(t.Elems))
	}
	for i, elem := range t.Elems {
		if t.Kind == types.KindUDT {
			dst = appendString(dst, t.FieldNames[i])
		}
		dst = appendType(dst, elem, v)
	}
	return dst
}

// typeOption never returns nil: what it cannot read is a blob.
func (d *decoder) typeOption(depth int) *types.Type {
	if depth > maxTypeDepth {
		d.fail("Malformed message: a type nests deeper than %d", maxTypeDepth)
	}
	kind := types.Kind(d.short())
	if d.err != nil {
		return types.Blob
	}
	switch kind {
	case customType:
		return typeOfClass(d.string())
	case types.KindList:
		return types.ListOf(d.typeOption(depth + 1))
	case types.KindSet:
		return types.SetOf(d.typeOption(depth + 1))
	case types.KindMap:
		return types.MapOf(d.typeOption(depth+1), d.typeOption(depth+1))
	case types.KindTuple:
		_, fields := d.fields(false, depth)
		return types.TupleOf(fields...)
	case types.KindUDT:
		keyspace, name := d.string(), d.string()
		names, fields := d.fields(true, depth)
		return types.UserType(keyspace, name, names, fields)
	}
	if t := scalarOfKind[kind]; t != nil {
		return t
	}
	d.fail("Unknown option id %d", kind)
	return types.Blob
}

func (d *decoder) fields(named bool, depth int) (names []string, fields []*types.Type) {
	for n := d.short(); n > 0 && d.err == nil; n-- {
		if named {
			names = append(names, d.string())
		}
		fields = append(fields, d.typeOption(depth+1))
	}
	return names, fields
}
