package types

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

// FuzzValue reads its input as a bound value, as text, as JSON and as a key.
func FuzzValue(f *testing.F) {
	all, random := allTypes(), rand.New(rand.NewPCG(9, 10))
	for i, typ := range all {
		v := randomValue(random, typ)
		for _, form := range [][]byte{v, []byte(typ.Text(v)), typ.AppendJSON(nil, v), typ.AppendKey(nil, v, false)} {
			f.Add(uint8(i), form)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, input []byte) {
		typ := all[int(which)%len(all)]
		if v, err := typ.Canonical(input); err == nil {
			checkValue(t, typ, v)
		}
		if v, err := typ.FromJSON(input); err == nil {
			checkValue(t, typ, v)
		}
		if v, err := typ.Parse(string(input)); err == nil && typ.IsScalar() {
			checkValue(t, typ, v)
		}
		if _, rest, err := typ.DecodeKey(nil, input, which >= 128); err == nil && len(rest) >= len(input) {
			t.Fatalf("%s: decoding %x consumed nothing", typ, input)
		}
	})
}

// checkValue checks what every layer assumes of a value that was accepted.
func checkValue(t *testing.T, typ *Type, v []byte) {
	if v == nil {
		return
	}
	if again, err := typ.Canonical(v); err != nil || !bytes.Equal(again, v) {
		t.Fatalf("%s: %x was accepted, and then becomes %x, %v", typ, v, again, err)
	}
	if text := typ.AppendJSON(nil, v); !json.Valid(text) || !utf8.ValidString(typ.Display(v)+typ.CQL(v)) {
		t.Fatalf("%s: %x is %q in JSON, and %q in CQL", typ, v, text, typ.CQL(v))
	}
	_ = typ.Scan(v, new(any)) // not every value has one in Go
	key := typ.AppendKey(nil, v, true)
	if got, rest, err := typ.DecodeKey(nil, key, true); err != nil || len(rest) > 0 || typ.Compare(nonNil(got), v) != 0 {
		t.Fatalf("%s: %x has the key %x, which decodes as %x, %v", typ, v, key, got, err)
	}
}
