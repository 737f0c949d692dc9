package simulation

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// world is a store and its model, moving in step.
type world struct {
	*testing.T
	random  *rand.Rand
	disk    *disk
	options engine.Options
	store   *exec.Executor
	trace   []string

	// manual is set if only explicit flushes and compactions run. The model then
	// knows what is stored, and so every count.
	manual bool

	// ownStamps is set if every write gives its timestamp, as other work uses up the store's.
	ownStamps bool

	faults    map[fault]int // that have struck
	alsoCheck func()        // after each

	state
}

// state is all that the model knows.
type state struct {
	tables    []*table
	now       int64 // in milliseconds
	lastStamp int64
	ledger    ledger
}

func (s state) clone() state {
	s.tables = slices.Clone(s.tables)
	for i, t := range s.tables {
		s.tables[i] = t.clone()
	}
	return s
}

const replication = " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"

// newEmptyWorld has a keyspace and no tables.
func newEmptyWorld(t *testing.T, seed uint64, manual bool, adjust ...func(*engine.Options)) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), disk: newDisk(seed), manual: manual, faults: map[fault]int{}}
	w.now = epoch.UnixMilli()
	w.options = engine.Options{Dir: "data", TestClockStart: epoch, Foreground: true, FileLimit: 40 << 10, Logger: slog.New(slog.DiscardHandler)}
	if !manual {
		w.options.MemtableLimit = 48 << 10
	}
	for _, f := range adjust {
		f(&w.options)
	}
	w.must(w.tryOpen())
	t.Cleanup(func() {
		if w.store.Close(); t.Failed() {
			t.Logf("the last steps:\n%s", strings.Join(w.trace[max(len(w.trace)-*traceLength, 0):], "\n"))
			t.Logf("replay with: go test ./internal/simulation -run '^%s$' -seed %d -seeds 1", t.Name(), seed)
		}
	})
	w.execute("CREATE KEYSPACE ks" + replication)
	return w
}

func newWorld(t *testing.T, seed uint64, compaction string) *world {
	w := newEmptyWorld(t, seed, strings.Contains(compaction, "'false'"))
	for i, name := range []string{"full", "other", "keys"} {
		w.tables = append(w.tables, newTable(w.random, name+"_table", name == "keys"))
		w.execute(w.tables[i].create(compaction))
		for index := range w.tables[i].indexTargets() {
			if name != "other" { // which gets its indexes later, one by one
				w.execute(w.tables[i].createIndex(index))
			}
		}
	}
	return w
}

func (w *world) tryOpen() error {
	w.options.FS = w.disk.fs()
	store, err := exec.Open(w.options)
	if err == nil {
		w.store = store
	}
	return err
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// execute runs a statement that must succeed, and returns its rows.
func (w *world) execute(cql string) (rows []string) {
	w.Helper()
	w.must(w.try(cql, &rows))
	return rows
}

// try runs a statement, in pages of a random size, and adds to rows unless that is nil.
func (w *world) try(cql string, rows *[]string) error {
	w.trace = append(w.trace, shortener.Replace(cql))
	request := session.Request{CQL: cql, Keyspace: "ks", PageSize: []int{0, 1, 3, 50}[len(w.trace)%4]}
	return session.EachPage(w.Context(), w.store, request, func(page *session.Result) error {
		for i := 0; i < page.Len() && rows != nil; i++ {
			values := make([]any, len(page.Columns))
			for j, value := range page.Row(i) {
				if err := page.Columns[j].Type.Scan(value, &values[j]); err != nil {
					return err
				}
				if value == nil {
					values[j] = nil
				}
			}
			*rows = append(*rows, formatRow(values))
		}
		return nil
	})
}

// disagreement runs a read, and says how its answer differs from the model's.
func (w *world) disagreement(r read, now int64) string {
	got, want := w.execute(r.cql()), r.answer(now)
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			return fmt.Sprintf("%s differs from row %d:\n got %q\nwant %q", r.cql(), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
	return ""
}

func (w *world) check(r read) {
	w.Helper()
	if difference := w.disagreement(r, w.now); difference != "" {
		w.Fatal(difference)
	}
}

func (w *world) statistics(t *table) admin.TableStats {
	w.Helper()
	all, err := admin.Statistics.Read(w.Context(), w.store)
	w.must(err)
	return all[slices.IndexFunc(all, func(s admin.TableStats) bool { return s.String() == "ks."+t.name })]
}

// checkCounts compares cfstats with the model. What is shadowed is known only
// once it has been flushed.
func (w *world) checkCounts(t *table, flushed bool) {
	w.Helper()
	stats := w.statistics(t)
	got := counts{
		stats.LiveCells, stats.ExpiredCells, stats.DeletedCells, stats.CollectionDeletions, stats.RowDeletions,
		stats.RangeDeletions, stats.PartitionDeletions, stats.Droppable, stats.ExpiredMarkers, stats.Shadowed,
	}
	want := t.stored.count(w.now, t.grace, t.keyOnly)
	if !flushed {
		got.shadowed, want.shadowed = 0, 0
	}
	if !w.manual {
		got, want = counts{live: got.live}, counts{live: want.live}
	}
	if got != want {
		w.Fatalf("the counts of %s are\n%+v, want\n%+v", t.name, got, want)
	}
	if difference := w.entryDifference(t, w.now); difference != "" {
		w.Fatal(difference)
	}
}

// verify returns the damage that nodetool verify finds.
func (w *world) verify() (damage []string) {
	w.Helper()
	verdicts, err := admin.Verify.Run(w.Context(), w.store, admin.Selection{})
	w.must(err)
	for _, verdict := range verdicts {
		damage = append(damage, verdict.Damage...)
	}
	return damage
}
