package types

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

func wantRefusal(t *testing.T, err error, phrase string) {
	t.Helper()
	if !errors.Is(err, cqlerr.Invalid) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want a refusal with %q", err, phrase)
	}
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		typ        *Type
		text, want string
	}{
		{Timestamp, "2030-01-02", "2030-01-02T00:00:00.000Z"},
		{Timestamp, "2030-01-02 3:04", "2030-01-02T03:04:00.000Z"},
		{Timestamp, "2030-01-02T03:04:05.123456789Z", "2030-01-02T03:04:05.123Z"},
		{Timestamp, "2030-01-02 03:04:05 -0030", "2030-01-02T03:34:05.000Z"},
		{Timestamp, "2030-01-02+01", "2030-01-01T23:00:00.000Z"},
		{Timestamp, "2030-07-02 03:04:05 GMT+02:00", "2030-07-02T01:04:05.000Z"},
		{Timestamp, "2030-07-02 03:04:05 PST", "2030-07-02T10:04:05.000Z"},
		{Timestamp, "2030-07-02 03:04:05 Europe/Paris", "2030-07-02T01:04:05.000Z"},
		{Timestamp, "2030-02-30 24:00", "2030-03-01T00:00:00.000Z"},
		{Timestamp, "-5", "1969-12-31T23:59:59.995Z"},
		{Date, "0", "-5877641-06-23"},
		{Date, "+5881580-07-11", "+5881580-07-11"},
		{Time, "1:2:3.4", "01:02:03.400000000"},
		{Duration, "13MO2w90m1µs", "1y1mo14d1h30m1us"},
		{Duration, "-P3W", "-21d"},
		{Duration, "P1MT1M", "1mo1m"},
		{Duration, "P0001-02-03T04:05:06", "1y2mo3d4h5m6s"},
		{Inet, "::ffff:1.2.3.4", "1.2.3.4"},
		{Decimal, "1.50", "1.50"},
		{Decimal, "0.0000001", "1E-7"},
		{Decimal, "-12e999999998", "-1.2E+999999999"},
		{Float, "1e39", "Infinity"},
		{Double, "1e7", "1.0E7"},
		{VarInt, "-129", "-129"},
	} {
		if v, err := c.typ.Parse(c.text); err != nil || c.typ.Text(v) != c.want {
			t.Errorf("%s %q: got %x, %v; want %s", c.typ, c.text, v, err, c.want)
		}
	}
}

func TestParseRefusals(t *testing.T) {
	for _, c := range []struct {
		typ          *Type
		text, phrase string
	}{
		{Timestamp, "2030-02-32", "Unable to parse a date/time"},
		{Timestamp, "2030-01-02 03:04+1900", "Unable to parse a date/time"},
		{Timestamp, "2030-01-02 03:04 Local", "Unable to parse a date/time"},
		{Timestamp, "+999999999-01-01", "Unable to parse a date/time"},
		{Timestamp, "now", "currentTimestamp()"},
		{Date, "2030-02-30", "Unable to coerce"},
		{Date, "+5881580-07-12", "out of range"},
		{Time, "24:00:00", "Unable to coerce"},
		{Duration, "1m1h", "minutes should be after hours"},
		{Duration, "178956971y", "number of months"},
		{TinyInt, "128", "from -128 to 127"},
		{Decimal, "1e9999999999", "unable to make BigDecimal"},
		{VarInt, strings.Repeat("9", maxNumberDigits+1), "too large"},
		{Double, "1e309", "Unable to make double"},
		{Inet, "localhost", "Unable to make inet address"},
		{Blob, "0x1", "as hex bytes"},
	} {
		_, err := c.typ.Parse(c.text)
		wantRefusal(t, err, c.phrase)
	}
}

