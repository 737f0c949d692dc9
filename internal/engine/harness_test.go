package engine

import (
	"bytes"
	"encoding/binary"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// harness is a store of one-column tables whose rows are numbered.
type harness struct {
	*testing.T
	*Store
	options Options
	disk    *vfs.MemFS
}

const forever = 0

var manual = map[string]string{"class": "SizeTieredCompactionStrategy", "enabled": "false"}

// newHarness opens a store on a test clock, which works in the foreground
// unless adjust says otherwise.
func newHarness(t *testing.T, adjust ...func(*Options)) *harness {
	h := &harness{T: t, disk: vfs.NewCrashableMem()}
	h.options = Options{
		Dir: "data", FS: h.disk, Foreground: true, PeriodicSync: true, Logger: slog.New(slog.DiscardHandler),
		TestClockStart: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	for _, f := range adjust {
		f(&h.options)
	}
	h.open()
	t.Cleanup(func() { h.Close() })
	return h
}

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) open() {
	h.Helper()
	store, err := Open(h.options)
	h.must(err)
	h.Store = store
}

func (h *harness) restart() {
	h.Helper()
	h.must(h.Close())
	h.open()
}

// crash reopens the store from what was synced.
func (h *harness) crash() {
	h.Helper()
	h.must(h.log.Sync())
	h.disk = h.disk.CrashClone(vfs.CrashCloneCfg{})
	h.Close()
	h.options.FS = h.disk
	h.open()
}

func (h *harness) advance(d time.Duration) {
	h.Helper()
	h.must(h.AdvanceClock(h.Context(), d))
}

// filesContaining lists the store's files in which text can be found.
func (h *harness) filesContaining(text string) (found []string) {
	names, err := h.disk.List("data")
	h.must(err)
	for _, name := range names {
		if info, err := h.disk.Stat("data/" + name); err != nil || info.IsDir() {
			continue
		}
		file, err := h.disk.Open("data/" + name)
		h.must(err)
		content, err := io.ReadAll(file)
		h.must(err)
		h.must(file.Close())
		if bytes.Contains(content, []byte(text)) {
			found = append(found, name)
		}
	}
	return found
}

// testTable follows a table across restarts.
type testTable struct {
	*harness
	id TableID
}

func (h *harness) create(spec TableSpec) testTable {
	h.Helper()
	spec.ID, spec.Name = h.NewTableID(), "test"
	h.must(h.SetCatalog(Catalog{Tables: append(h.Catalog().Tables, spec)}))
	return testTable{h, spec.ID}
}

func (t testTable) table() *Table { return t.Table(t.id) }

// inPartition returns the key of a row in the one wide partition.
func inPartition(n int) cell.Key {
	return binary.BigEndian.AppendUint32(cell.Key(nil).AppendPartition(1, []byte("wide")).AppendRegular(), uint32(n))
}

// scattered returns the key of a row with a partition of its own.
func scattered(n int) cell.Key {
	token := uint64(n) * 0x9E3779B97F4A7C15
	token = (token ^ token>>32) * 0xD6E8FEB86659FD93
	return cell.Key(nil).AppendPartition(int64(token^token>>32), binary.BigEndian.AppendUint32(nil, uint32(n))).AppendRegular()
}

func (t testTable) write(key cell.Key, fill func(*Write)) error {
	w, err := t.BeginWrite(t.Context(), key)
	if err != nil {
		return err
	}
	defer w.Close()
	fill(w)
	return w.Commit()
}

// putAt writes a value with a timestamp, or with the store's if that is 0.
func (t testTable) putAt(key cell.Key, value string, ttl time.Duration, timestamp int64) error {
	return t.write(key, func(w *Write) {
		expiry := cell.Never
		if ttl != forever {
			expiry = w.Now.Add(ttl)
		}
		if timestamp == 0 {
			timestamp = w.Timestamp
		}
		w.Put(t.table(), key, &cell.Row{Cells: []cell.Cell{cell.New(1, []byte(value), timestamp, w.Now, expiry)}})
	})
}

func (t testTable) put(key cell.Key, value string, ttl time.Duration) {
	t.Helper()
	t.must(t.putAt(key, value, ttl, 0))
}

func (t testTable) delete(key cell.Key) {
	t.Helper()
	t.must(t.write(key, func(w *Write) {
		w.Put(t.table(), key, &cell.Row{Deletion: cell.Deletion{Scope: cell.RowScope, Timestamp: w.Timestamp, Date: w.Now}})
	}))
}

func (t testTable) deleteRange(start, end cell.Key) {
	t.Helper()
	t.must(t.write(start, func(w *Write) {
		w.Delete(t.table(), cell.Span{Start: start, End: end, Deletion: cell.Deletion{Scope: cell.RangeScope, Timestamp: w.Timestamp, Date: w.Now}})
	}))
}

func (t testTable) flush() {
	t.Helper()
	_, err := t.table().Flush(t.Context())
	t.must(err)
}

// compactFiles merges the files at the given positions, oldest first.
func (t testTable) compactFiles(positions ...int) compaction.Report {
	t.Helper()
	table := t.table()
	table.compactMu.Lock()
	defer table.compactMu.Unlock()
	var j job
	for _, i := range positions {
		j.inputs = append(j.inputs, table.currentFiles()[i])
	}
	_, report, err := table.compact(t.Context(), j)
	t.must(err)
	return report
}

func (t testTable) stats() TableStats {
	t.Helper()
	stats, err := t.table().Stats(t.Context(), true)
	t.must(err)
	return stats
}

// scan returns the table's values, and the work that reading them took.
func (t testTable) scan(reverse bool) (values []string, stats ReadStats) {
	t.Helper()
	r, err := t.table().Read(t.Context(), t.Now())
	t.must(err)
	defer r.Close()
	for r.Scan(cell.FirstKey, cell.EndKey, reverse); r.Next(); {
		values = append(values, string(r.Row().Cells[0].Value))
	}
	t.must(r.Err())
	return values, r.Stats()
}

func (t testTable) expectRows(want int) {
	t.Helper()
	if values, _ := t.scan(false); len(values) != want {
		t.Fatalf("the table has %d rows, want %d", len(values), want)
	}
}
