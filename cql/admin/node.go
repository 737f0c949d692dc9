package admin

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// NodeStatus describes the store as a whole, and the process that has it open.
type NodeStatus struct {
	Key            string `cql:"key"` // always "local", as in system.local
	Version        string `cql:"mayfly_version"`
	ReleaseVersion string `cql:"release_version"`
	ID             string `cql:"host_id"`
	Address        string `cql:"address"`
	DataCenter     string `cql:"data_center"`
	Rack           string `cql:"rack"`

	Directory     string    `cql:"data_directory"` // empty in memory
	PeriodicSync  bool      `cql:"periodic_sync"`
	Drained       bool      `cql:"drained"`
	UptimeSeconds int64     `cql:"uptime_seconds"`
	Now           time.Time `cql:"now"`
	TestClock     bool      `cql:"test_clock"`

	Tables   int64 `cql:"table_count"`
	SSTables int64 `cql:"sstable_count"`
	Bytes    int64 `cql:"load"`
	RawBytes int64 `cql:"uncompressed_load"`

	HeapBytes       int64 `cql:"heap_bytes"`
	MemoryLimit     int64 `cql:"memory_limit"`
	MemtableBytes   int64 `cql:"memtable_bytes"`
	BlockCacheBytes int64 `cql:"block_cache_bytes"`
	LogSegments     int64 `cql:"commitlog_segments"`
	LogBytes        int64 `cql:"commitlog_bytes"`

	Compactions    int64   `cql:"compactions_completed"`
	CompactedBytes int64   `cql:"bytes_compacted"` // written, to the tables that still exist
	Throughput     float64 `cql:"compaction_throughput_mib"`
	Window         string  `cql:"compaction_window"`
	WindowOpen     bool    `cql:"compaction_window_open"`
}

var processStarted = time.Now()

// Node is the table system_mayfly.node, of one row.
var Node = &View[NodeStatus]{
	name: "node", comment: "the store's size, memory and settings",
	list: func(ctx context.Context, store *engine.Store, scan schema.Scan) ([]NodeStatus, error) {
		options, usage, settings, now := store.Options(), store.Usage(), store.Settings(), store.Now()
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(heap)
		n := NodeStatus{
			Key: "local", Version: Version(), ReleaseVersion: system.ReleaseVersion, ID: scan.Catalog.HostID().String(),
			Address: system.Endpoint(ctx).Addr().Unmap().String(), DataCenter: system.DataCenter, Rack: system.Rack,
			PeriodicSync: options.PeriodicSync, Drained: store.Drained(),
			UptimeSeconds: int64(time.Since(processStarted).Seconds()), Now: now.Time(), TestClock: store.Clock().Test,
			HeapBytes: int64(heap[0].Value.Uint64()), MemoryLimit: options.MemoryLimit,
			MemtableBytes: usage.MemtableBytes, BlockCacheBytes: usage.BlockCacheBytes,
			LogSegments: int64(usage.LogSegments), LogBytes: usage.LogBytes,
			Throughput: ratio(settings.Throughput, mebibyte),
			Window:     formatWindow(settings.Window), WindowOpen: settings.Window.Opens(now) == now,
		}
		if !options.InMemory {
			n.Directory = options.Dir
		}
		if history := store.History(); len(history) > 0 {
			n.Compactions = int64(history[len(history)-1].Sequence)
		}
		n.addTables(store)
		return []NodeStatus{n}, nil
	},
}

func (n *NodeStatus) addTables(store *engine.Store) {
	for _, spec := range store.Catalog().Tables {
		if table := store.Table(spec.ID); table != nil {
			usage := table.Usage()
			n.Tables++
			n.SSTables += int64(usage.Files)
			n.Bytes += usage.Bytes
			n.RawBytes += usage.RawBytes
			n.CompactedBytes += usage.CompactedBytes
		}
	}
}

// Version returns that of this module, be it the program or one of its libraries.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "github.com/mayfly-db/mayfly" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
