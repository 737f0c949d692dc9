package texttable

import (
	"io"
	"strconv"
	"strings"
	"testing"
)

func TestPrint(t *testing.T) {
	for name, test := range map[string]struct {
		header []string
		pages  [][][]string
		want   string
	}{
		"no rows": {[]string{"user_id", "v"}, [][][]string{nil}, " user_id | v\n---------+---\n"},
		"wide characters and spaces": {
			[]string{"k", "v"}, [][][]string{{{"世界", " a "}, {"b", "null"}}},
			" k    | v\n------+------\n 世界 |   a \n    b | null\n",
		},
		"empty and blank values": {
			[]string{"k", "v"}, [][][]string{{{"", ""}, {"  ", ""}}},
			" k  | v\n----+---\n    |  \n    |  \n",
		},
		"pages never narrow": {
			[]string{"key", "v"}, [][][]string{{{"a", "1"}}, {{"", "100"}}, nil, {{"c", "2"}}},
			" key | v\n-----+---\n   a | 1\n     | 100\n   c |   2\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			table := New(&out, test.header)
			for _, page := range test.pages {
				if err := table.Print(page); err != nil {
					t.Fatal(err)
				}
			}
			if out.String() != test.want {
				t.Errorf("got\n%q\nwant\n%q", out.String(), test.want)
			}
		})
	}
}

func TestEscape(t *testing.T) {
	const text = "é\n\t\x1b[2J\u009b\u202e"
	if got, want := Escape(text), `é\n\t\x1b[2J\u009b\u202e`; got != want {
		t.Errorf("Escape gave %q, want %q", got, want)
	}
	if got, want := EscapeLines(text), "é\n\t"+`\x1b[2J\u009b\u202e`; got != want {
		t.Errorf("EscapeLines gave %q, want %q", got, want)
	}
}

func BenchmarkPrint100000Rows(b *testing.B) {
	page := make([][]string, 1000)
	for b.Loop() {
		table := New(io.Discard, []string{"id", "user_id", "email", "last_seen"})
		for n := range 100 {
			for i := range page {
				id := strconv.Itoa(n*len(page) + i)
				page[i] = []string{id, "user" + id, id + "@example.com", "null"}
			}
			if err := table.Print(page); err != nil {
				b.Fatal(err)
			}
		}
	}
}
