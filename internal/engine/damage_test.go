package engine

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

// harm closes the store, and changes the first of its files that has a suffix.
func (h *harness) harm(suffix string, change func([]byte) []byte) (name string) {
	h.Helper()
	h.must(h.Close())
	names, err := h.disk.List("data")
	h.must(err)
	slices.Sort(names)
	name = names[slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, suffix) })]
	file, err := h.disk.Open("data/" + name)
	h.must(err)
	content, err := io.ReadAll(file)
	h.must(errors.Join(err, file.Close()))
	if content = change(content); content == nil {
		h.must(h.disk.Remove("data/" + name))
	} else {
		h.must(statefile.Replace(h.disk, "data/"+name, content))
	}
	return name
}

func flip(percents ...int) func([]byte) []byte {
	return func(content []byte) []byte {
		for _, percent := range percents {
			content[(len(content)-1)*percent/100] ^= 1
		}
		return content
	}
}

func zeroFirstPage(content []byte) []byte {
	clear(content[:4096])
	return content
}

func halve(content []byte) []byte { return content[:len(content)/2+1] }
func lose([]byte) []byte          { return nil }

func TestScrubSavesWhatIsReadableOfAnSSTable(t *testing.T) {
	const rows, rowsPerBlock = 3000, 40
	for name, test := range map[string]struct {
		harm       func([]byte) []byte
		gaps, lost int
	}{
		"one block":    {flip(50), 1, rowsPerBlock},
		"three blocks": {flip(0, 30, 60), 3, 3 * rowsPerBlock},
		"footer":       {flip(100), 2, rows},
		"cut":          {halve, 2, rows},
		"missing":      {lose, 2, rows},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			table, other := h.create(TableSpec{}), h.create(TableSpec{})
			for n := range rows {
				table.put(scattered(n), session(n), forever)
			}
			table.flush()
			other.put(scattered(1), "unharmed", forever)
			harmed := h.harm(sstableSuffix, test.harm)
			h.open()
			other.expectRows(1)
			_, err := table.table().Stats(t.Context(), true)
			if _, damage, _ := table.table().Verify(t.Context()); err == nil || !strings.Contains(err.Error(), harmed) || len(damage) != 1 {
				t.Fatalf("counting gave %v, and verifying %v", err, damage)
			}

			repairs, err := table.table().Scrub(t.Context())
			h.must(err)
			repair := repairs[0]
			if saved := int(repair.RowsSaved); saved < rows-test.lost || saved == rows || len(repair.Gaps) != test.gaps {
				t.Errorf("saved %d rows around %d gaps", saved, len(repair.Gaps))
			}
			if _, err := h.disk.Stat(repair.Original); repair.Original != "" && err != nil || repair.Original == "" && name != "missing" {
				t.Errorf("the original %q: %v", repair.Original, err)
			}
			h.crash()
			table.expectRows(int(repair.RowsSaved))
		})
	}
}

// The footer is the one part of an SSTable that has no checksum.
func TestEveryBitOfAFooterIsCheckedOrUnused(t *testing.T) {
	const footerBytes = 53
	h := newHarness(t)
	table := h.create(TableSpec{})
	table.put(scattered(1), "value", forever)
	table.flush()
	for bit := range 8 * footerBytes {
		toggle := func(content []byte) []byte {
			content[len(content)-1-bit/8] ^= 1 << (bit % 8)
			return content
		}
		harmed := h.harm(sstableSuffix, toggle)
		h.open()
		if _, damage, _ := table.table().Verify(t.Context()); len(damage) == 0 {
			table.expectRows(1)
		} else if !isDamage(damage[0]) || !strings.Contains(damage[0].Error(), harmed) {
			t.Errorf("bit %d from the end: %v", bit, damage)
		}
		h.harm(sstableSuffix, toggle)
		h.open()
	}
}

func TestSalvageOpensAStoreWithDamagedState(t *testing.T) {
	const rows = 2000
	for _, test := range []struct {
		suffix string
		harm   func([]byte) []byte
		lost   int
	}{
		{manifestName, flip(10), 0}, {manifestName, flip(90), 0}, {catalogName, halve, 0}, {catalogName, flip(0), 0},
		{clockName, flip(50), 0}, {clockName, lose, 0},
		{segmentSuffix, flip(0), 0}, {segmentSuffix, flip(40), 300}, {segmentSuffix, halve, rows/2 + 1},
		{segmentSuffix, zeroFirstPage, 300}, {segmentSuffix, func(content []byte) []byte { return content[:9] }, rows},
	} {
		h := newHarness(t)
		table := h.create(TableSpec{})
		for n := range rows {
			table.put(scattered(n), session(n), forever)
		}
		harmed := h.harm(test.suffix, test.harm)
		if _, err := Open(h.options); err == nil || !strings.Contains(err.Error(), harmed) || !strings.Contains(err.Error(), "scrub") {
			t.Fatalf("opening with a damaged %s: %v", harmed, err)
		}
		h.options.Salvage = true
		h.open()
		repairs, err := h.ScrubState(t.Context())
		if h.must(err); len(repairs) != 1 || repairs[0].File != harmed || (repairs[0].LogBytesLost != 0) != (test.lost > 0) {
			t.Errorf("%s: %+v", harmed, repairs)
		}
		h.options.Salvage = false
		h.crash()
		if values, _ := table.scan(false); len(values) < rows-test.lost || !h.Clock().Test {
			t.Errorf("%s: %d rows are left", harmed, len(values))
		}
	}
}

func TestARunningStoreRepairsItsStateFromMemory(t *testing.T) {
	h := newHarness(t)
	table := h.create(TableSpec{})
	table.put(scattered(1), "value", forever)
	h.restart()
	for _, name := range []string{manifestName, catalogName, "000001.log"} {
		h.must(statefile.Replace(h.disk, "data/"+name, []byte("garbage")))
	}
	repairs, err := h.ScrubState(t.Context())
	if h.must(err); len(repairs) != 3 || !errors.Is(repairs[0].Damage, cell.ErrCorrupt) {
		t.Errorf("repairs: %+v", repairs)
	}
	h.crash()
	table.expectRows(1)
}
