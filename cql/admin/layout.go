package admin

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// columnTypes gives the CQL type of each Go type that a field may have. A field
// of any other type is tagged `as:"json"`, and travels as text.
var columnTypes = map[reflect.Type]*types.Type{
	reflect.TypeFor[bool]():      types.Boolean,
	reflect.TypeFor[int64]():     types.BigInt,
	reflect.TypeFor[float64]():   types.Double,
	reflect.TypeFor[string]():    types.Text,
	reflect.TypeFor[[]byte]():    types.Blob,
	reflect.TypeFor[[]string]():  types.ListOf(types.Text).Freeze(),
	reflect.TypeFor[[]int64]():   types.ListOf(types.BigInt).Freeze(),
	reflect.TypeFor[time.Time](): types.Timestamp,
}

// Field is one column of a row, with its value.
type Field struct {
	Column string

	// Value is nil for the zero time, which stands for null.
	Value any

	// Tag is the struct field's. Besides `cql`, it may give the `label` under
	// which a report shows the value, and its `unit`.
	Tag reflect.StructTag
}

// Fields returns the columns of row, a struct of this package, in order.
func Fields(row any) []Field {
	var fields []Field
	for _, field := range columnFields(reflect.TypeOf(row)) {
		value := reflect.ValueOf(row).FieldByIndex(field.Index).Interface()
		if t, ok := value.(time.Time); ok && t.IsZero() {
			value = nil
		}
		fields = append(fields, Field{Column: field.Tag.Get("cql"), Value: value, Tag: field.Tag})
	}
	return fields
}

// columnFields returns the fields of t that are columns, those of embedded
// structs included.
func columnFields(t reflect.Type) []reflect.StructField {
	fields, found := fieldsByType.Load(t)
	if !found {
		fields = slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Anonymous })
		fieldsByType.Store(t, fields)
	}
	return fields.([]reflect.StructField)
}

// fieldsByType spares each row a walk of its type.
var fieldsByType sync.Map

// columnsOf describes the struct T as columns of a table or procedure.
func columnsOf[T any](owner string) []session.Column {
	var columns []session.Column
	for _, field := range columnFields(reflect.TypeFor[T]()) {
		column := session.Column{Keyspace: KeyspaceName, Table: owner, Name: field.Tag.Get("cql"), Type: columnTypes[field.Type]}
		if isJSON(field.Tag) {
			column.Type = types.Text
		}
		if column.Name == "" || column.Type == nil {
			panic(fmt.Sprintf("admin: field %s of %s needs a cql tag and a type in columnTypes", field.Name, owner))
		}
		columns = append(columns, column)
	}
	return columns
}

func isJSON(tag reflect.StructTag) bool { return tag.Get("as") == "json" }

func record(row any) schema.Record {
	named := schema.Record{}
	for _, field := range Fields(row) {
		named[field.Column] = field.Value
	}
	return named
}

// encode serializes row, whose type columns describes.
func encode(row any, columns []session.Column) ([][]byte, error) {
	values := make([][]byte, len(columns))
	for i, field := range Fields(row) {
		serialize := columns[i].Type.Encode
		if isJSON(field.Tag) {
			serialize = json.Marshal
		}
		var err error
		if values[i], err = serialize(field.Value); err != nil {
			return nil, fmt.Errorf("encode %s: %w", field.Column, err)
		}
	}
	return values, nil
}

// decode matches columns to fields by name. A field stays zero if its column
// is null or missing, so a client and a store may differ in version.
func decode[T any](values [][]byte, columns []session.Column) (T, error) {
	var row T
	for _, field := range columnFields(reflect.TypeFor[T]()) {
		i := indexOf(columns, field.Tag.Get("cql"))
		if i < 0 || values[i] == nil {
			continue
		}
		target := reflect.ValueOf(&row).Elem().FieldByIndex(field.Index).Addr().Interface()
		scan := columns[i].Type.Scan
		if isJSON(field.Tag) {
			scan = json.Unmarshal
		}
		if err := scan(values[i], target); err != nil {
			return row, fmt.Errorf("decode %s: %w", columns[i].Name, err)
		}
	}
	return row, nil
}

func indexOf(columns []session.Column, name string) int {
	return slices.IndexFunc(columns, func(c session.Column) bool { return c.Name == name })
}
