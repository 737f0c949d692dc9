package sstable

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
)

const testPath = "000001.sst"

func partitionKey(token int64) cell.Key {
	return cell.Key(nil).AppendPartition(token, []byte("k")).AppendRegular()
}

// write makes a file with one row per token, which expires as told.
func write(t *testing.T, tokens []int64, expiry func(i int) cell.Instant) vfs.FS {
	t.Helper()
	fs := vfs.NewMem()
	file, err := fs.Create(testPath, vfs.WriteCategoryUnspecified)
	if err != nil {
		t.Fatal(err)
	}
	w := NewWriter(file, WriterOptions{Policy: new(cell.Policy), Now: 1})
	for i, token := range tokens {
		row := cell.Row{Cells: []cell.Cell{cell.New(1, []byte("some value"), int64(i), 1, expiry(i))}}
		if err := w.AddRow(partitionKey(token), &row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return fs
}

func open(t *testing.T, fs vfs.FS, filterBytes int64) (*Reader, error) {
	t.Helper()
	cache := NewCache(1<<20, filterBytes)
	t.Cleanup(cache.Close)
	r, err := Open(fs, testPath, cache)
	if err == nil {
		t.Cleanup(func() { r.Close() })
	}
	return r, err
}

func sortedTokens(count int) []int64 {
	random := rand.New(rand.NewPCG(1, 1))
	tokens := make([]int64, count)
	for i := range tokens {
		tokens[i] = int64(random.Uint64())
	}
	slices.Sort(tokens)
	return tokens
}

func never(int) cell.Instant { return cell.Never }

func count(r *Reader, filter cell.Filter) (rows int, err error) {
	it := r.Iterate(cell.Selection{Lower: cell.FirstKey, Upper: cell.EndKey, Filter: filter})
	defer it.Close()
	for ok := it.SeekGE(cell.FirstKey); ok; ok = it.Next() {
		rows++
	}
	return rows, it.Err()
}

func TestFiltersSkipBlocks(t *testing.T) {
	const rows, rowsPerBlock = 200000, 200
	r, err := open(t, write(t, sortedTokens(rows), func(i int) cell.Instant { return cell.Instant(100 + 100*(i%50000/49999)) }), 0)
	if err != nil {
		t.Fatal(err)
	}
	under := func(timestamp int64) cell.Filter {
		return cell.Filter{Under: cell.Deletion{Scope: cell.RangeScope, Timestamp: timestamp}}
	}
	for _, test := range []struct {
		filter      cell.Filter
		least, most int
	}{
		{cell.Filter{}, rows, rows},
		{cell.LiveAt(99), rows, rows},
		{cell.LiveAt(100), 4, 4 * rowsPerBlock},
		{cell.LiveAt(199), 4, 4 * rowsPerBlock},
		{cell.LiveAt(200), 0, 0},
		{under(-1), rows, rows},
		{under(rows - 2), 1, 2 * rowsPerBlock},
		{under(rows - 1), 0, 0},
	} {
		if got, err := count(r, test.filter); err != nil || got < test.least || got > test.most {
			t.Errorf("%+v: %d rows (%v), want %d to %d", test.filter, got, err, test.least, test.most)
		}
	}
}

func TestPartitionFilter(t *testing.T) {
	tokens := sortedTokens(20000)
	fs := write(t, tokens, never)
	for _, budget := range []int64{0, 2 * filterPageBytes, 1 << 20} {
		r, err := open(t, fs, budget)
		if err != nil {
			t.Fatal(err)
		}
		falsePositives := 0
		for _, token := range tokens {
			if !r.MayContain(partitionKey(token)) {
				t.Fatalf("token %d is missing", token)
			}
			if r.MayContain(partitionKey(token ^ 0x5DEECE66D)) {
				falsePositives++
			}
		}
		if falsePositives > len(tokens)/100 || r.FilterMemory() > budget {
			t.Errorf("budget %d: %d false positives, %d bytes pinned", budget, falsePositives, r.FilterMemory())
		}
	}
}

func TestEstimateFollowsTheClock(t *testing.T) {
	r, err := open(t, write(t, sortedTokens(100), func(i int) cell.Instant { return cell.Instant(1000 + 9000*(i%2)) }), 0)
	if err != nil {
		t.Fatal(err)
	}
	policy := &cell.Policy{Grace: 20_000_000_000}
	for now, want := range map[cell.Instant][3]int64{999: {100, 0, 0}, 1000: {50, 50, 0}, 10000: {0, 100, 0}, 20001: {0, 100, 100}} {
		census := r.Stats().Estimate(policy, now)
		if got := [3]int64{census.LiveCells, census.Tombstones(), census.Droppable}; got != want {
			t.Errorf("at %d: live, tombstones and droppable are %v, want %v", now, got, want)
		}
	}
}

func TestDamageIsNeverASilentlyShorterFile(t *testing.T) {
	const rows = 400
	fs := write(t, sortedTokens(rows), never)
	file, _ := fs.Open(testPath)
	whole, _ := io.ReadAll(file)
	for at := 0; at < len(whole); at += 1 + (len(whole)-at)/50 {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 4
		for _, content := range [][]byte{flipped, whole[:at]} {
			damaged := vfs.NewMem()
			file, _ := damaged.Create(testPath, vfs.WriteCategoryUnspecified)
			if _, err := file.Write(bytes.Clone(content)); err != nil {
				t.Fatal(err)
			}
			got := 0
			r, err := open(t, damaged, 0)
			if err == nil {
				got, err = count(r, cell.Filter{})
			}
			if err == nil && got != rows || err != nil && !strings.Contains(err.Error(), testPath) {
				t.Fatalf("damage at %d of %d: %d rows, error %v", at, len(whole), got, err)
			}
		}
	}
}

func TestUnknownVersionIsRefusedByName(t *testing.T) {
	err := new(Reader).decodeStats([]byte("\x09{}"))
	if err == nil || errors.Is(err, cell.ErrCorrupt) || !strings.Contains(err.Error(), "SSTable format version 9") {
		t.Errorf("got %v", err)
	}
}

func TestMayContainAnyIsExact(t *testing.T) {
	var stored, absent []int64
	for i, token := range sortedTokens(40000) {
		if i%2 == 0 {
			stored = append(stored, token)
		} else {
			absent = append(absent, token)
		}
	}
	fs := write(t, stored, never)
	for _, filterBytes := range []int64{0, 1 << 20} {
		r, err := open(t, fs, filterBytes)
		if err != nil {
			t.Fatal(err)
		}
		if r.MayContainAny(absent) {
			t.Error("found a token that was not written")
		}
		for _, token := range []int64{stored[0], stored[12345], stored[len(stored)-1]} {
			if !r.MayContainAny(slices.Sorted(slices.Values(append(slices.Clone(absent), token)))) {
				t.Errorf("missed token %d", token)
			}
		}
	}
}
