package csvcopy

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/mayfly-db/mayfly/cql/types"
)

// formatter appends rows in a form that cqlsh reads too.
type formatter struct {
	*options
	types   []*types.Type
	special [256]bool // the bytes that a field cannot hold as they are
	text    []byte
}

func newFormatter(o *options, columns []*types.Type) *formatter {
	f := &formatter{options: o, types: columns}
	for _, c := range []byte{o.delimiter, o.quote, o.escape, '\n', '\r'} {
		f.special[c] = true
	}
	return f
}

func (f *formatter) appendRow(dst []byte, row [][]byte) []byte {
	start := len(dst)
	for i, v := range row {
		if i > 0 {
			dst = append(dst, f.delimiter)
		}
		switch t := f.types[i]; {
		case v != nil && isText(t):
			dst = f.appendField(dst, v, true)
		case v == nil || len(v) == 0 && t != types.Blob:
			dst = append(dst, f.null...)
		default:
			if f.text = f.appendValue(f.text[:0], t, v); (f.decimalSep != "." || f.thousandsSep != "") && isNumber(t) {
				f.text = f.separate(string(f.text))
			}
			dst = f.appendField(dst, f.text, false)
		}
	}
	if len(dst) == start { // an empty line is no row
		dst = append(dst, f.quote, f.quote)
	}
	return append(dst, "\r\n"...)
}

func (f *formatter) appendField(dst, text []byte, isText bool) []byte {
	formula := isText && len(text) > 0 && strings.IndexByte(formulaStarts, text[0]) >= 0 && f.escape != f.quote
	plain := !formula && string(text) != f.null && !bytes.HasPrefix(text, []byte(byteOrderMark))
	for i := 0; plain && i < len(text); i++ {
		plain = !f.special[text[i]]
	}
	if plain {
		return append(dst, text...)
	}
	quoted := f.needsQuotes(text) || string(text) == f.null
	if quoted {
		dst = append(dst, f.quote)
	}
	if formula {
		dst = append(dst, f.escape)
	}
	for i, c := range text {
		if (c == f.quote || c == f.escape) && (i > 0 || !formula) {
			dst = append(dst, f.escape)
		}
		dst = append(dst, c)
	}
	if quoted {
		dst = append(dst, f.quote)
	}
	return dst
}

const byteOrderMark = "\ufeff"

func (o *options) needsQuotes(text []byte) bool {
	return bytes.ContainsAny(text, string([]byte{o.delimiter, o.quote, '\n', '\r'})) || bytes.HasPrefix(text, []byte(byteOrderMark))
}

func (o *options) appendValue(dst []byte, t *types.Type, v []byte) []byte {
	switch t.Kind {
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt, types.KindCounter:
		return strconv.AppendInt(dst, types.Int64(v), 10)
	case types.KindBlob:
		return hex.AppendEncode(append(dst, "0x"...), v)
	case types.KindBoolean:
		if v[0] != 0 {
			return append(dst, o.boolStyle[0]...)
		}
		return append(dst, o.boolStyle[1]...)
	case types.KindTimestamp:
		return o.appendTimestamp(dst, t.Instant(v))
	case types.KindFloat, types.KindDouble:
		precision := o.doublePrecision
		if t == types.Float {
			precision = o.floatPrecision
		}
		if n := types.Float64(v); precision != unlimited && !math.IsInf(n, 0) {
			return strconv.AppendFloat(dst, n, 'f', precision, 8*len(v))
		}
	}
	if t.IsScalar() {
		return append(dst, t.Text(v)...)
	}
	return o.appendComposite(dst, t, v)
}

func (o *options) appendTimestamp(dst []byte, instant time.Time) []byte {
	if o.timeFormat != "" {
		return strftime.AppendFormat(dst, o.timeFormat, instant)
	}
	if year := instant.Year(); year < 1 || year > 9999 {
		return appendMarked(dst, instant.UnixMilli())
	}
	// Of all layouts, only RFC 3339 is formatted without being interpreted.
	start, millis := len(dst), instant.Nanosecond()/1e6
	dst = instant.AppendFormat(dst, time.RFC3339)
	dst[start+len(time.DateOnly)], dst[len(dst)-1] = ' ', '.'
	return append(append(dst, '0'+byte(millis/100), '0'+byte(millis/10%10), '0'+byte(millis%10)), "+0000"...)
}

func (o *options) appendComposite(dst []byte, t *types.Type, v []byte) []byte {
	brackets := "{}"
	switch t.Kind {
	case types.KindList, types.KindVector:
		brackets = "[]"
	case types.KindTuple:
		brackets = "()"
	}
	dst = append(dst, brackets[0])
	parts, _ := t.Unpack(v) // a stored value is valid
	first := len(dst)
	for i, part := range parts {
		switch {
		case t.Kind == types.KindUDT && part == nil:
			continue
		case t.Kind == types.KindMap && i%2 == 1:
			dst = append(dst, ": "...)
		case len(dst) > first:
			dst = append(dst, ", "...)
		}
		if t.Kind == types.KindUDT {
			dst = append(append(dst, fieldName(t.FieldNames[i])...), ": "...)
		}
		dst = o.appendPart(dst, t.PartType(i), part)
	}
	return append(dst, brackets[1])
}

// fieldName is bare where it can be, and else a string: cqlsh drops a field
// whose name is in double quotes.
func fieldName(name string) string {
	if strings.ContainsAny(name, ` ,:'"[]{}()`) {
		return types.QuoteString(name)
	}
	return name
}

func (o *options) appendPart(dst []byte, t *types.Type, v []byte) []byte {
	switch {
	case v == nil:
		return append(dst, "null"...)
	case len(v) == 0 && t != types.Blob:
		return append(dst, "''"...)
	case isText(t), t == types.Inet, t == types.Timestamp, t == types.Date, t == types.Time:
		return append(dst, types.QuoteString(string(o.appendValue(nil, t, v)))...)
	}
	return o.appendValue(dst, t, v)
}

// separate applies DECIMALSEP and THOUSANDSSEP.
func (o *options) separate(number string) []byte {
	start := len(number) - len(strings.TrimPrefix(number, "-"))
	end := len(number) - len(strings.TrimLeft(number[start:], "0123456789"))
	number = strings.Replace(number, ".", o.decimalSep, 1)
	var out []byte
	for i := range len(number) {
		if start < i && i < end && (end-i)%3 == 0 {
			out = append(out, o.thousandsSep...)
		}
		out = append(out, number[i])
	}
	return out
}
