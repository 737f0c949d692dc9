package types

import (
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Text returns a scalar as text with no quotes, which [Type.Parse] reads back.
// Any other value is given as [Type.CQL] gives it.
func (t *Type) Text(v []byte) string {
	if len(v) == 0 && t.Kind != KindBlob {
		return ""
	}
	switch t.Kind {
	case KindText, KindASCII:
		return string(v)
	case KindBlob:
		return "0x" + hex.EncodeToString(v)
	case KindBoolean:
		return strconv.FormatBool(v[0] != 0)
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt, KindCounter:
		return strconv.FormatInt(Int64(v), 10)
	case KindVarInt:
		return decodeVarInt(v).String()
	case KindDecimal:
		return decimalText(v)
	case KindFloat, KindDouble:
		return floatText(v)
	case KindUUID, KindTimeUUID:
		return uuid.UUID(v).String()
	case KindInet:
		address, _ := netip.AddrFromSlice(v)
		return address.String()
	case KindTimestamp:
		return formatInstant(t.Instant(v), "2006-01-02T15:04:05.000Z")
	case KindDate:
		return formatInstant(t.Instant(v), time.DateOnly)
	case KindTime:
		return time.Unix(0, Int64(v)).UTC().Format("15:04:05.000000000")
	case KindDuration:
		span, _ := DecodeSpan(v)
		return span.String()
	}
	return t.CQL(v)
}

// CQL returns a term that gives v when it is written into a statement.
func (t *Type) CQL(v []byte) string {
	switch {
	case v == nil:
		return "null"
	case t.Kind == KindText, t.Kind == KindASCII, t.Kind == KindInet,
		t.Kind == KindTimestamp, t.Kind == KindDate, t.Kind == KindTime:
		return QuoteString(t.Text(v))
	case !t.IsScalar():
		return t.formatParts(v, (*Type).CQL)
	case len(v) == 0 && t.Kind != KindBlob:
		return "blob_as_" + t.Name + "(0x)"
	}
	return t.Text(v)
}

// Style holds cqlsh's choices of how to print values.
type Style struct {
	FloatDecimals, DoubleDecimals int
	Timestamp                     func(time.Time) string
}

// DefaultStyle is that of a cqlsh with no settings.
var DefaultStyle = Style{5, 5, func(t time.Time) string { return formatInstant(t, "2006-01-02 15:04:05.000000-0700") }}

// Display returns v in the [DefaultStyle].
func (t *Type) Display(v []byte) string { return DefaultStyle.Display(t, v) }

// Display returns v as cqlsh prints it. It doubles backslashes, and leaves
// control characters for the caller to escape as its output needs.
func (s *Style) Display(t *Type, v []byte) string {
	if v == nil {
		return "null"
	}
	if len(v) == 0 {
		return t.Text(v)
	}
	switch t.Kind {
	case KindText, KindASCII:
		return strings.ReplaceAll(string(v), `\`, `\\`)
	case KindBoolean:
		if v[0] != 0 {
			return "True"
		}
		return "False"
	case KindFloat:
		return floatDisplay(v, s.FloatDecimals)
	case KindDouble:
		return floatDisplay(v, s.DoubleDecimals)
	case KindTimestamp:
		return s.Timestamp(t.Instant(v))
	}
	if t.IsScalar() {
		return t.Text(v)
	}
	return t.formatParts(v, s.displayPart)
}

func (s *Style) displayPart(t *Type, v []byte) string {
	if v != nil && (t == Text || t == ASCII || t == Inet || t == Timestamp) {
		return QuoteString(s.Display(t, v))
	}
	return s.Display(t, v)
}

// formatParts lays a value out in CQL's syntax, with each part as format gives it.
func (t *Type) formatParts(v []byte, format func(*Type, []byte) string) string {
	var items []string
	for i, part := range t.partsOf(v) {
		text := format(t.PartType(i), part)
		switch {
		case t.Kind == KindUDT:
			items = append(items, QuoteName(t.FieldNames[i])+": "+text)
		case t.Kind == KindMap && i%2 == 1:
			items[len(items)-1] += ": " + text
		default:
			items = append(items, text)
		}
	}
	body := strings.Join(items, ", ")
	switch t.Kind {
	case KindList, KindVector:
		return "[" + body + "]"
	case KindTuple:
		return "(" + body + ")"
	}
	return "{" + body + "}"
}
