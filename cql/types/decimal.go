package types

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// A decimal is a 32-bit scale and a varint: its value is unscaled × 10^-scale.
// No code here expands the power, so 1e999999999 costs as little as 1.

func decodeDecimal(v []byte) (unscaled *big.Int, scale int64) {
	return decodeVarInt(v[4:]), Int64(v[:4])
}

func appendDecimal(dst []byte, unscaled *big.Int, scale int64) (_ []byte, ok bool) {
	return appendVarInt(AppendInt32(dst, int32(scale)), unscaled), scale == int64(int32(scale))
}

// appendParsedDecimal keeps the scale as written, so 1.00 stays 1.00. Its
// exponent has 32 bits, more than apd's parser takes.
func appendParsedDecimal(dst []byte, text string) (_ []byte, ok bool) {
	mantissa, exponentText, hasExponent := strings.Cut(strings.ToLower(text), "e")
	exponent, err := strconv.ParseInt(exponentText, 10, 32)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || hasExponent && err != nil || strings.ContainsAny(fraction, "+-") {
		return nil, false
	}
	return appendDecimal(dst, unscaled, int64(len(fraction))-exponent)
}

func appendAPD(dst []byte, d *apd.Decimal) (_ []byte, ok bool) {
	unscaled := d.Coeff.MathBigInt()
	if d.Negative {
		unscaled.Neg(unscaled)
	}
	dst, ok = appendDecimal(dst, unscaled, -int64(d.Exponent))
	return dst, ok && d.Form == apd.Finite
}

func decodeAPD(v []byte) (_ *apd.Decimal, ok bool) {
	unscaled, scale := decodeDecimal(v)
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(unscaled), int32(-scale)), -scale == int64(int32(-scale))
}

// decimalText writes v as Java and Python both do: plainly if its scale is not
// negative and it has at most six leading zeros, else with an exponent.
func decimalText(v []byte) string {
	unscaled, scale := decodeDecimal(v)
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	point := int64(len(digits)) - scale
	var text string
	switch {
	case scale == 0:
		text = digits
	case scale > 0 && point > 0:
		text = digits[:point] + "." + digits[point:]
	case scale > 0 && point > -6:
		text = "0." + strings.Repeat("0", int(-point)) + digits
	default:
		text = strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "E"
		if point > 0 {
			text += "+"
		}
		text += strconv.FormatInt(point-1, 10)
	}
	if negative {
		return "-" + text
	}
	return text
}
