package types

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"
)

// A varint's key is a header that grows with its length, inverted if it is
// negative, and then its fewest two's complement bytes.
const (
	varIntShort = 0x80 // plus the length
	varIntLong  = 0xFF // and then a 32-bit length
)

func appendVarIntKey(dst, v []byte) []byte {
	v = trimVarInt(v)
	start := len(dst)
	if len(v) < varIntLong-varIntShort {
		dst = append(dst, varIntShort+byte(len(v)))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, varIntLong), uint32(len(v)))
	}
	if v[0] >= 0x80 {
		invert(dst[start:])
	}
	return append(dst, v...)
}

func (r *keyReader) varInt(dst []byte) []byte {
	header, sign := r.byte(), byte(0)
	if header < varIntShort {
		sign = 0xFF
	}
	length := int(header ^ sign - varIntShort)
	if header^sign == varIntLong {
		length = 0
		for range 4 {
			length = length<<8 | int(r.byte()^sign)
		}
	}
	return r.bytes(dst, length)
}

// A decimal's key is its sign and then, for ±0.digits × 10^exponent, the
// exponent and the digits, both inverted if it is negative.
const (
	decimalNegative = 0x01
	decimalZero     = 0x02
	decimalPositive = 0x03
)

func appendDecimalKey(dst, v []byte) []byte {
	unscaled, scale := decodeDecimal(v)
	dst = append(dst, byte(decimalZero+unscaled.Sign()))
	if unscaled.Sign() == 0 {
		return dst
	}
	start := len(dst)
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	dst = appendVarIntKey(dst, AppendInt64(nil, int64(len(digits))-scale))
	for digits = strings.TrimRight(digits, "0") + "0"; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, 1+10*(digits[0]-'0')+digits[1]-'0')
	}
	dst = append(dst, stringEnd)
	if negative {
		invert(dst[start:])
	}
	return dst
}

func (r *keyReader) decimal(dst []byte) []byte {
	sign := r.byte()
	if sign == decimalZero {
		return append(AppendInt32(dst, 0), 0)
	}
	mask := r.mask
	if sign == decimalNegative {
		r.mask = ^mask
	} else if sign != decimalPositive {
		r.fail()
	}
	exponent := Int64(r.varInt(nil))
	var pairs []byte
	for pair := r.byte(); pair != stringEnd; pair = r.byte() {
		pairs = append(pairs, '0'+(pair-1)/10, '0'+(pair-1)%10)
	}
	r.mask = mask

	digits := strings.TrimSuffix(string(pairs), "0")
	if zeros := math.MinInt32 - (int64(len(digits)) - exponent); 0 < zeros && zeros < 3*maxNumberLength {
		digits += strings.Repeat("0", int(zeros)) // the scale cannot absorb them all
	}
	unscaled, ok := new(big.Int).SetString(digits, 10)
	if ok {
		if sign == decimalNegative {
			unscaled.Neg(unscaled)
		}
		dst, ok = appendDecimal(dst, unscaled, int64(len(digits))-exponent)
	}
	if !ok {
		r.fail()
	}
	return dst
}
