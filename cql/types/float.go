package types

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// javaNaN is the NaN that Java writes, so that a NaN key has Cassandra's token.
const javaNaN = 0x7FF8 << 48

// AppendFloat appends f as t, which is float or double.
func (t *Type) AppendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		f = math.Float64frombits(javaNaN)
	}
	if t.Kind == KindFloat {
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(f)))
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(f))
}

// Float64 decodes a float or a double that is not empty.
func Float64(v []byte) float64 {
	if len(v) == 4 {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v)))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(v))
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// floatText writes the shortest text that reads back as v, in Java's layout.
func floatText(v []byte) string {
	f := Float64(v)
	if !isFinite(f) {
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(strconv.FormatFloat(f, 'g', -1, 64))
	}
	format := byte('E')
	if size := math.Abs(f); size == 0 || 1e-3 <= size && size < 1e7 {
		format = 'f'
	}
	text, exponent, scientific := strings.Cut(strconv.FormatFloat(f, format, -1, 8*len(v)), "E")
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	if scientific {
		text += "E" + strconv.Itoa(number(exponent))
	}
	return text
}

// floatDisplay rounds as cqlsh does, to so many decimals.
func floatDisplay(v []byte, precision int) string {
	f := Float64(v)
	if !isFinite(f) {
		return floatText(v)
	}
	if exponent := math.Trunc(math.Log10(math.Abs(f))); -4 <= exponent && exponent < float64(precision) {
		precision += int(exponent) + 1
	}
	return strconv.FormatFloat(f, 'g', precision, 64)
}
