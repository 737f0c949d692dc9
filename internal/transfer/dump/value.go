package dump

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	"github.com/valyala/fastjson"

	"github.com/mayfly-db/mayfly/cql/types"
)

// appendValue appends v in a form that gives back the same bytes. SELECT JSON's
// would not: it has no NaN, and takes empty values for nulls.
func appendValue(dst []byte, t *types.Type, v []byte) []byte {
	switch {
	case v == nil:
		return append(dst, "null"...)
	case t == types.Text || t == types.ASCII:
		return appendString(dst, v)
	case t == types.Blob:
		return append(hex.AppendEncode(append(dst, `"0x`...), v), '"')
	case len(v) == 0:
		return appendRaw(dst, v)
	case !t.IsScalar():
		return appendParts(dst, t, v)
	case isInteger(t):
		return appendInteger(dst, types.Int64(v))
	case t == types.UUID || t == types.TimeUUID:
		return append(append(append(dst, '"'), t.Text(v)...), '"')
	}
	text := t.Text(v)
	if parsed, err := t.Parse(text); err != nil || !bytes.Equal(parsed, v) {
		return appendRaw(dst, v)
	}
	if t == types.Boolean || (t == types.Float || t == types.Double) && math.Abs(types.Float64(v)) <= math.MaxFloat64 {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), text...), '"')
}

func isInteger(t *types.Type) bool { return t == types.Timestamp || t.IsInteger() && t != types.VarInt }

// appendInteger quotes what a tool that reads numbers as doubles would round.
func appendInteger(dst []byte, n int64) []byte {
	if n > -1<<53 && n < 1<<53 {
		return strconv.AppendInt(dst, n, 10)
	}
	return append(strconv.AppendInt(append(dst, '"'), n, 10), '"')
}

func appendString(dst, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' {
			return types.AppendJSONString(dst, string(text))
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

func appendRaw(dst, v []byte) []byte {
	return append(hex.AppendEncode(append(dst, `{"hex":"`...), v), `"}`...)
}

func appendParts(dst []byte, t *types.Type, v []byte) []byte {
	parts, err := t.Unpack(v)
	if err != nil {
		return appendRaw(dst, v)
	}
	dst = append(dst, '[')
	for i, part := range parts {
		dst = appendValue(appendComma(dst), t.PartType(i), part)
	}
	return append(dst, ']')
}

// appendComma separates the next item of an array or an object from any before.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}

// valueReader serializes JSON values. What it returns lasts until reset.
type valueReader struct{ arena []byte }

func (r *valueReader) reset() { r.arena = r.arena[:0] }

// keep takes note of what has been appended to the arena, and returns that part.
func (r *valueReader) keep(grown []byte) []byte {
	start := len(r.arena)
	r.arena = grown
	return grown[start:len(grown):len(grown)]
}

func (r *valueReader) value(t *types.Type, node *fastjson.Value) ([]byte, error) {
	switch kind := node.Type(); {
	case kind == fastjson.TypeObject && node.Exists("hex"):
		return r.hex(node.Get("hex"), "")
	case kind == fastjson.TypeArray && !t.IsScalar():
		return r.parts(t, node.GetArray())
	case kind == fastjson.TypeString && (t == types.Text || t == types.ASCII):
		return r.keep(append(r.arena, node.GetStringBytes()...)), nil
	case t == types.Blob:
		return r.hex(node, "0x")
	case isInteger(t):
		n, err := integer(node)
		if bits := 64 - 8*t.Width(); err == nil && n<<bits>>bits == n {
			return r.keep(types.AppendInt64(r.arena, n))[bits/8:], nil
		}
	case kind == fastjson.TypeString && t.IsScalar():
		return t.Parse(string(node.GetStringBytes()))
	case kind == fastjson.TypeNumber && t.AcceptsLiteral(types.FloatLiteral),
		t == types.Boolean && (kind == fastjson.TypeTrue || kind == fastjson.TypeFalse):
		return t.Parse(node.String())
	}
	return nil, fmt.Errorf("%.40s is not a value of type %s", node, t)
}

func (r *valueReader) hex(node *fastjson.Value, prefix string) ([]byte, error) {
	digits, prefixed := bytes.CutPrefix(node.GetStringBytes(), []byte(prefix))
	grown, err := hex.AppendDecode(r.arena, digits)
	if err != nil || !prefixed || node.Type() != fastjson.TypeString {
		return nil, fmt.Errorf("%.40s is not bytes in hexadecimal", node)
	}
	return r.keep(grown), nil
}

func (r *valueReader) parts(t *types.Type, nodes []*fastjson.Value) (_ []byte, err error) {
	parts := make([][]byte, len(nodes))
	for i, node := range nodes {
		if node.Type() == fastjson.TypeNull {
			continue
		}
		if parts[i], err = r.value(t.PartType(i), node); err != nil {
			return nil, err
		}
	}
	return t.Pack(parts)
}

func integer(node *fastjson.Value) (int64, error) {
	if node.Type() == fastjson.TypeString {
		return strconv.ParseInt(string(node.GetStringBytes()), 10, 64)
	}
	return node.Int64()
}
