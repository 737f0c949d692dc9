package cql

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestParse answers each line of a `parse` block with its tree or its error.
func TestParse(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.Lines(d.Input) {
				fmt.Fprintln(&out, outcome(strings.TrimSpace(line)))
			}
			return out.String()
		})
	})
}

func outcome(text string) string {
	parsed, err := Parse(text)
	if err != nil {
		return fmt.Sprintf("%v: %v", errors.Unwrap(err), err)
	}
	return dump(reflect.ValueOf(parsed.Statement))
}

// dump prints a tree without its zero fields. Leaves and types are CQL.
func dump(v reflect.Value) string {
	switch node := v.Interface().(type) {
	case *Marker:
		return fmt.Sprintf("%s#%d", node, node.Index)
	case *Binary:
		return fmt.Sprintf("(%s %c %s)", dump(reflect.ValueOf(node.Left)), node.Op, dump(reflect.ValueOf(node.Right)))
	case *Constant, *Column, *Null, *TypeName, Name:
		return fmt.Sprint(node)
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !value.IsZero() {
				parts = append(parts, field.Name+":"+dump(value))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}
