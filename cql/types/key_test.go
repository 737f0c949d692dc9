package types

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var address = UserType("k", "address", []string{"street", "Zip"}, []*Type{Text, Int}).Freeze()

func allTypes() []*Type {
	return append(Scalars(),
		ListOf(Int).Freeze(), SetOf(Text).Freeze(), MapOf(Text, ListOf(Decimal)).Freeze(), MapOf(address, Blob).Freeze(),
		TupleOf(VarInt, Blob, Boolean), address, VectorOf(Float, 2), VectorOf(SmallInt, 2), VectorOf(Text, 3))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomBytes favours the bytes that encodings treat specially, so that values
// often tie or share a prefix.
func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = []byte{0, 0, 1, 2, 0x7F, 0x80, 0xFF, byte(r.Uint32())}[r.IntN(8)]
	}
	return b
}

// randomValue returns a valid value that is neither null nor, strings aside, empty.
func randomValue(r *rand.Rand, t *Type) []byte {
	switch t.Kind {
	case KindText, KindASCII:
		return bytes.Map(func(c rune) rune { return c % 0x80 }, randomBytes(r, r.IntN(4)))
	case KindBlob:
		return randomBytes(r, r.IntN(4))
	case KindInet:
		return append(randomBytes(r, 3+12*r.IntN(2)), 1)
	case KindVarInt:
		return randomBytes(r, 1+r.IntN(3)+125*(r.IntN(8)/7))
	case KindDecimal:
		return must(t.Parse(big.NewInt(r.Int64N(41)-20).String() + strings.Repeat("0", r.IntN(3)) + "e" + big.NewInt(r.Int64N(21)-10).String()))
	case KindDuration:
		sign := int32(1 - 2*r.IntN(2))
		return Span{sign * r.Int32N(30), sign * r.Int32N(30), int64(sign) * (r.Int64() >> r.IntN(64))}.Append(nil)
	case KindTime:
		return AppendInt64(nil, r.Int64N(int64(day)))
	case KindTimestamp:
		return AppendInt64(nil, r.Int64()>>(1+r.IntN(63))*int64(1-2*r.IntN(2)))
	case KindUUID, KindTimeUUID:
		v := randomBytes(r, 16)
		if r.IntN(2) == 0 {
			clear(v[:8])
		}
		if t == TimeUUID || r.IntN(2) == 0 {
			v[6] = v[6]&0x0F | 0x10
		}
		return v
	}
	if t.IsScalar() {
		return randomBytes(r, t.Width())
	}
	count := t.Dimension
	if t.hasFields() {
		count = 1 + r.IntN(len(t.Elems))
	} else if t.IsCollection() {
		count = r.IntN(3) * len(t.Elems)
	}
	parts := make([][]byte, count)
	for i := range parts {
		if !t.hasFields() || r.IntN(3) > 0 {
			parts[i] = nonNil(randomValue(r, t.PartType(i)))
		}
	}
	return must(t.Pack(parts))
}

// naiveCompare states Cassandra's order directly, with no key encoding.
func naiveCompare(t *Type, a, b []byte) int {
	if len(a) == 0 || len(b) == 0 {
		return cmp.Compare(len(a), len(b))
	}
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt, KindCounter, KindTimestamp, KindVarInt:
		return decodeVarInt(a).Cmp(decodeVarInt(b))
	case KindBoolean:
		return cmp.Compare(min(a[0], 1), min(b[0], 1))
	case KindDecimal:
		x, _ := new(big.Rat).SetString(t.Text(a))
		y, _ := new(big.Rat).SetString(t.Text(b))
		return x.Cmp(y)
	case KindFloat, KindDouble:
		x, y := Float64(a), Float64(b)
		if math.IsNaN(x) || math.IsNaN(y) {
			return cmp.Compare(y, x) // cmp puts NaN first
		}
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(math.Copysign(1, x), math.Copysign(1, y)))
	case KindUUID, KindTimeUUID:
		byTime := 0
		if a[6]>>4 == 1 {
			byTime = cmp.Or(bytes.Compare(a[6:8], b[6:8]), bytes.Compare(a[4:6], b[4:6]), bytes.Compare(a[:4], b[:4]))
		}
		if t == TimeUUID {
			return cmp.Or(byTime, slices.CompareFunc(a[8:], b[8:], func(x, y byte) int { return cmp.Compare(int8(x), int8(y)) }))
		}
		return cmp.Or(cmp.Compare(a[6]>>4, b[6]>>4), byTime, bytes.Compare(a, b))
	}
	if t.IsScalar() {
		return bytes.Compare(a, b)
	}
	i := -1
	return slices.CompareFunc(t.partsOf(a), t.partsOf(b), func(x, y []byte) int {
		switch i++; {
		case x == nil && y != nil:
			return -1
		case x != nil && y == nil:
			return +1
		}
		return naiveCompare(t.PartType(i), x, y)
	})
}

