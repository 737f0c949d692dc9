package lab_test

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/lab"
)

// events is simple enough for its measures to be worked out by hand. At its scale,
// ten rows of two cells arrive each minute, and each lives for an hour.
const events = `
days: 0.25
scale: 1024
schema: CREATE TABLE events (id bigint PRIMARY KEY, a text, b text) WITH default_time_to_live = 3600
operations:
  - rate: 10240/m
    cql: INSERT INTO events (id, a, b) VALUES (?, ?, 'b')
    values: {id: {next: event}, a: {bytes: 100}}
`

func parse(t *testing.T, text string) *lab.Workload {
	t.Helper()
	w, err := lab.Parse("test.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func load(t *testing.T, name string) *lab.Workload {
	t.Helper()
	w, err := lab.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func run(t *testing.T, e lab.Experiment) *lab.Results {
	t.Helper()
	results, err := e.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func vary(option string, values ...string) []lab.Sweep {
	return []lab.Sweep{{Option: option, Values: values}}
}

func wantBetween(t *testing.T, what string, got, least, most float64) {
	t.Helper()
	if math.IsNaN(got) || got < least || got > most {
		t.Errorf("%s is %v, want from %v to %v", what, got, least, most)
	}
}

func TestWithoutCompactionAllThatIsWrittenStays(t *testing.T) {
	r := run(t, lab.Experiment{Workload: parse(t, events), Strategies: []string{"stcs"}, Vary: vary("compaction.enabled", "false")}).Runs[0]
	last := r.Samples[len(r.Samples)-1]
	wantBetween(t, "statements", float64(r.Statements), 3400, 3800)
	wantBetween(t, "live cells", float64(last.LiveCells), 1050, 1350)
	wantBetween(t, "write amplification", r.WriteAmplification(), 0.98, 1.02)
	if last.LiveCells+last.Tombstones != 2*r.Statements || last.Droppable != 0 || r.CompactedBytes != 0 || int(last.Files) != len(r.Files) {
		t.Errorf("%d rows left %+v", r.Statements, last)
	}
	// Over six hours a mean of three hours' rows is stored, and nearly one's live.
	wantBetween(t, "space amplification", r.SpaceAmplification(), 3, 3.6)
	wantBetween(t, "values still waiting", float64(r.Values.Waiting), float64(last.Tombstones), float64(last.Tombstones))
	wantBetween(t, "their mean wait", r.Values.MeanSeconds, 2.4*3600, 2.6*3600)
	wantBetween(t, "their longest wait", r.Values.MaxSeconds, 4.9*3600, 5*3600)
}

func TestValuesLeaveAtOnceAndTombstonesAfterTheirGrace(t *testing.T) {
	runs := run(t, lab.Experiment{Workload: parse(t, events), Strategies: []string{"expiry"}, Vary: vary("gc_grace_seconds", "0", "10800", "864000")}).Runs
	for _, r := range runs {
		// Each expired cell is counted once, however often it was rewritten.
		if expired := 2*r.Statements - r.Samples[len(r.Samples)-1].LiveCells; r.Values.Cells != expired {
			t.Errorf("%s: counted the values of %d cells, and %d expired", r.Name, r.Values.Cells, expired)
		}
		wantBetween(t, r.Name+": the wait of a value", r.Values.MeanSeconds, 1, 600)
	}
	wantBetween(t, "the wait of a tombstone with no grace", runs[0].Tombstones.MeanSeconds, 1, 600)
	wantBetween(t, "the wait of a tombstone whose grace ends two hours later", runs[1].Tombstones.MeanSeconds, 7200, 9000)
	if runs[2].Tombstones.Cells != 0 {
		t.Errorf("%d tombstones outlasted a grace that is longer than the run", runs[2].Tombstones.Cells)
	}
	if !slices.ContainsFunc(runs[0].Files, func(f *lab.File) bool { return f.Fate == lab.Dropped && f.Decay[0].Dead == 0 }) {
		t.Error("no file was born live and dropped whole")
	}
}

func TestReadsAreCounted(t *testing.T) {
	const deletes = `
days: 0.25
scale: 1024
schema: CREATE TABLE t (id bigint PRIMARY KEY, a text)
operations:
  - {rate: 100/s, until: 2h, cql: "INSERT INTO t (id, a) VALUES (?, ?)", values: {id: {next: row}, a: {bytes: 300}}}
  - {rate: 900/s, from: 3h, until: 4h, cql: "DELETE FROM t WHERE id = ?", values: {id: {oldest: row}}}
  - {rate: 100/s, from: 5h, cql: "SELECT * FROM t WHERE id = ?", values: {id: {recent: row, within: 1d}}}
`
	runs := run(t, lab.Experiment{Workload: parse(t, deletes), Strategies: []string{"leveled"}, Vary: vary("compaction.enabled", "false")}).Runs
	r := runs[0]
	wantBetween(t, "reads", float64(r.Reads), 300, 400)
	wantBetween(t, "sources per read: the memtable, the row and its deletion", float64(r.SourcesRead)/float64(r.Reads), 2, 3.1)
	wantBetween(t, "tombstones per read", float64(r.TombstonesMet)/float64(r.Reads), 0.9, 2)
}

func TestOneSeedGivesTheSameCounts(t *testing.T) {
	e := lab.Experiment{Workload: load(t, "testdata/everything.yaml"), Strategies: []string{"expiry", "leveled"}, Seed: 7}
	first := run(t, e)
	if second := run(t, e); written(t, first.WriteJSON) != written(t, second.WriteJSON) {
		t.Error("two runs of one seed differ")
	}
	e.Seed, e.Strategies = 8, []string{"expiry"}
	if other := run(t, e); other.Runs[0].Totals == first.Runs[0].Totals {
		t.Error("another seed gave the same counts")
	}
}

func TestDifferentAnswersAreCaught(t *testing.T) {
	// A late write is hidden by an expired cell only until that is purged.
	const late = `
days: 0.25
scale: 1024
schema: CREATE TABLE t (id bigint PRIMARY KEY, a text)
operations:
  - {rate: 100/s, cql: "INSERT INTO t (id, a) VALUES (?, 'new') USING TTL :ttl", values: {id: {next: row}, ttl: {mix: {1m: 1, 1d: 1}}}}
  - {rate: 100/s, cql: "INSERT INTO t (id, a) VALUES (?, 'old') USING TIMESTAMP 1", values: {id: {oldest: row}}, from: 3h}
`
	e := lab.Experiment{Workload: parse(t, late), Strategies: []string{"expiry", "time-window"}}
	run(t, e)
	e.Vary = vary("gc_grace_seconds", "0")
	if _, err := e.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "gave different answers by day") {
		t.Errorf("with no grace: %v", err)
	}
}

func TestBuiltInWorkloadsRun(t *testing.T) {
	for _, name := range lab.Builtin() {
		w := load(t, name)
		r := run(t, lab.Experiment{Workload: w, Days: 0.5, Scale: 1024, Strategies: []string{"expiry", "twcs"}}).Runs[0]
		if w.Description == "" || r.Reads == 0 || r.FlushedBytes == 0 {
			t.Errorf("%s, %q: %+v", name, w.Description, r.Totals)
		}
	}
}

func TestBadExperimentsAreRefused(t *testing.T) {
	many := strings.Split("1 2 3 4 5 6 7", " ")
	for want, e := range map[string]lab.Experiment{
		"unknown strategy levelled (did you mean Leveled?)": {Strategies: []string{"levelled"}},
		"days must be":                               {Days: math.NaN()},
		"steps of 1m":                                {Days: 0.0001},
		"scale must be from 1 to 1024":               {Scale: -1},
		"over 100 million statements":                {Days: 30, Scale: 1},
		"at most 200 runs":                           {Vary: slices.Concat(vary("gc_grace_seconds", many...), vary("default_time_to_live", many...))},
		"is given twice":                             {Vary: vary("gc_grace_seconds", "0", "0")},
		"the class is chosen as the strategy":        {Vary: vary("compaction.class", "x")},
		"gc_grace_second":                            {Vary: vary("gc_grace_second", "0")},
		"Expiry gc_grace_seconds=0' AND comment = '": {Vary: vary("gc_grace_seconds", "0", "0' AND comment = '")},
		"not understood by ExpiryCompactionStrategy": {Vary: vary("compaction.fanout_size", "4")},
	} {
		e.Workload, e.Progress = parse(t, events), func(float64) { t.Errorf("started a run before saying %q", want) }
		if _, err := e.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARunCanBeStopped(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	e := lab.Experiment{Workload: parse(t, events), Progress: func(float64) { cancel() }}
	if _, err := e.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// With no grace, each overwrite leaves a tombstone that an older file holds on disk.
func TestExpiryDoesNotLoseOnBothSpaceAndWrites(t *testing.T) {
	runs := run(t, lab.Experiment{
		Workload: load(t, "overwrite"), Days: 3, Scale: 1024, Strategies: []string{"expiry", "leveled"}, Vary: vary("gc_grace_seconds", "0"),
	}).Runs
	if ours, theirs := runs[0], runs[1]; ours.WriteAmplification() > theirs.WriteAmplification() && ours.SpaceAmplification() > theirs.SpaceAmplification() {
		t.Errorf("expiry wrote %.2f× and stored %.2f×; leveled only %.2f× and %.2f×",
			ours.WriteAmplification(), ours.SpaceAmplification(), theirs.WriteAmplification(), theirs.SpaceAmplification())
	}
}
