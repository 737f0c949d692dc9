package types

import (
	"strings"
	"testing"
)

func TestJSONOfNestedKeysStopsAtItsLimit(t *testing.T) {
	typ, v := Text, []byte("a")
	for range 90 {
		var err error
		typ = MapOf(typ.Freeze(), Int)
		if v, err = typ.Pack([][]byte{v, AppendInt32(nil, 1)}); err != nil {
			t.Fatal(err)
		}
	}
	if size := len(typ.AppendJSONWithin(nil, v, 1000)); size <= 1000 || size > 3000 {
		t.Errorf("it stopped at %d bytes", size)
	}
}

func TestValuesOfTooManyPartsAreRefused(t *testing.T) {
	list := ListOf(Text)
	_, errBound := list.Canonical(append(AppendInt32(nil, MaxParts+1), make([]byte, 4*(MaxParts+1))...))
	_, errJSON := list.FromJSON([]byte(strings.Repeat("[", MaxParts+1)))
	for _, err := range []error{errBound, errJSON} {
		if err == nil || !strings.Contains(err.Error(), "limit of 1000000") {
			t.Errorf("got %v", err)
		}
	}
}

func TestALongTextIsOneJSONString(t *testing.T) {
	text := strings.Repeat("é\"\x00€", 30_000)
	if got := Text.AppendJSON([]byte("x"), []byte(text)); string(got) != string(AppendJSONString([]byte("x"), text)) {
		t.Errorf("got %d bytes that start %.40s", len(got), got)
	}
}
