package types

import (
	"math/big"
	"reflect"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// appendReflected encodes the Go types that AppendGo does not name: pointers,
// containers, structs and named types.
func (t *Type) appendReflected(dst []byte, x reflect.Value) (out []byte, null bool, err error) {
	switch kind := x.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && x.IsNil():
		return dst, true, nil
	case kind == reflect.Pointer:
		return t.AppendGo(dst, x.Elem().Interface())
	case !t.IsScalar():
		out, err = t.appendGoParts(dst, x)
	case x.CanInt():
		out, err = t.appendGoInt(dst, x.Int())
	case x.CanUint() && int64(x.Uint()) >= 0:
		out, err = t.appendGoInt(dst, int64(x.Uint()))
	case x.CanUint():
		out, err = t.appendGoBigInt(dst, new(big.Int).SetUint64(x.Uint()))
	case x.CanFloat():
		out, err = t.appendGoFloat(dst, x.Float())
	case kind == reflect.String && t != Blob:
		out, err = t.appendGoString(dst, x.String())
	case kind == reflect.String, kind == reflect.Slice && isBytes(x.Type()):
		out, err = t.appendGoBytes(dst, x.Convert(naturalTypes[KindBlob]).Bytes())
	case x.Type().ConvertibleTo(naturalTypes[t.Kind]) && kind == naturalTypes[t.Kind].Kind():
		return t.AppendGo(dst, x.Convert(naturalTypes[t.Kind]).Interface())
	default:
		err = errMismatch
	}
	return out, false, err
}

func isBytes(slice reflect.Type) bool { return slice.Elem() == reflect.TypeFor[byte]() }

func (t *Type) appendGoParts(dst []byte, x reflect.Value) ([]byte, error) {
	values, err := t.goParts(x)
	if err != nil {
		return nil, err
	}
	parts := make([][]byte, len(values))
	for i, value := range values {
		if !value.IsValid() {
			continue
		}
		if parts[i], err = t.PartType(i).Encode(value.Interface()); err != nil {
			return nil, err
		}
	}
	packed, err := t.Pack(parts)
	return append(dst, packed...), err
}

// goParts lists the Go values of x's parts. A field that x lacks has the zero Value.
func (t *Type) goParts(x reflect.Value) (values []reflect.Value, err error) {
	switch kind := x.Kind(); {
	case t.fitsSequence(x.Type()):
		for i := range x.Len() {
			values = append(values, x.Index(i))
		}
	case kind == reflect.Map && t.Kind == KindMap:
		for key, value := range x.Seq2() {
			values = append(values, key, value)
		}
	case t.fitsSetMap(x.Type()):
		values = x.MapKeys()
	case t.fitsFieldMap(x.Type()):
		values = make([]reflect.Value, len(t.Elems))
		for name, value := range x.Seq2() {
			field, err := t.Field(name.String())
			if err != nil {
				return nil, err
			}
			values[field] = value
		}
	case kind == reflect.Struct && t.hasFields():
		return t.structFields(x)
	default:
		return nil, errMismatch
	}
	return values, nil
}

func (t *Type) fitsSequence(goType reflect.Type) bool {
	return (goType.Kind() == reflect.Slice || goType.Kind() == reflect.Array) && t.Kind != KindMap && t.Kind != KindUDT
}

func (t *Type) fitsSetMap(goType reflect.Type) bool {
	return t.Kind == KindSet && goType.Kind() == reflect.Map && goType.Elem() == reflect.TypeFor[struct{}]()
}

func (t *Type) fitsFieldMap(goType reflect.Type) bool {
	return t.Kind == KindUDT && goType.Kind() == reflect.Map && goType.Key().Kind() == reflect.String
}

// structFields matches the exported fields of a struct to those of t: a tuple's
// by position, and a user type's by name. Each must match, so that none is lost.
func (t *Type) structFields(x reflect.Value) ([]reflect.Value, error) {
	values := make([]reflect.Value, len(t.Elems))
	position := 0
	for field, value := range x.Fields() {
		if !field.IsExported() || field.Tag.Get("cql") == "-" {
			continue
		}
		if t.Kind == KindUDT {
			var err error
			if position, err = t.Field(t.fieldNameFor(field)); err != nil {
				return nil, err
			}
		} else if position == len(values) {
			return nil, errMismatch
		}
		values[position] = value
		position++
	}
	return values, mismatchUnless(position > 0)
}

