package cql

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

func TestLimits(t *testing.T) {
	const many, tooDeep = 100_000, "nested more than 200 deep"
	for _, c := range []struct{ head, unit, want string }{
		{"SELECT ", "(", tooDeep},
		{"SELECT ", "[1,", tooDeep},
		{"SELECT ", "{1:", tooDeep},
		{"SELECT ", "(int)", tooDeep},
		{"SELECT ", "- ", tooDeep},
		{"SELECT a", "+a", tooDeep},
		{"SELECT a", ".a", tooDeep},
		{"SELECT a", "[1]", tooDeep},
		{"CREATE TYPE u (a ", "map<int,", tooDeep},
		{"SELECT a", ",a,a,a", "more than 250000 tokens"},
		{"SELECT a", strings.Repeat(" ", 200), "longer than 16 MiB"},
		{"SELECT a", "a", "longer than 65535 bytes"},
		{"SELECT json [[1", ",1", "within 1000 tokens"},
		{"SELECT\n'é", "\xff", "line 2:2 the text is not valid UTF-8"},
	} {
		text := c.head + strings.Repeat(c.unit, many)
		if _, err := Parse(text); !errors.Is(err, cqlerr.Syntax) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%.10s…: got %v, want %q", c.head, c.unit, err, c.want)
		}
	}
}

func TestLongFlatStatements(t *testing.T) {
	in := mustParse(t, "SELECT * FROM t WHERE k IN (0"+strings.Repeat(", 1", 49_999)+")"+strings.Repeat(" AND map < 1", 500))
	if n := len(in.Statement.(*Select).Where[0].List); n != 50_000 {
		t.Errorf("IN has %d values", n)
	}
	batch := mustParse(t, "BEGIN BATCH "+strings.Repeat("INSERT INTO ks.t (a, b) VALUES (?, now() - 1d) ", 5000)+"APPLY BATCH")
	if n := len(batch.Statement.(*Batch).Statements); n != 5000 || len(batch.Markers) != 5000 {
		t.Errorf("the batch has %d statements and %d markers", n, len(batch.Markers))
	}
	_, err := Parse("SELECT * FROM t WHERE k IN (0" + strings.Repeat(", 1", longestProbe) + ";")
	if err == nil || !strings.Contains(err.Error(), "unexpected ';', expected") {
		t.Errorf("a late mistake gave %v", err)
	}
}

func TestOnlyReservedWordsAreNotNames(t *testing.T) {
	for word := range keywords() {
		_, err := Parse(strings.ReplaceAll("SELECT @, a AS @ FROM @.@ WHERE @ = :@ ORDER BY @", "@", word))
		if reserved := types.IsReserved(word); reserved != (err != nil) {
			t.Errorf("%s: reserved is %v, but as a name it gave %v", word, reserved, err)
		}
	}
}

func TestHasPassword(t *testing.T) {
	for text, want := range map[string]bool{
		"create role r with pasword = 'x'":  true,
		"CREAT USER r WITH PASSWORD 'x":     true,
		"CREATE TABLE t (password text)":    false,
		"SELECT * FROM t -- password = 'x'": false,
	} {
		if got := HasPassword(text); got != want {
			t.Errorf("HasPassword(%q) = %v", text, got)
		}
	}
}

func TestParseConcurrently(t *testing.T) {
	lines := sampleStatements(t)
	outcomes := make([]string, 4)
	var group sync.WaitGroup
	for i := range outcomes {
		group.Go(func() {
			for _, line := range lines {
				outcomes[i] += outcome(line)
			}
		})
	}
	group.Wait()
	for _, other := range outcomes[1:] {
		if other != outcomes[0] {
			t.Fatal("goroutines disagree about the same statements")
		}
	}
}

func mustParse(t testing.TB, text string) *Parsed {
	t.Helper()
	parsed, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

const sampleInsert = "INSERT INTO sessions (id, user_id) VALUES ('abc123', 'user456') USING TTL 3600"

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		mustParse(b, sampleInsert)
	}
}

func BenchmarkExtract(b *testing.B) {
	var shape Shape
	for b.Loop() {
		shape.Extract(sampleInsert)
	}
}
