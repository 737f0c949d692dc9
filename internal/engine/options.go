package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"

	"github.com/mayfly-db/mayfly/sstable"
)

// Memory limits, in bytes.
const (
	DefaultMemoryLimit = 256 << 20
	MinMemoryLimit     = 16 << 20
)

// Options configures a [Store]. Only Dir or InMemory is needed; the other
// zero values are safe and durable.
type Options struct {
	Dir      string
	InMemory bool

	// MustExist refuses to create a store.
	MustExist bool

	// Salvage opens a store whose log or state files are damaged, with what can
	// be saved of them. [Store.ScrubState] then says what was done.
	Salvage bool

	// TestClock gives a new store a clock that stands still, at TestClockStart
	// or else at the present second. An existing store keeps its clock.
	TestClock      bool
	TestClockStart time.Time

	// MemoryLimit is the budget for memtables, caches and working memory.
	MemoryLimit int64

	// PeriodicSync acknowledges a write before it is on disk, and syncs the
	// commit log every second.
	PeriodicSync bool

	Logger *slog.Logger

	// FS and WallClock stand in for the system's.
	FS        vfs.FS
	WallClock func() time.Time

	// Foreground leaves flushes and compactions to the calls that need them and
	// to [Store.Settle], so that a history of calls always gives the same files.
	Foreground bool

	// MemtableLimit and FileLimit, if set, replace the sizes that follow from
	// MemoryLimit, so that a small amount of data can behave like a large one.
	MemtableLimit, FileLimit int64

	// Observer, if set, is told of every read and every change of files.
	Observer Observer
}

func (o Options) withDefaults() (Options, error) {
	if o.MemoryLimit == 0 {
		o.MemoryLimit = DefaultMemoryLimit
	}
	if o.MemoryLimit < MinMemoryLimit {
		return o, fmt.Errorf("the memory limit must be at least %s", humanize.IBytes(MinMemoryLimit))
	}
	if o.InMemory {
		o.FS, o.Dir, o.PeriodicSync = vfs.NewMem(), "memory", true
	}
	if o.Dir == "" {
		return o, errors.New("no data directory is given")
	}
	if o.FS == nil {
		o.FS = privateFS{vfs.Default}
	}
	if o.Logger == nil {
		o.Logger = slog.Default()
	}
	if !o.TestClockStart.IsZero() {
		o.TestClock = true
	} else if o.TestClock {
		o.TestClockStart = time.Now().Truncate(time.Second)
	}
	if o.MemtableLimit == 0 {
		o.MemtableLimit = o.MemoryLimit / 8
	}
	if o.FileLimit == 0 {
		o.FileLimit = 64 << 20
	}
	return o, nil
}

// The budget is shared out as follows. Memtables count twice over while one
// generation flushes, and again for the garbage collector's headroom; the rest
// is left to requests and compactions.
//
//	memtables      1/8
//	block cache    1/4
//	filters        1/16

func (o *Options) blockCacheSize() int64  { return o.MemoryLimit / 4 }
func (o *Options) filterCacheSize() int64 { return o.MemoryLimit / 16 }

// HeapLimit returns the part of the budget that the Go runtime should keep to,
// in a process that has no other work.
func (o Options) HeapLimit() int64 {
	o.MemoryLimit = cmp.Or(o.MemoryLimit, DefaultMemoryLimit)
	limit := o.MemoryLimit - o.unmanagedMemory()
	if sstable.CacheIsOffHeap {
		limit -= o.blockCacheSize()
	}
	return limit
}

// unmanagedMemory is set aside for what the Go runtime does not count: the
// program's code, and the C allocator's slack. A small budget has none to spare.
func (o *Options) unmanagedMemory() int64 {
	const small = 64 << 20
	return min(max(o.MemoryLimit-small, 0)/3, o.MemoryLimit/4)
}

// writerMemory bounds what one SSTable writer holds before it is cut off.
func (o *Options) writerMemory() int64 { return o.MemoryLimit / 64 }

// maxWriteSize bounds one log record.
func (o *Options) maxWriteSize() int64 { return o.MemoryLimit / 8 }

// logLimit bounds the commit log, and so the time that a recovery takes.
func (o *Options) logLimit() int64 { return 4 * o.MemtableLimit }