// fieldNameFor goes by the cql tag, or else ignores case and underscores.
func (t *Type) fieldNameFor(field reflect.StructField) string {
	if tag := field.Tag.Get("cql"); tag != "" {
		return tag
	}
	for _, name := range t.FieldNames {
		if strings.EqualFold(strings.ReplaceAll(name, "_", ""), strings.ReplaceAll(field.Name, "_", "")) {
			return name
		}
	}
	return field.Name
}

// scanReflected stores v in the Go types that Scan does not name.
func (t *Type) scanReflected(v []byte, dest reflect.Value) error {
	switch kind, natural := dest.Kind(), naturalTypes[t.Kind]; {
	case kind == reflect.Pointer && v == nil:
		dest.SetZero()
		return nil
	case kind == reflect.Pointer:
		dest.Set(reflect.New(dest.Type().Elem()))
		return t.Scan(v, dest.Interface())
	case !t.IsScalar():
		return t.scanParts(v, dest)
	case dest.CanInt(), dest.CanUint(), dest.CanFloat():
		return t.scanNumber(v, dest)
	case kind == reflect.String:
		text, err := t.goString(v)
		dest.SetString(text)
		return err
	case kind == reflect.Slice && isBytes(dest.Type()):
		bytes, err := t.goBytes(v)
		dest.SetBytes(bytes)
		return err
	case kind == natural.Kind() && natural.ConvertibleTo(dest.Type()):
		value := reflect.New(natural)
		err := t.Scan(v, value.Interface())
		dest.Set(value.Elem().Convert(dest.Type()))
		return err
	}
	return errMismatch
}

func (t *Type) scanNumber(v []byte, dest reflect.Value) error {
	switch {
	case dest.CanFloat():
		if f, err := t.goFloat(v); err != nil || !dest.OverflowFloat(f) {
			dest.SetFloat(f)
			return err
		}
	case dest.CanInt():
		if n, err := t.goInt(v); err != nil || !dest.OverflowInt(n) {
			dest.SetInt(n)
			return err
		}
	case !t.IsInteger():
		return errMismatch
	default:
		if n := decodeVarInt(v); n.IsUint64() && !dest.OverflowUint(n.Uint64()) {
			dest.SetUint(n.Uint64())
			return nil
		}
	}
	return t.errOverflow(v, dest.Type())
}

func (t *Type) scanParts(v []byte, dest reflect.Value) error {
	parts, err := t.Unpack(v)
	if err != nil {
		return err
	}
	goType := dest.Type()
	if goType.Kind() == reflect.Map && (t.Kind == KindMap || t.fitsSetMap(goType) || t.fitsFieldMap(goType)) {
		if dest.SetZero(); v == nil {
			return nil
		}
		return t.scanMap(parts, dest)
	}
	if dest.SetZero(); goType.Kind() == reflect.Slice && v != nil {
		dest.Set(reflect.MakeSlice(goType, len(parts), len(parts)))
	}
	targets, err := t.goParts(dest)
	if err != nil || v == nil {
		return err
	}
	if len(targets) != len(parts) && len(v) > 0 {
		return cqlerr.Invalid.Errorf("cannot scan %d elements into a Go %s", len(parts), goType)
	}
	for i, part := range parts {
		if targets[i].IsValid() {
			if err := t.PartType(i).Scan(part, targets[i].Addr().Interface()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Type) scanMap(parts [][]byte, dest reflect.Value) error {
	dest.Set(reflect.MakeMap(dest.Type()))
	for i := 0; i < len(parts); i++ {
		key, value := reflect.New(dest.Type().Key()), reflect.New(dest.Type().Elem())
		if t.Kind == KindUDT {
			key.Elem().SetString(t.FieldNames[i])
		} else if err := t.Elems[0].Scan(parts[i], key.Interface()); err != nil {
			return err
		}
		if !key.Elem().Comparable() {
			return cqlerr.Invalid.Errorf("cannot scan %s into a Go %s: its keys need a comparable Go type, such as a string or a struct", t, dest.Type())
		}
		if t.Kind == KindMap {
			i++
		}
		if t.Kind != KindSet {
			if err := t.PartType(i).Scan(parts[i], value.Interface()); err != nil {
				return err
			}
		}
		dest.SetMapIndex(key.Elem(), value.Elem())
	}
	return nil
}
