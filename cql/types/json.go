package types

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// AppendJSON appends v as SELECT JSON gives it.
func (t *Type) AppendJSON(dst, v []byte) []byte { return t.AppendJSONWithin(dst, v, math.MaxInt) }

// AppendJSONWithin is AppendJSON, but gives up once the result is longer than
// limit. JSON can be vastly larger than its value: it repeats the names of fields,
// and escapes a map's key again for each map that it is a key of.
func (t *Type) AppendJSONWithin(dst, v []byte, limit int) []byte {
	switch {
	case v == nil, len(v) > 0 && (t == Float || t == Double) && !isFinite(Float64(v)):
		return append(dst, "null"...)
	case !t.IsScalar():
		return t.appendJSONParts(dst, v, limit)
	case len(v) == 0:
	case t.isBareInJSON():
		return append(dst, t.Text(v)...)
	case t == Timestamp:
		return AppendJSONString(dst, strings.Replace(t.Text(v), "T", " ", 1))
	case t == Inet:
		return AppendJSONString(dst, javaAddress(v))
	case t == Text || t == ASCII:
		return appendJSONText(dst, v, limit)
	}
	return AppendJSONString(dst, t.Text(v))
}

func (t *Type) isBareInJSON() bool {
	return t.AcceptsLiteral(FloatLiteral) || t.IsInteger() || t == Boolean
}

var paddedGroup = regexp.MustCompile(`\b0{1,3}`)

// javaAddress writes all eight groups of an IPv6 address.
func javaAddress(v []byte) string {
	address, _ := netip.AddrFromSlice(v)
	if address = address.Unmap(); address.Is4() {
		return address.String()
	}
	return paddedGroup.ReplaceAllString(address.StringExpanded(), "")
}

func (t *Type) appendJSONParts(dst, v []byte, limit int) []byte {
	brackets := "[]"
	if t.Kind == KindMap || t.Kind == KindUDT {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, part := range t.partsOf(v) {
		if len(dst) > limit {
			break
		}
		if t.Kind == KindMap && i%2 == 1 {
			dst = t.Elems[1].AppendJSONWithin(append(dst, ": "...), part, limit)
			continue
		}
		if i > 0 {
			dst = append(dst, ", "...)
		}
		switch t.Kind {
		case KindMap:
			start := len(dst)
			if dst = t.Elems[0].AppendJSONWithin(dst, part, limit); len(dst) <= limit && dst[start] != '"' {
				dst = appendJSONText(dst[:start], slices.Clone(dst[start:]), limit) // a key must be a string
			}
		case KindUDT:
			dst = append(AppendJSONString(dst, JSONName(t.FieldNames[i])), ": "...)
			fallthrough
		default:
			dst = t.PartType(i).AppendJSONWithin(dst, part, limit)
		}
	}
	return append(dst, brackets[1])
}

// appendJSONText escapes a long text piece by piece, as that can make it six times
// as long, and stops once dst is past limit.
func appendJSONText(dst, text []byte, limit int) []byte {
	const pieceSize = 64 << 10
	for first := true; first || len(text) > 0 && len(dst) <= limit; first = false {
		end, start := min(pieceSize, len(text)), len(dst)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		if dst, text = AppendJSONString(dst, string(text[:end])), text[end:]; !first {
			dst = slices.Delete(dst, start-1, start+1) // the quotes between two pieces
		}
	}
	return dst
}

// AppendJSONString appends text as a JSON string.
func AppendJSONString(dst []byte, text string) []byte {
	buffer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // neither a string nor a buffer can fail
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// JSONName returns the JSON key for a column or field: a name that is not all
// lower case keeps its double quotes.
func JSONName(name string) string {
	if isPlainName(name) {
		return name
	}
	return `"` + name + `"`
}

// NameFromJSON returns the column or field that a JSON key names.
func NameFromJSON(key string) string {
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		return key[1 : len(key)-1]
	}
	return strings.ToLower(key)
}

// FromJSON serializes a JSON value as INSERT JSON takes it: any type may also
// be given as a string that holds its text.
func (t *Type) FromJSON(text []byte) ([]byte, error) { return t.fromJSON(text, new(partCount)) }

func (t *Type) fromJSON(text []byte, count *partCount) ([]byte, error) {
	if err := CheckJSONSize(text); err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		return nil, cqlerr.Invalid.Errorf("Could not decode JSON string '%s'", excerpt(string(text)))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var node any
	if err := decoder.Decode(&node); err != nil {
		return nil, cqlerr.Invalid.Errorf("Could not decode JSON string: %v", err)
	}
	return t.fromJSONNode(node, count)
}

func (t *Type) fromJSONNode(node any, count *partCount) ([]byte, error) {
	found := "an object"
	switch node := node.(type) {
	case nil:
		return nil, nil
	case string:
		if t.IsScalar() {
			return t.Parse(node)
		}
		return t.fromJSON([]byte(node), count)
	case bool:
		if found = "a boolean"; t == Boolean {
			return appendBool(nil, node), nil
		}
	case json.Number:
		if found = "a number"; t != Boolean && t.isBareInJSON() || t == Timestamp {
			return t.Parse(node.String())
		}
	case []any:
		if found = "an array"; !t.IsScalar() && t.Kind != KindMap && t.Kind != KindUDT {
			if t.Kind == KindTuple && len(node) != len(t.Elems) {
				return nil, cqlerr.Invalid.Errorf("Expected %d items for %s, but got %d", len(t.Elems), t, len(node))
			}
			return t.packJSON(node, count)
		}
	case map[string]any:
		if t.Kind == KindMap || t.Kind == KindUDT {
			return t.fromJSONObject(node, count)
		}
	}
	return nil, cqlerr.Invalid.Errorf("Expected a value of type %s, but got %s", t, found)
}

func (t *Type) fromJSONObject(object map[string]any, count *partCount) ([]byte, error) {
	nodes := make([]any, len(t.FieldNames))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if t.Kind == KindMap {
			nodes = append(nodes, key, object[key])
			continue
		}
		field, err := t.Field(NameFromJSON(key))
		if err != nil {
			return nil, err
		}
		nodes[field] = object[key]
	}
	return t.packJSON(nodes, count)
}

func (t *Type) packJSON(nodes []any, count *partCount) (_ []byte, err error) {
	if err := count.add(len(nodes)); err != nil {
		return nil, err
	}
	parts := make([][]byte, len(nodes))
	for i, node := range nodes {
		if parts[i], err = t.PartType(i).fromJSONNode(node, count); err != nil {
			return nil, err
		}
	}
	return t.Pack(parts)
}
