package server_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

func TestASlowRequestDoesNotBlockOtherStreams(t *testing.T) {
	f := start(t)
	w := f.connect(4)
	w.send(query(selectAll), query(blocks), query(blocks), query(selectAll))
	w.wantStream(0)
	w.wantStream(3)
	close(f.release)
	if a, b := w.receive(newResult()).Stream, w.receive(newResult()).Stream; a*b != 2 {
		t.Errorf("got streams %d and %d", a, b)
	}
}

func TestPastItsSlowRequestsAConnectionWaits(t *testing.T) {
	f := start(t, func(s *settings) { s.SlowRequests = 4 })
	w, other := f.connect(4), f.connect(4)
	w.send(query(blocks), query(blocks), query(insert, integer(1), nil))
	<-f.blocked
	<-f.blocked
	other.send(query(blocks), query(selectAll)) // answered after two more patrols
	result := newResult()
	if other.receive(result); result.Page.Len() != 0 {
		t.Error("a request past the limit has run")
	}
	close(f.release)
	for range 3 {
		w.receive(newResult())
	}
}

// disk holds up the commit log's syncs while it is locked.
type disk struct {
	sync.Mutex
	syncs  atomic.Int64
	broken atomic.Bool
}

func (d *disk) install(s *settings) {
	s.store = engine.Options{Dir: "store", FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind != errorfs.OpFileSync && op.Kind != errorfs.OpFileSyncData || !strings.Contains(op.Path, ".log") {
			return nil
		}
		d.Lock()
		defer d.Unlock()
		if d.syncs.Add(1); d.broken.Load() {
			return errors.New("the disk is broken")
		}
		return nil
	}))}
}

func TestPipelinedWritesShareASyncAndAreAnsweredAfterIt(t *testing.T) {
	const writes = 200
	var d disk
	f := start(t, d.install)
	f.fill(1, 1)
	w := f.connect(4)

	d.Lock()
	before := d.syncs.Load()
	w.send(append(slices.Repeat([]protocol.Message{query(insert, integer(1), nil)}, writes), query(selectAll))...)
	first := w.receive(newResult()).Stream
	d.Unlock()
	if first != writes {
		t.Fatalf("write %d was acknowledged before its sync", first)
	}
	for range writes {
		w.receive(newResult())
	}
	if syncs := d.syncs.Load() - before; syncs > writes/10 {
		t.Errorf("%d writes took %d syncs", writes, syncs)
	}
}

func TestAWriteWhoseSyncFailsIsNotAcknowledged(t *testing.T) {
	var d disk
	f := start(t, d.install)
	f.fill(1, 1)
	w := f.connect(4)
	d.broken.Store(true)
	w.send(query(insert, integer(1), nil))
	w.wantError(cqlerr.Server, "the disk is broken")
}

func TestShutdownAnswersWhatItHasRead(t *testing.T) {
	f := start(t)
	busy, idle := f.connect(5), f.connect(4)
	busy.send(query(blocks))
	<-f.blocked
	var stopping sync.WaitGroup
	stopping.Go(func() { f.server.Shutdown(context.Background()) })
	idle.wantClosed()
	f.dial(4).wantClosed()
	close(f.release)
	busy.wantStream(0)
	busy.wantClosed()
	stopping.Wait()
}

func TestShutdownCancelsRequestsWhenItsContextEnds(t *testing.T) {
	f := start(t)
	f.connect(4).send(query(blocks))
	<-f.blocked
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f.server.Shutdown(ctx)
	if open := f.server.Stats().Connections; open != 0 {
		t.Errorf("%d connections are open", open)
	}
}