func TestKeyOrder(t *testing.T) {
	for _, typ := range allTypes() {
		r := rand.New(rand.NewPCG(1, 2))
		values := [][]byte{{}}
		for range 60 {
			values = append(values, randomValue(r, typ))
		}
		for _, a := range values {
			for _, b := range values {
				want := naiveCompare(typ, a, b)
				upA, upB := typ.AppendKey(nil, a, false), typ.AppendKey(nil, b, false)
				down := bytes.Compare(typ.AppendKey(nil, a, true), typ.AppendKey(nil, b, true))
				if bytes.Compare(upA, upB) != want || down != -want || typ.Compare(a, b) != want {
					t.Fatalf("%s: %x and %x must compare as %d; their keys are %x and %x", typ, a, b, want, upA, upB)
				}
				if want != 0 && bytes.HasPrefix(upA, upB) {
					t.Fatalf("%s: the key of %x is a prefix of the key of %x", typ, b, a)
				}
			}
		}
	}
}

func TestKeyRoundTrip(t *testing.T) {
	for _, typ := range allTypes() {
		r := rand.New(rand.NewPCG(3, 4))
		for i := range 300 {
			v, descending := randomValue(r, typ), i%2 == 0
			key := typ.AppendKey(nil, v, descending)
			out, rest, err := typ.DecodeKey([]byte("before"), append(slices.Clone(key), "after"...), descending)
			got, kept := bytes.CutPrefix(out, []byte("before"))
			if err != nil || !kept || string(rest) != "after" || key[0] == 0 || key[0] == 0xFF ||
				naiveCompare(typ, got, v) != 0 || !typ.KeyLosesSpelling() && typ.CQL(got) != typ.CQL(v) {
				t.Fatalf("%s: %x has key %x, which decodes as %x, %q, %v", typ, v, key, out, rest, err)
			}
			if _, _, err := typ.DecodeKey(nil, key[:r.IntN(len(key))], descending); err == nil {
				t.Fatalf("%s: a truncation of key %x decodes", typ, key)
			}
		}
	}
}

func TestDamagedBytesNeverPanic(t *testing.T) {
	for _, typ := range allTypes() {
		r := rand.New(rand.NewPCG(5, 6))
		for range 300 {
			key := typ.AppendKey(nil, randomValue(r, typ), false)
			key[r.IntN(len(key))] = randomBytes(r, 1)[0]
			if _, rest, err := typ.DecodeKey(nil, key, false); err == nil && len(rest) >= len(key) {
				t.Fatalf("%s: decoding %x consumed nothing", typ, key)
			}
			v := append(randomValue(r, typ), 0)
			v[r.IntN(len(v))] = randomBytes(r, 1)[0]
			if v, err := typ.Canonical(v[:len(v)-r.IntN(2)]); err == nil {
				_, _, _ = typ.Display(v), typ.AppendJSON(nil, v), typ.Scan(v, new(any))
				must(typ.KeyLength(typ.AppendKey(nil, v, true), true))
			}
		}
	}
}