func TestTextAndJSONRoundTrip(t *testing.T) {
	for _, typ := range allTypes() {
		r := rand.New(rand.NewPCG(7, 8))
		for range 200 {
			v := nonNil(randomValue(r, typ))
			if typ.IsScalar() {
				if got, err := typ.Parse(typ.Text(v)); err != nil || typ.Compare(got, v) != 0 || typ.Text(got) != typ.Text(v) {
					t.Fatalf("%s: %x prints as %s, which parses as %x, %v", typ, v, typ.Text(v), got, err)
				}
			}
			text := typ.AppendJSON(nil, v)
			if text := typ.CQL(v); strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") {
				continue // JSON has neither
			}
			if got, err := typ.FromJSON(text); err != nil || typ.CQL(got) != typ.CQL(v) {
				t.Fatalf("%s: %x is %s in JSON, which reads as %x, %v", typ, v, text, got, err)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		typ                *Type
		json, display, cql string
	}{
		{Text, `"it's\n\\"`, "it's\n\\\\", "'it''s\n\\'"},
		{Int, `null`, `null`, `null`},
		{Int, `""`, ``, `blob_as_int(0x)`},
		{Blob, `"0x"`, `0x`, `0x`},
		{Boolean, `true`, `True`, `true`},
		{Float, `3.1415927`, `3.14159`, `3.1415927`},
		{Double, `1.0`, `1`, `1.0`},
		{Double, `3.141592653589793`, `3.14159`, `3.141592653589793`},
		{Inet, `"2001:db8:0:a0:0:0:0:100"`, `2001:db8:0:a0::100`, `'2001:db8:0:a0::100'`},
		{Timestamp, `"2030-01-02 03:04:05.678Z"`, `2030-01-02 03:04:05.678000+0000`, `'2030-01-02T03:04:05.678Z'`},
		{ListOf(Date), `["2030-01-01"]`, `[2030-01-01]`, `['2030-01-01']`},
		{MapOf(Int, Text), `{"2": "a", "10": "b"}`, `{2: 'a', 10: 'b'}`, `{2: 'a', 10: 'b'}`},
		{TupleOf(Int, Boolean), `[null, false]`, `(null, False)`, `(null, false)`},
		{address, `{"street": "a", "\"Zip\"": 1}`, `{street: 'a', "Zip": 1}`, `{street: 'a', "Zip": 1}`},
	} {
		v := must(c.typ.FromJSON([]byte(c.json)))
		got := []string{string(c.typ.AppendJSON(nil, v)), c.typ.Display(v), c.typ.CQL(v)}
		if want := []string{c.json, c.display, c.cql}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", c.typ, got, want)
		}
	}
}

func TestJSONRefusals(t *testing.T) {
	for _, c := range []struct {
		typ          *Type
		json, phrase string
	}{
		{Int, `1 2`, "Could not decode JSON"},
		{Int, `1.5`, "Unable to make int"},
		{Text, `1`, "but got a number"},
		{ListOf(Int), `[null]`, "null is not supported inside collections"},
		{VectorOf(Int, 2), `[1]`, "expected 2 elements"},
		{TupleOf(Int, Int), `[1]`, "Expected 2 items"},
		{address, `{"stret": "a"}`, "did you mean street"},
	} {
		_, err := c.typ.FromJSON([]byte(c.json))
		wantRefusal(t, err, c.phrase)
	}
}

func TestCanonicalSortsAndChecksNestedValues(t *testing.T) {
	typ, pairs := ListOf(MapOf(Text, Text)), [][]byte{{'b'}, {'1'}, {'a'}, {'2'}, {'b'}, {'3'}}
	v := typ.appendParts(nil, [][]byte{typ.Elems[0].appendParts(nil, pairs)})
	if got := typ.CQL(must(typ.Canonical(v))); got != `[{'a': '2', 'b': '3'}]` {
		t.Errorf("got %s", got)
	}
	wantRefusal(t, typ.Validate(append(v, 0)), "extraneous bytes")
	wantRefusal(t, typ.Validate([]byte{0x7F, 0xFF, 0xFF, 0xFF}), "Not enough bytes")
	wantRefusal(t, typ.Validate(append(v[:len(v)-1], 0xFF)), "String didn't validate")
}

func TestNames(t *testing.T) {
	if !slices.IsSorted(reservedWords) {
		t.Error("the reserved words are out of order, so a search would miss some")
	}
	for name, want := range map[string]string{"a_1": "a_1", "key": "key", "select": `"select"`, "aBc": `"aBc"`, "1a": `"1a"`, `a"b`: `"a""b"`} {
		if got := QuoteName(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := MapOf(Scalar("varchar"), TupleOf(ListOf(Int), VectorOf(Float, 3))).String(); got != "map<text, frozen<tuple<frozen<list<int>>, vector<float, 3>>>>" {
		t.Errorf("got %s", got)
	}
}
