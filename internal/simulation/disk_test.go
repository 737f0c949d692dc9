package simulation

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// fault is something that can befall a store just before any operation that writes.
type fault string

const (
	noFault    fault = ""
	powerCut   fault = "power cut"    // a random part of what was not synced is lost
	kill       fault = "kill"         // what was not synced stays so, and a later cut can lose it
	glitch     fault = "failed write" // one operation fails
	brokenDisk fault = "broken disk"  // all writes and syncs fail for a while
	fullDisk   fault = "full disk"    // all that needs space fails for a while
)

var errGone = errors.New("the process is gone")

func (f fault) isCrash() bool { return f == powerCut || f == kill }

// cause is the error that the fault gives.
func (f fault) cause() error {
	return map[fault]error{powerCut: errGone, kill: errGone, glitch: syscall.EIO, brokenDisk: syscall.EIO, fullDisk: syscall.ENOSPC}[f]
}

func (f fault) fails(op errorfs.Op) bool {
	if f != fullDisk {
		return true
	}
	switch op.Kind {
	case errorfs.OpCreate, errorfs.OpLink, errorfs.OpMkdirAll, errorfs.OpFileWrite, errorfs.OpFilePreallocate:
		return true
	default:
		return op.Kind == errorfs.OpFileWriteAt && op.Offset > 0 // a header is overwritten in place
	}
}

// disk is a file system on which faults strike.
type disk struct {
	mu     sync.Mutex
	random *rand.Rand
	live   *vfs.MemFS

	faults  []fault // to pick from
	spacing int     // the most operations between two faults, or 0 for no more
	fuse    int     // the operations left before the next, if positive
	inARow  int     // faults since the store was last compared with its model
	exposed bool    // whether operations count

	struck fault
	left   *vfs.MemFS // what a power cut left
}

func newDisk(seed uint64) *disk {
	return &disk{random: rand.New(rand.NewPCG(seed, 1)), live: vfs.NewCrashableMem(), faults: []fault{powerCut}}
}

func (d *disk) fs() vfs.FS { return errorfs.Wrap(d.live, errorfs.InjectorFunc(d.inject)) }

func (d *disk) inject(op errorfs.Op) error {
	if op.Kind.ReadOrWrite() == errorfs.OpIsRead {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch d.struck {
	case noFault:
		if !d.exposed {
			return nil
		}
		if d.fuse--; d.fuse != 0 {
			return nil
		}
		if d.struck = pick(d.random, d.faults...); d.struck == powerCut {
			d.left = cutPower(d.live, d.random)
		}
	case glitch:
		return nil
	default: // it lasts
	}
	if d.struck.fails(op) {
		return &fs.PathError{Op: "write", Path: op.Path, Err: d.struck.cause()}
	}
	return nil
}

// cutWithin has faults strike from now on, each within so many operations of the last.
func (d *disk) cutWithin(operations int) {
	d.spacing, d.fuse = operations, 1+d.random.IntN(operations)
}

// expose runs work at the mercy of the next fault.
func (d *disk) expose(work func() error) (fault, error) {
	d.mu.Lock()
	d.exposed = true
	d.mu.Unlock()
	err := work()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.exposed = false
	return d.struck, err
}

// withoutCuts holds faults off while work runs.
func (d *disk) withoutCuts(work func()) {
	fuse := d.fuse
	d.fuse = 0
	work()
	d.fuse = fuse
}

// mend ends the fault that has struck. After a crash, the store must be closed first.
func (d *disk) mend() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.struck == powerCut {
		d.live = d.left
	}
	if d.struck = noFault; d.spacing > 0 {
		// A short fuse burns down during the recovery. Longer ones then let it end.
		d.fuse = 1 + d.random.IntN(d.spacing<<d.inARow)
		d.inARow++
	}
}
