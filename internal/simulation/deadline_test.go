package simulation

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// timedWorld is a store and the timelines that it may be in. A power cut doubles
// them, as its statement may or may not have been kept; each read rules some out.
type timedWorld struct {
	*world
	possible []timeline
	entries  []expirylog.Entry // as a follower of the log has seen them
}

func TestDeadlinesAndExpiryLog(t *testing.T) {
	eachStrategy(t, func(t *testing.T, options string) {
		eachSeed(t, 4, func(t *testing.T, seed uint64) {
			w := newTimedWorld(t, seed, options)
			if seed%2 == 0 {
				w.disk.cutWithin(200)
			}
			for step := range 2 * *stepCount {
				if step == 50 {
					w.startLog()
				}
				w.step()
			}
			w.checkLog()
			if len(w.entries) == 0 || seed%2 == 0 && w.faults[powerCut] == 0 {
				t.Errorf("only %d entries and %d power cuts", len(w.entries), w.faults[powerCut])
			}
		})
	})
}

func newTimedWorld(t *testing.T, seed uint64, options string) *timedWorld {
	w := &timedWorld{world: newEmptyWorld(t, seed, false)}
	w.createTimed(options, seed%4 < 2)
	return w
}

func (w *timedWorld) createTimed(options string, withRule bool) {
	w.possible = []timeline{{now: w.clock(), rows: map[timedKey]timedRow{}, period: 2000}}
	w.execute(`CREATE TABLE timed (p int, c int, s bigint static, a bigint, b bigint, at timestamp, m map<bigint, bigint>,
		PRIMARY KEY (p, c)) WITH gc_grace_seconds = 0 AND compaction = ` + options)
	w.execute("CREATE INDEX ON timed (a)")
	if withRule {
		w.execute("CREATE EXPIRY old ON timed (at) AFTER 2s")
	} else {
		w.possible[0].period = forever / 2
	}
}

func (w *timedWorld) startLog() {
	w.alter("ALTER TABLE timed WITH expiry_log = '30d'", func(m *timeline) { m.logging = true })
}

func (w *timedWorld) step() {
	switch choice, hasRule := w.random.IntN(100), w.possible[0].period != forever/2; {
	case choice < 60:
		w.run(planner{w.random, w.clock(), timedKey{w.random.IntN(partitions), w.random.IntN(timedRows)}}.plan())
	case choice < 76:
		w.advance(pick(w.random, int64(500), 500, 1000, 4000))
	case choice < 86:
		w.run(timedStep{pick(w.random, "CALL flush()", "CALL flush()", "CALL compact()"), func(*timeline) bool { return true }})
	case choice < 87:
		w.run(timedStep{"TRUNCATE timed", func(m *timeline) bool {
			clear(m.rows)
			return true
		}})
	case choice < 89:
		w.reopen()
	case choice < 92 && hasRule:
		period := pick(w.random, int64(0), 1000, 2000, 20_000)
		w.alter(fmt.Sprintf("ALTER EXPIRY old AFTER %dms", period), func(m *timeline) { m.period = period })
	case choice < 95 && hasRule:
		verb := pick(w.random, "PAUSE", "RESUME", "RESUME")
		w.alter(verb+" EXPIRY old", func(m *timeline) { m.paused = verb == "PAUSE" })
	case choice >= 97:
		w.checkLog()
	}
	w.checkContents()
}

func (w *timedWorld) run(s timedStep) {
	var answer []string
	var unapplied []timeline
	if !w.attempt(func() error { return w.try(s.cql, &answer) }) {
		unapplied = w.possible
	}
	var applied []timeline
	for _, m := range w.possible {
		m = m.clone()
		if verdict := s.effect(&m); !strings.Contains(s.cql, "FROM timed") || answer == nil || answer[0] == formatRow([]any{verdict}) {
			m.passTo(m.now)
			applied = append(applied, m)
		}
	}
	if len(applied) == 0 {
		w.Fatalf("%s answered %v", s.cql, answer)
	}
	w.possible = slices.Concat(applied, unapplied)
}

// insist repeats a statement until it is acknowledged.
func (w *timedWorld) insist(statement string) {
	for acknowledged := false; !acknowledged; {
		acknowledged = w.attempt(func() error { return w.try(statement, nil) })
	}
}

func (w *timedWorld) alter(statement string, effect func(*timeline)) {
	w.insist(statement)
	for i := range w.possible {
		effect(&w.possible[i])
	}
	w.followClock()
}

