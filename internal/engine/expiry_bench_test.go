package engine

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// BenchmarkMassExpiry times the work that follows when seven in ten of 200,000
// sessions expire at once.
func BenchmarkMassExpiry(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, policy := range []cell.Policy{{}, defaultGrace} {
		b.Run(fmt.Sprint("grace=", policy.Grace), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s, err := Open(Options{Dir: b.TempDir(), TestClock: true, Foreground: true, PeriodicSync: true, Logger: slog.New(slog.DiscardHandler)})
				must(err)
				spec := TableSpec{ID: s.NewTableID(), Name: "sessions", Policy: policy}
				must(s.SetCatalog(Catalog{Tables: []TableSpec{spec}}))
				for n := range 200_000 {
					must(writeSession(b, s.Table(spec.ID), n, n%10 < 7))
				}
				_, err = s.Table(spec.ID).Flush(b.Context())
				must(err)
				b.StartTimer()
				must(s.AdvanceClock(b.Context(), time.Hour))
				must(s.Close())
			}
		})
	}
}

func writeSession(b *testing.B, table *Table, n int, doomed bool) error {
	key, value := scattered(n), []byte(session(n))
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
