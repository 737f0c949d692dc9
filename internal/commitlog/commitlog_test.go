package commitlog

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

func path(segment uint64) string { return fmt.Sprint(segment, ".log") }

type collector struct{ records []string }

func (c *collector) Replay(_ uint64, record []byte) error {
	c.records = append(c.records, string(record))
	return nil
}

func (*collector) Damaged(d Damage) error { return d.Err }

func replay(fs vfs.FS, segments ...uint64) (*Log, []string, error) {
	var c collector
	l, err := Open(fs, path, 1, uint64(len(segments)), &c)
	return l, c.records, err
}

func appendDurably(l *Log, record string) error {
	_, ticket, err := l.Append([]byte(record), true)
	if err != nil {
		return err
	}
	return l.Wait(ticket)
}

// written returns a segment of ten records that were synced one by one.
func written(t *testing.T, sealed bool) []byte {
	t.Helper()
	fs := vfs.NewMem()
	l, _, _ := replay(fs)
	for i := range 10 {
		if err := appendDurably(l, fmt.Sprintf("the record with number %d", i)); err != nil {
			t.Fatal(err)
		}
	}
	defer l.Seal() //nolint:errcheck // only stops the writer
	if sealed {
		if _, err := l.Seal(); err != nil {
			t.Fatal(err)
		}
	}
	file, _ := fs.Open(path(1))
	content, _ := io.ReadAll(file)
	return content
}

func replayBytes(t *testing.T, content []byte) ([]string, error) {
	t.Helper()
	fs := vfs.NewMem()
	if err := statefile.Replace(fs, path(1), append([]byte(nil), content...)); err != nil {
		t.Fatal(err)
	}
	_, records, err := replay(fs, 1)
	return records, err
}

func TestOnlyTheLastGroupCanBeATornTail(t *testing.T) {
	for sealed, least := range map[bool]int{false: 9, true: 10} {
		whole, torn := written(t, sealed), 0
		for at := range whole {
			flipped := append([]byte(nil), whole...)
			flipped[at] ^= 0x10
			for _, content := range [][]byte{flipped, whole[:at]} {
				records, err := replayBytes(t, content)
				if err == nil && len(records) < least || err != nil && !strings.Contains(err.Error(), path(1)) {
					t.Fatalf("sealed %v, damage at %d: %d records, error %v", sealed, at, len(records), err)
				}
				if err == nil && len(records) < 10 {
					torn++
				}
			}
		}
		if !sealed && torn == 0 {
			t.Error("a torn tail was never accepted")
		}
	}
}

func TestUnknownVersionAndMissingSegment(t *testing.T) {
	future := statefile.Format{Kind: format.Kind, Version: 7}.Encode(statefile.Header{1, 0})
	if _, err := replayBytes(t, future); err == nil || !strings.Contains(err.Error(), "commitlog format version 7") {
		t.Errorf("unknown version: %v", err)
	}
	if _, _, err := replay(vfs.NewMem(), 2); !errors.Is(err, cell.ErrCorrupt) || !strings.Contains(err.Error(), path(1)) {
		t.Errorf("missing segment: %v", err)
	}
}

func onSync(hook func() error) vfs.FS {
	return errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData {
			return hook()
		}
		return nil
	}))
}

func TestWaitingWritersShareASync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var syncs atomic.Int32
		disk := make(chan struct{})
		l, _, _ := replay(onSync(func() error { syncs.Add(1); <-disk; return nil }))
		var writers sync.WaitGroup
		var acknowledged atomic.Int32
		for range 64 {
			writers.Go(func() {
				if appendDurably(l, "record") == nil {
					acknowledged.Add(1)
				}
			})
		}
		if synctest.Wait(); acknowledged.Load() > 0 {
			t.Error("a write was acknowledged before its sync")
		}
		close(disk)
		if writers.Wait(); acknowledged.Load() != 64 || syncs.Load() > 2 {
			t.Errorf("%d writes took %d syncs", acknowledged.Load(), syncs.Load())
		}
		if _, err := l.Seal(); err != nil {
			t.Error(err)
		}
	})
}

func TestAFailedSyncStopsTheLogUntilRestart(t *testing.T) {
	var broken atomic.Bool
	l, _, _ := replay(onSync(func() error {
		if broken.Load() {
			return errorfs.ErrInjected
		}
		return nil
	}))
	broken.Store(true)
	first := appendDurably(l, "one")
	broken.Store(false)
	second := appendDurably(l, "two")
	_, sealed := l.Seal()
	for _, err := range []error{first, second, sealed} {
		if !errors.Is(err, errorfs.ErrInjected) {
			t.Errorf("got %v, want the disk's error", err)
		}
	}
	l.Restart()
	err := appendDurably(l, "three")
	if _, sealed := l.Seal(); err != nil || sealed != nil {
		t.Errorf("after the restart: %v, %v", err, sealed)
	}
}