// These bytes are on users' disks: docs/format/values.md lists the same.
func TestKeyGolden(t *testing.T) {
	for _, c := range []struct {
		typ       *Type
		json, key string
	}{
		{Int, `""`, "03"},
		{Int, `1`, "04 80000001"},
		{BigInt, `-2`, "04 7ffffffffffffffe"},
		{Boolean, `true`, "04 01"},
		{Date, `"1970-01-02"`, "04 80000001"},
		{Double, `-1.5`, "04 4007ffffffffffff"},
		{Float, `"NaN"`, "04 ffc00000"},
		{Text, `"a\u0000b"`, "04 61 0101 62 00"},
		{Inet, `"127.0.0.1"`, "04 7f 0101 0101 0102 00"},
		{TimeUUID, `"5b6962dd-3f90-11e4-916c-0800200c9a66"`, "04 11e43f905b6962dd 11ec8880a08c1ae6"},
		{UUID, `"123e4567-e89b-42d3-a456-426614174000"`, "04 4123e4567e89b2d3 a456426614174000"},
		{VarInt, `256`, "04 82 0100"},
		{VarInt, `-1`, "04 7e ff"},
		{Decimal, `12.50`, "04 03 8102 0d33 00"},
		{Decimal, `-0.1`, "04 01 7eff f4 ff"},
		{MapOf(Text, Boolean), `{"a": true}`, "04 046100 0401 01"},
		{TupleOf(Int, Boolean, Int), `[null, false, null]`, "04 02 0400 01"},
		{VectorOf(TinyInt, 2), `[1, 2]`, "04 0481 0482 01"},
	} {
		got := c.typ.AppendKey(nil, must(c.typ.FromJSON([]byte(c.json))), false)
		if hex.EncodeToString(got) != strings.ReplaceAll(c.key, " ", "") {
			t.Errorf("%s %s: key is %x, want %s", c.typ, c.json, got, c.key)
		}
	}
}

func TestKeyOfExtremeDecimals(t *testing.T) {
	for _, v := range [][]byte{{0x80, 0, 0, 0, 100}, {0x7F, 0xFF, 0xFF, 0xFF, 0x9C}} {
		key := Decimal.AppendKey(nil, v, false)
		got, _, err := Decimal.DecodeKey(nil, key, false)
		if err != nil || !bytes.Equal(Decimal.AppendKey(nil, got, false), key) {
			t.Errorf("%x decodes as %x, %v", v, got, err)
		}
	}
}

func TestKeySurvivesANewField(t *testing.T) {
	grown := UserType("k", "address", []string{"street", "Zip", "city"}, []*Type{Text, Int, Text})
	fields := []byte(`{"street": "a"}`)
	before, after := address.AppendKey(nil, must(address.FromJSON(fields)), false), grown.AppendKey(nil, must(grown.FromJSON(fields)), false)
	if !bytes.Equal(before, after) {
		t.Errorf("key changed from %x to %x", before, after)
	}
}

// The tokens are those that Cassandra 5.0 gives.
func TestToken(t *testing.T) {
	for key, want := range map[string]int64{
		"\x00\x00\x00\x01":                 -4069959284402364209,
		"\x80":                             -5284281814142962636,
		"日本語":                              2587241856907040145,
		"a key of more than sixteen bytes": -1064328932083992618,
		"\xf0\xf1\xf2\xf3\xf4\xf5\xf6\xf7\xf8\xf9\xfa\xfb\xfc\xfd\xfe":         -7737243313669454511,
		"\xf0\xf1\xf2\xf3\xf4\xf5\xf6\xf7\xf8\xf9\xfa\xfb\xfc\xfd\xfe\xff\xf0": -8643975058035977670,
	} {
		if got := Token([]byte(key)); got != want {
			t.Errorf("token of %x is %d, want %d", key, got, want)
		}
	}
}

func TestCompositePartitionKey(t *testing.T) {
	components := [][]byte{[]byte("ab"), {}}
	key := AppendPartitionKey(nil, components)
	if string(key) != "\x00\x02ab\x00\x00\x00\x00" || !slices.EqualFunc(must(SplitPartitionKey(nil, key, 2)), components, bytes.Equal) {
		t.Errorf("key %x is wrong, or does not split back", key)
	}
	for length := range key {
		if _, err := SplitPartitionKey(nil, key[:length], 2); err == nil {
			t.Errorf("%x splits in two", key[:length])
		}
	}
}
