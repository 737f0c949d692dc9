package schema_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/schema"
)

// documented returns the example in the format's manual, which pins the bytes.
func documented(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/format/schema.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```json")
	example, _, _ = strings.Cut(example, "```")
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(example)); err != nil {
		t.Fatal(err)
	}
	return compact.String()
}

func TestStoredFormIsAsDocumented(t *testing.T) {
	want := documented(t)
	catalog, err := schema.Decode([]byte(want))
	if err != nil {
		t.Fatal(err)
	}
	got, err := catalog.With(schema.NewVirtualKeyspace("not_stored")).Encode()
	if err != nil || string(got) != want {
		t.Errorf("Encode() = %s, %v\nwant %s", got, err, want)
	}
}

func TestDecodeRefusesWhatItDoesNotKnow(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"gc_grace_seconds"`, `"novelty"`, `unknown field "novelty"`},
		{`"text"`, `"prose"`, `unknown type "prose"`},
		{`"regular"`, `"odd"`, `unknown kind "odd"`},
		{`"set"`, `"map"`, "map type has 1 parts"},
		{`"partition_key"`, `"regular"`, "partition key"},
	} {
		_, err := schema.Decode([]byte(strings.Replace(documented(t), c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %q", c.new, err, c.want)
		}
	}
}
