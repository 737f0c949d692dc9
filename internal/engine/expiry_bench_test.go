package engine

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// BenchmarkMassExpiry times the rewrite to tombstones that follows when seven in
// ten of 1,000,000 sessions expire at once, within their grace.
func BenchmarkMassExpiry(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	open := func(dir string) *Store {
		s, err := Open(Options{Dir: dir, TestClock: true, Foreground: true, PeriodicSync: true, Logger: slog.New(slog.DiscardHandler)})
		must(err)
		return s
	}
	original := b.TempDir()
	s := open(original)
	spec := TableSpec{ID: s.NewTableID(), Name: "sessions", Policy: defaultGrace}
	must(s.SetCatalog(Catalog{Tables: []TableSpec{spec}}))
	for n := range 1_000_000 {
		if n%1000 == 0 {
			must(s.clock.Advance(3 * time.Millisecond))
		}
		must(writeSession(b, s.Table(spec.ID), n, n%10 < 7))
	}
	must(s.Drain(b.Context()))
	must(s.Close())
	for b.Loop() {
		b.StopTimer()
		dir := b.TempDir()
		must(os.CopyFS(dir, os.DirFS(original)))
		s := open(dir)
		b.StartTimer()
		must(s.AdvanceClock(b.Context(), 2*time.Hour))
		must(s.Close())
	}
}

func writeSession(b *testing.B, table *Table, n int, doomed bool) error {
	value := []byte(session(n))
	key := cell.Key(nil).AppendPartition(scattered(n).Token(), []byte(session(-n)[:16])).AppendRegular()
	w, err := table.store.BeginWrite(b.Context(), key)
	if err != nil {
		return err
	}
	defer w.Close()
	expiry := cell.Never
	if doomed {
		expiry = w.Now.Add(time.Hour)
	}
	row := cell.Row{Cells: []cell.Cell{cell.New(cell.Marker, nil, w.Timestamp, w.Now, expiry)}}
	for i := range 4 {
		row.Cells = append(row.Cells, cell.New(cell.ColumnID(i+1), value[25*i:25*(i+1)], w.Timestamp, w.Now, expiry))
	}
	w.Put(table, key, &row)
	return w.Commit()
}
