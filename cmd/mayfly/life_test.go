package main

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/shell"
)

var countLines = regexp.MustCompile(`(?s)Live cells: (\d+)\n\s*Tombstone count: (\d+)\n.*?Droppable tombstones: (\d+)\n`)

// counts returns "live tombstones droppable" for each cfstats report in output.
func counts(output string) []string {
	var all []string
	for _, match := range countLines.FindAllStringSubmatch(output, -1) {
		all = append(all, strings.Join(match[1:], " "))
	}
	return all
}

func TestTour(t *testing.T) {
	tour, err := filepath.Abs("../../testdata/tour.cql")
	if err != nil {
		t.Fatal(err)
	}
	output := newUser(t).run("cqlsh", "--memory", "--test-clock", "-f", tour).stdout
	want := []string{"2 0 0", "1 1 0", "0 2 0", "0 2 0", "0 2 2", "0 0 0"}
	if got := counts(output); !slices.Equal(got, want) {
		t.Errorf("counts are %q, want %q, in:\n%s", got, want, output)
	}
	wantText(t, output, "-- 1. WRITTEN", "cqlsh> ADVANCE CLOCK 2h;", "Tombstones purged: 2\n", "SSTable count: 0\n")
}

// life is a way to use one store.
type life struct {
	cql      func(script string) string // returns rows as JSON
	nodetool func(command string) string
	wait     func(time.Duration)
}

// check follows two cells from their writes to their purge. The first lives
// for ttl seconds, and the second for half as long.
func (l life) check(t *testing.T, ttl int) {
	wantCounts := func(want string) {
		t.Helper()
		if got := counts(l.nodetool("cfstats")); !slices.Equal(got, []string{want}) {
			t.Errorf("counts are %q, want %s", got, want)
		}
	}
	wantRows := func(selectors, want string) {
		t.Helper()
		got := l.cql("SELECT " + selectors + " FROM mykeyspace.sessions WHERE id = 'abc123';")
		if strings.TrimSpace(got) != want {
			t.Errorf("%s gave %s, want %s", selectors, got, want)
		}
	}
	half := time.Duration(ttl) * time.Second / 2

	l.cql(createKeyspace)
	l.cql(fmt.Sprintf(`USE mykeyspace;
		CREATE TABLE sessions (id text PRIMARY KEY, user_id text, email text, last_seen timestamp)
		WITH gc_grace_seconds = %d AND compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': 'false'};`, 2*ttl))
	l.cql(fmt.Sprintf("INSERT INTO mykeyspace.sessions (id, user_id) VALUES ('abc123', 'user456') USING TTL %d;", ttl))
	l.cql(fmt.Sprintf("UPDATE mykeyspace.sessions USING TTL %d SET email = 'a@x.com' WHERE id = 'abc123';", ttl/2))
	wantRows("TTL(user_id), TTL(email)", fmt.Sprintf(`{"ttl(user_id)": %d, "ttl(email)": %d}`, ttl, ttl/2))
	wantCounts("2 0 0")

	l.wait(half)
	wantRows("user_id, email", `{"user_id": "user456", "email": null}`)
	wantCounts("1 1 0")

	l.wait(half)
	wantRows("*", "")
	wantCounts("0 2 0")
	wantText(t, l.nodetool("compact"), "Tombstones purged: 0\n", "Tombstones kept: 2", "--ignore-grace")
	wantCounts("0 2 0")

	l.wait(4 * half)
	wantCounts("0 2 2")
	wantText(t, l.nodetool("compact"), "Tombstones purged: 2\n")
	wantCounts("0 0 0")
	wantText(t, l.nodetool("cfstats"), "SSTable count: 0\n", "Tombstones purged: 2\n")
}

func TestLifeAcrossProcesses(t *testing.T) {
	u := newUser(t)
	u.run("cqlsh", "--data", "store", "--test-clock=2030-01-01T00:00:00Z")
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	run := func(args ...string) string {
		got := u.run(append(args, "--data", "store")...)
		wantText(t, got.stderr, "test clock, stopped at "+now.Format(time.RFC3339))
		return got.stdout
	}
	life{
		cql:      func(script string) string { return run("cqlsh", "--format", "json", "-e", script) },
		nodetool: func(command string) string { return run("nodetool", command, "mykeyspace.sessions") },
		wait: func(d time.Duration) {
			run("cqlsh", "-e", fmt.Sprintf("ADVANCE CLOCK %.0fm;", d.Minutes()))
			now = now.Add(d)
		},
	}.check(t, 3600)
}

func TestLifeOnARealClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := storeFlags{options: engine.Options{InMemory: true}}
		err := store.with(t.Context(), t.Output(), func(s session.Session) error {
			run := func(script string) string {
				var out strings.Builder
				if err := shell.New(s, shell.JSON, &out, io.Discard).RunScript(t.Context(), "step", strings.NewReader(script)); err != nil {
					t.Fatal(err)
				}
				return out.String()
			}
			nodetool := func(command string) string { return run("NODETOOL " + command + " mykeyspace sessions;") }
			life{cql: run, nodetool: nodetool, wait: time.Sleep}.check(t, 2)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}
