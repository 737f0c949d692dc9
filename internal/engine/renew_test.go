package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

func TestARenewedCellIsNeverSeenGone(t *testing.T) {
	table, key := newHarness(t).create(TableSpec{Compaction: manual}), inPartition(1)
	table.must(table.putAt(key, "value", time.Second, 0))
	deadline := table.Now().Add(time.Second)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	waits := func() bool {
		readers, err := table.ReadTogether(impatient, table.Now(), nil, table.table())
		for _, r := range readers {
			r.Close()
		}
		return errors.Is(err, context.Canceled)
	}

	found := make(chan bool)
	table.must(table.write(key, func(w *Write) {
		if !w.Renew(table.table(), deadline+5) || !w.Renew(table.table(), deadline) || waits() {
			t.Error("a renewal was refused, or held up a read, before its deadline")
		}
		if table.must(table.clock.Advance(time.Second)); !waits() {
			t.Error("a read at the deadline did not wait for the renewal")
		}
		if w.Renew(table.table(), deadline-1) {
			t.Error("a deadline that had passed was renewed")
		}
		go func() {
			defer close(found)
			if r, err := table.table().Read(t.Context(), table.Now()); err == nil {
				row, _ := r.Get(key)
				r.Close()
				found <- row != nil
			}
		}()
		w.Put(table.table(), key, &cell.Row{Cells: []cell.Cell{cell.New(1, []byte("value"), w.Timestamp, w.Now, cell.Never)}})
	}))
	if !<-found {
		t.Error("the read found the cell gone")
	}

	abandoned, err := table.BeginWrite(t.Context(), key)
	table.must(err)
	abandoned.Renew(table.table(), deadline+1)
	abandoned.Close()
	if table.advance(time.Second); waits() {
		t.Error("a read waited for an abandoned write")
	}
}
