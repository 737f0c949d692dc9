package simulation

import (
	"math/rand/v2"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// disk is a file system whose power can be cut just before any operation that
// writes. The store runs on unawares, but only what the cut left is reopened.
type disk struct {
	mu     sync.Mutex
	random *rand.Rand
	live   *vfs.MemFS
	fuse   int        // the operations left before the cut, if positive
	left   *vfs.MemFS // what the cut left
}

func newDisk(seed uint64) *disk {
	return &disk{random: rand.New(rand.NewPCG(seed, 1)), live: vfs.NewCrashableMem()}
}

func (d *disk) fs() vfs.FS {
	live := d.live
	return errorfs.Wrap(live, errorfs.InjectorFunc(func(op errorfs.Op) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && live == d.live {
			if d.fuse--; d.fuse == 0 {
				d.left = live.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: pick(d.random, 0, 30, 70, 100), RNG: d.random})
			}
		}
		return nil
	}))
}

// cutWithin schedules a cut among the next few operations.
func (d *disk) cutWithin(operations int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fuse = 1 + d.random.IntN(operations)
}

// withoutCuts holds a scheduled cut off while work runs.
func (d *disk) withoutCuts(work func()) {
	d.mu.Lock()
	fuse := d.fuse
	d.fuse = 0
	d.mu.Unlock()
	work()
	d.mu.Lock()
	d.fuse = fuse
	d.mu.Unlock()
}

// reboot reports whether the power was cut, and if so goes back to what it left.
func (d *disk) reboot() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.left == nil {
		return false
	}
	d.live, d.left = d.left, nil
	return true
}
