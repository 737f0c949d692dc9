package types

import (
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"reflect"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
)

func TestGoRoundTrip(t *testing.T) {
	type (
		name    string
		flag    bool
		raw     []byte
		instant time.Time
		place   struct {
			Road string `cql:"street"`
			ZIP  *int
			Note string `cql:"-"`
		}
	)
	for _, c := range []struct {
		typ   *Type
		value any
		cql   string
	}{
		{Text, name("a"), `'a'`},
		{Text, "", `''`},
		{Text, []byte("a"), `'a'`},
		{Text, (*string)(nil), `null`},
		{Text, new("a"), `'a'`},
		{Blob, raw{1}, `0x01`},
		{Blob, []byte(nil), `null`},
		{Boolean, flag(true), `true`},
		{TinyInt, uint8(127), `127`},
		{Int, -5, `-5`},
		{VarInt, uint64(math.MaxUint64), `18446744073709551615`},
		{BigInt, big.NewInt(7), `7`},
		{Decimal, *apd.New(-150, -2), `-1.50`},
		{Decimal, "1.50", `1.50`},
		{Float, float32(1.5), `1.5`},
		{Timestamp, instant(time.UnixMilli(1).UTC()), `'1970-01-01T00:00:00.001Z'`},
		{Duration, -36 * time.Hour, `-36h`},
		{Inet, net.IP{10, 0, 0, 1}, `'10.0.0.1'`},
		{UUID, [16]byte{15: 1}, `00000000-0000-0000-0000-000000000001`},
		{ListOf(Int), []int{2, 1}, `[2, 1]`},
		{ListOf(Int), []int(nil), `null`},
		{SetOf(Text), map[name]struct{}{"b": {}, "a": {}}, `{'a', 'b'}`},
		{MapOf(Blob, ListOf(Int)), map[string][]int8{"a": {1}}, `{0x61: [1]}`},
		{VectorOf(Float, 2), [2]float32{1, 2}, `[1.0, 2.0]`},
		{TupleOf(Int, Text), struct{ A, B any }{int32(1), nil}, `(1, null)`},
		{address, place{Road: "a", ZIP: new(1)}, `{street: 'a', "Zip": 1}`},
	} {
		v, err := c.typ.Encode(c.value)
		if err != nil || c.typ.CQL(v) != c.cql {
			t.Errorf("%#v as %s: got %s, %v; want %s", c.value, c.typ, c.typ.CQL(v), err, c.cql)
		}
		back := reflect.New(reflect.TypeOf(c.value))
		if err := c.typ.Scan(v, back.Interface()); err != nil || !reflect.DeepEqual(back.Elem().Interface(), c.value) {
			t.Errorf("%s into %T: got %#v, %v", c.cql, c.value, back.Elem(), err)
		}
	}
}

func TestNaturalGoValuesRoundTrip(t *testing.T) {
	for _, typ := range allTypes() {
		r := rand.New(rand.NewPCG(9, 10))
		for range 100 {
			var natural any
			v := nonNil(randomValue(r, typ))
			if err := typ.Scan(v, &natural); typ.Kind == KindMap && !typ.Elems[0].IsScalar() && err != nil {
				wantRefusal(t, err, "comparable")
			} else if got := must(typ.Encode(natural)); err != nil || typ.CQL(got) != typ.CQL(v) {
				t.Fatalf("%s: %x scans as %#v, %v, which encodes as %x", typ, v, natural, err, got)
			}
		}
	}
}

func TestGoEncodeRefusals(t *testing.T) {
	for _, c := range []struct {
		typ    *Type
		value  any
		phrase string
	}{
		{TinyInt, 128, "128 is out of range for tinyint"},
		{BigInt, uint64(math.MaxUint64), "out of range"},
		{Float, 1e300, "out of range"},
		{Decimal, &apd.Decimal{Form: apd.NaN}, "out of range"},
		{Int, 1.5, "cannot use a Go float64 as int"},
		{Int, "", "Unable to make int"},
		{BigInt, time.Second, "cannot use a Go time.Duration as bigint"},
		{Time, 25 * time.Hour, "since midnight"},
		{Text, "\xff", "String didn't validate"},
		{TimeUUID, uuid.Nil, "Invalid version"},
		{Duration, Span{Months: 1, Days: -1}, "same sign"},
		{ListOf(Int), []any{nil}, "null is not supported"},
		{ListOf(Int), time.Time{}, "cannot use"},
		{address, struct{ Stret string }{}, "did you mean street"},
	} {
		_, err := c.typ.Encode(c.value)
		wantRefusal(t, err, c.phrase)
	}
}

func TestGoScanRefusals(t *testing.T) {
	for _, c := range []struct {
		typ    *Type
		json   string
		dest   any
		phrase string
	}{
		{Int, `1`, 1, "must be a pointer"},
		{Int, `1`, (*int)(nil), "must be a pointer"},
		{Int, `128`, new(int8), "does not fit"},
		{Int, `-1`, new(uint), "does not fit"},
		{VarInt, `9223372036854775808`, new(int64), "does not fit"},
		{Double, `1e300`, new(float32), "does not fit"},
		{Duration, `"1mo"`, new(time.Duration), "does not fit"},
		{Duration, `"106751d2562047h"`, new(time.Duration), "does not fit"},
		{Text, `null`, new(int), "cannot scan text into a Go int"},
		{ListOf(Int), `[1]`, new([2]int), "cannot scan 1 elements"},
		{ListOf(Int), `[1]`, new(map[int]int), "cannot scan list<int>"},
	} {
		wantRefusal(t, c.typ.Scan(must(c.typ.FromJSON([]byte(c.json))), c.dest), c.phrase)
	}
}

func TestCommonCasesDoNotAllocate(t *testing.T) {
	buffer, key := make([]byte, 0, 64), make([]byte, 0, 64)
	for typ, c := range map[*Type]struct{ value, dest any }{
		Int: {1000, new(int)}, Double: {1.5, new(float64)}, Text: {"a", new(string)},
		Timestamp: {time.Unix(1, 0), new(time.Time)}, UUID: {uuid.Max, new(uuid.UUID)},
	} {
		allocations := testing.AllocsPerRun(10, func() {
			v, _, err := typ.AppendGo(buffer, c.value)
			if err != nil || typ.Scan(v, c.dest) != nil || typ.Compare(v, v) != 0 || must(typ.KeyLength(typ.AppendKey(key, v, true), true)) == 0 {
				t.Fatalf("%s does not round-trip", typ)
			}
		})
		if allocations > 0 {
			t.Errorf("%s takes %v allocations", typ, allocations)
		}
	}
}