// advance mostly leaves the background work undone, so that writes, merges and
// power cuts come between an expiry and its entry.
func (w *timedWorld) advance(millis int64) {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	if w.random.IntN(4) > 0 {
		cancel()
	}
	w.trace = append(w.trace, fmt.Sprint("-- advance ", millis, " ms: ", ctx.Err()))
	target := w.clock() + millis
	for acknowledged := false; !acknowledged; {
		acknowledged = w.attempt(func() error {
			if err := w.store.Store().AdvanceClock(ctx, time.Duration(target-w.clock())*time.Millisecond); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		})
	}
	if w.clock() != target {
		w.Fatalf("the clock is off by %d ms", w.clock()-target)
	}
	w.followClock()
}

func (w *timedWorld) followClock() {
	for i := range w.possible {
		w.possible[i].passTo(w.clock())
	}
}

// narrow keeps the timelines that agree with what the store shows.
func (w *timedWorld) narrow(what string, got []string, of func(*timeline) []string) {
	slices.Sort(got)
	want := of(&w.possible[0])
	var left []timeline
	for _, m := range w.possible {
		if slices.Equal(of(&m), got) && !slices.ContainsFunc(left, func(other timeline) bool { return reflect.DeepEqual(m, other) }) {
			left = append(left, m)
		}
	}
	if w.possible = left; len(left) == 0 {
		only := func(a, b []string) []string {
			a = slices.Clone(a)
			for _, line := range b {
				if i := slices.Index(a, line); i >= 0 {
					a = slices.Delete(a, i, i+1)
				}
			}
			return a
		}
		w.Fatalf("at %d %s has %q, and lacks %q", w.clock(), what, only(got, want), only(want, got))
	}
}

func (w *timedWorld) checkContents() {
	w.disk.inARow = 0
	const selected = "SELECT p, c, s, EXPIRY(s), a, EXPIRY(a), b, EXPIRY(b), at, EXPIRY(at), " +
		"m[0], EXPIRY(m[0]), m[1], EXPIRY(m[1]), m[2], EXPIRY(m[2]) FROM timed"
	w.narrow("the table", w.cells(selected), (*timeline).contents)
	indexed := slices.DeleteFunc(w.cells(selected+" WHERE a = 1"), func(line string) bool { return !strings.Contains(line, " a {") })
	w.narrow("the index", indexed, func(m *timeline) []string {
		return slices.DeleteFunc(m.contents(), func(line string) bool { return !strings.Contains(line, " a {1 ") })
	})
}

// cells returns a query's rows as timeline.contents does.
func (w *timedWorld) cells(query string) (lines []string) {
	number := func(value []byte, null int64) int64 {
		if value == nil {
			return null
		}
		return types.Int64(value)
	}
	w.must(session.EachPage(w.Context(), w.store, session.Request{CQL: query, Keyspace: "ks"}, func(page *session.Result) error {
		for i := range page.Len() {
			row := page.Row(i)
			key := timedKey{int(number(row[0], 0)), int(number(row[1], staticPoint))}
			if key.c != staticPoint {
				lines = append(lines, key.json())
			}
			for j := 2; j < len(row); j += 2 {
				at, name := key, page.Columns[j].Name
				if name == "s" {
					at.c = staticPoint
				}
				if row[j] != nil {
					lines = append(lines, fmt.Sprint(at.json(), " ", name, " ", timedCell{number(row[j], 0), number(row[j+1], forever)}))
				}
			}
		}
		return nil
	}))
	slices.Sort(lines)
	return slices.Compact(lines)
}

// checkLog reads on from the last entry seen, as a follower would after any crash.
func (w *timedWorld) checkLog() {
	w.insist("CALL settle()")
	for more := true; more; {
		entries, err := admin.ExpiryLog.Run(w.Context(), w.store, admin.LogPosition{After: int64(len(w.entries))})
		w.must(err)
		w.entries, more = append(w.entries, entries...), len(entries) > 0
	}
	var got []string
	for i, e := range w.entries {
		if e.Sequence != int64(i+1) {
			w.Fatalf("entry %d is %+v", i+1, e)
		}
		got = append(got, fmt.Sprint(e.ExpiredAt.UnixMilli(), " ", e.Cause, " ", e.Key, " ", e.Columns))
	}
	w.narrow("the log", got, func(m *timeline) []string { return slices.Sorted(slices.Values(m.log)) })
}
