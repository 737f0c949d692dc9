package commitlog

import (
	"errors"
	"fmt"
	"io"
	"slices"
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

const recordCount = 10

// afterCrash returns a segment of records that were synced one by one, as a kill
// and as a power cut leave it.
func afterCrash(t *testing.T) (killed, cut []byte) {
	t.Helper()
	fs := vfs.NewCrashableMem()
	l, _, _ := replay(fs)
	defer l.Seal() //nolint:errcheck // only stops the writer
	for i := range recordCount {
		if err := appendDurably(l, fmt.Sprintf("the record with number %d", i)); err != nil {
			t.Fatal(err)
		}
	}
	return bytesOf(fs), bytesOf(fs.CrashClone(vfs.CrashCloneCfg{}))
}

func bytesOf(fs vfs.FS) []byte {
	file, _ := fs.Open(path(1))
	content, _ := io.ReadAll(file)
	return content
}

// replayBytes also returns the segment as the replay leaves it.
func replayBytes(t *testing.T, content []byte) (records []string, left []byte, err error) {
	t.Helper()
	fs := vfs.NewCrashableMem()
	if err := statefile.Replace(fs, path(1), slices.Clone(content)); err != nil {
		t.Fatal(err)
	}
	_, records, err = replay(fs, 1)
	return records, bytesOf(fs.CrashClone(vfs.CrashCloneCfg{})), err
}

func TestOnlyTheLastGroupBeforeAPowerCutCanBeATornTail(t *testing.T) {
	killed, cut := afterCrash(t)
	_, recovered, _ := replayBytes(t, cut)
	for name, test := range map[string]struct {
		whole []byte
		least int
	}{"killed": {killed, recordCount}, "cut": {cut, recordCount - 1}, "recovered": {recovered, recordCount}} {
		least := recordCount
		for at := range test.whole {
			flipped := slices.Clone(test.whole)
			flipped[at] ^= 0x10
			for _, content := range [][]byte{flipped, test.whole[:at]} {
				if records, _, err := replayBytes(t, content); err == nil {
					least = min(least, len(records))
				} else if !strings.Contains(err.Error(), path(1)) {
					t.Fatalf("%s, damage at %d: %v", name, at, err)
				}
			}
		}
		if least != test.least {
			t.Errorf("%s: damage left %d records and no error, want %d", name, least, test.least)
		}
	}
}

func TestUnknownVersionAndMissingSegment(t *testing.T) {
	future := statefile.Format{Kind: format.Kind, Version: 7}.Encode(statefile.Header{1, 0})
	if _, _, err := replayBytes(t, future); err == nil || !strings.Contains(err.Error(), "commitlog format version 7") {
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
