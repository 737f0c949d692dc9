package system

import (
	"context"
	"encoding/binary"
	"math"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// KeptTraces is how many traces a [Traces] holds before it forgets the oldest.
const KeptTraces = 1000

// Traces holds the latest traces in memory, and shows them as system_traces. A
// trace quotes its statement, so only superusers and the role that ran it see
// it. It is safe for concurrent use.
type Traces struct {
	IsSuperuser func(catalog *schema.Catalog, role string) bool

	mu     sync.Mutex
	latest []*Traced
}

// Traced is a finished trace, and the request that it tells of.
type Traced struct {
	*session.Trace
	Role     string
	Started  time.Time // on the store's clock
	Endpoint netip.AddrPort

	Parameters map[string]string
}

// Add keeps a trace, which must not change any more.
func (t *Traces) Add(trace *Traced) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.latest) == KeptTraces {
		t.latest = slices.Delete(t.latest, 0, 1)
	}
	t.latest = append(t.latest, trace)
}

// Keyspace returns system_traces.
func (t *Traces) Keyspace() *schema.Keyspace {
	return newKeyspace("system_traces", schema.SystemKeyspace,
		table{
			name: "sessions", comment: "The latest traced requests", partition: "session_id", source: t.source((*Traced).sessionRecords),
			columns: columns{
				types.UUID:                          "session_id",
				types.Text:                          "command request",
				types.Inet:                          "client coordinator",
				types.Int:                           "coordinator_port duration",
				types.Timestamp:                     "started_at",
				types.MapOf(types.Text, types.Text): "parameters",
			},
		},
		table{
			name: "events", comment: "The steps of traced requests", partition: "session_id", clustering: "event_id",
			source: t.source((*Traced).eventRecords),
			columns: columns{
				types.UUID:     "session_id",
				types.TimeUUID: "event_id",
				types.Text:     "activity thread",
				types.Inet:     "source",
				types.Int:      "source_elapsed source_port",
			},
		},
	)
}

func (t *Traces) source(recordsOf func(*Traced) []schema.Record) schema.Source {
	return schema.Listed(func(_ context.Context, scan schema.Scan) (records []schema.Record, _ error) {
		t.mu.Lock()
		traces := slices.Clone(t.latest)
		t.mu.Unlock()
		seesAll := t.IsSuperuser(scan.Catalog, scan.Role)
		for _, trace := range traces {
			if (seesAll || trace.Role == scan.Role) && scan.Wants(string(trace.ID[:])) {
				records = append(records, recordsOf(trace)...)
			}
		}
		return records, nil
	})
}

func (t *Traced) address() net.IP { return t.Endpoint.Addr().Unmap().AsSlice() }

func (t *Traced) sessionRecords() []schema.Record {
	return []schema.Record{{
		"session_id": t.ID, "command": "QUERY", "request": t.Request, "parameters": t.Parameters,
		"coordinator": t.address(), "coordinator_port": int32(t.Endpoint.Port()),
		"started_at": t.Started, "duration": micros(t.Duration),
	}}
}

func (t *Traced) eventRecords() []schema.Record {
	records := make([]schema.Record, len(t.Events))
	for i, event := range t.Events {
		// A tick for each event keeps those of one instant in order.
		ticks := t.Started.Add(event.Elapsed).UnixMicro()*ticksPerMicro + int64(i)
		records[i] = schema.Record{
			"session_id": t.ID, "event_id": uuid.UUID(types.AppendTimeUUID(nil, ticks, binary.BigEndian.Uint64(t.ID[8:]))),
			"activity": event.Activity, "thread": "request", "source_elapsed": micros(event.Elapsed),
			"source": t.address(), "source_port": int32(t.Endpoint.Port()),
		}
	}
	return records
}

const ticksPerMicro = 10

func micros(d time.Duration) int32 { return int32(min(d.Microseconds(), math.MaxInt32)) }
