package simulation

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/admin"
)

// damagedWorld is a store at rest, one of whose files gets damaged at a time.
type damagedWorld struct {
	crashWorld
	whole   image
	answers map[string][]string // of the whole store, by query
	name    string              // of the damaged file
}

func TestAFlippedBitOrACutInAnyFile(t *testing.T) {
	t.Parallel()
	outcomes := map[string]int{}
	eachSeed(t, 1, func(t *testing.T, seed uint64) {
		w := newDamagedWorld(t, seed)
		byKind := map[string][]string{}
		for _, path := range slices.Sorted(maps.Keys(w.whole)) {
			if kind := cmp.Or(filepath.Ext(path), path); filepath.Dir(path) == "/data" && len(w.whole[path]) > 0 {
				byKind[kind] = append(byKind[kind], path)
			}
		}
		kinds := append(slices.Sorted(maps.Keys(byKind)), ".sst", ".sst", ".sst")
		for trial := range cmp.Or(*faultCount, 32) {
			outcomes[w.suffer(pick(w.random, byKind[kinds[trial%len(kinds)]]...))]++
		}
	})
	t.Log(outcomes)
}

func newDamagedWorld(t *testing.T, seed uint64) *damagedWorld {
	w := &damagedWorld{crashWorld: newCrashWorld(t, seed), answers: map[string][]string{}}
	w.runSteps(*stepCount / 2)
	w.execute("INSERT INTO notes (n) VALUES (-2)") // so that there is a log
	queries := []string{"SELECT * FROM notes", "SELECT * FROM timed", "SELECT * FROM timed WHERE a = 1", "SELECT * FROM hits",
		"SELECT * FROM leases", "SELECT * FROM system_mayfly.expiry_log"}
	for _, t := range w.tables {
		queries = append(queries, t.readAll().cql(), t.randomRead(w.random).cql(), t.randomLookup(w.random).cql(), t.randomLookup(w.random).cql())
	}
	for _, query := range queries {
		w.answers[query] = w.execute(query)
	}
	w.must(w.store.Close())
	w.whole = imageOf(w.disk.live)
	return w
}

// suffer damages a file, follows the store through to its repair, and says how that went.
func (w *damagedWorld) suffer(path string) (outcome string) {
	content := slices.Clone(w.whole[path])
	// The end of a file is where it describes itself.
	at := len(content) - 1 - w.random.IntN(pick(w.random, len(content), len(content), min(len(content), 64)))
	if bit := w.random.IntN(12); bit < 8 {
		content[at] ^= 1 << bit
		w.trace = append(w.trace, fmt.Sprintf("-- flip bit %d of byte %d of %d in %s", bit, at, len(content), path))
	} else {
		w.trace = append(w.trace, fmt.Sprintf("-- cut %s at %d of %d", path, at, len(content)))
		content = content[:at]
	}
	damaged := maps.Clone(w.whole)
	damaged[path] = content
	w.name, w.disk.live = filepath.Base(path), damaged.restore()
	if !w.isNoticed() {
		return "harmless"
	}
	if imageOf(w.disk.live)[path] == nil {
		return "compacted away"
	}

	w.options.Salvage = true
	err := w.tryOpen()
	if w.options.Salvage = false; w.isRefusal(err) {
		if w.name != "MANIFEST" && w.name != "CATALOG" || len(content) >= len(w.whole[path])/2 {
			w.Fatal("scrub cannot open the store: ", err)
		}
		return "both copies lost"
	}
	repairs, err := admin.Scrub.Run(w.Context(), w.store, admin.Selection{})
	if w.must(err); len(repairs) != 1 || !bytes.Equal(imageOf(w.disk.live)["/"+repairs[0].Original], content) {
		w.Fatalf("the original is not kept: %+v", repairs)
	}
	w.must(w.store.Close())
	w.must(w.tryOpen())
	defer w.store.Close()
	if damage := w.verify(); len(damage) > 0 {
		w.Fatal("after a scrub: ", damage)
	}
	repair := repairs[0]
	admitsLoss := repair.LogBytesLost != 0 || repair.TimeLost || len(repair.Gaps) > 0 && repair.Kind != admin.IndexPart
	for query, want := range w.answers {
		if got := w.execute(query); !admitsLoss && !slices.Equal(got, want) {
			w.Fatalf("%s has changed, but scrub says only %+v", query, repair)
		}
	}
	if admitsLoss {
		return "scrubbed with a stated loss"
	}
	return "scrubbed whole"
}

// isNoticed checks that no answer is wrong, even after a compaction, and that
// verify finds whatever fails a read.
func (w *damagedWorld) isNoticed() bool {
	if w.isRefusal(w.tryOpen()) {
		return true
	}
	defer w.store.Close()
	damage := w.verify()
	for _, step := range []string{"CALL settle()", "CALL compact()"} {
		refused := w.isRefusal(w.try(step, nil))
		for _, query := range slices.Sorted(maps.Keys(w.answers)) {
			var got []string
			if w.isRefusal(w.try(query, &got)) {
				refused = true
			} else if !slices.Equal(got, w.answers[query]) {
				w.Fatalf("%s gives %d rows, which differ from the %d it gave", query, len(got), len(w.answers[query]))
			}
		}
		if refused && len(damage) == 0 || len(damage) > 0 && !strings.Contains(damage[0], w.name) {
			w.Fatalf("verify finds %q", damage)
		}
	}
	return len(damage) > 0
}

// isRefusal reports whether there is an error, which must name the damaged file.
func (w *damagedWorld) isRefusal(err error) bool {
	w.Helper()
	if err != nil && !strings.Contains(err.Error(), w.name) {
		w.Fatalf("an error does not name %s: %v", w.name, err)
	}
	return err != nil
}
