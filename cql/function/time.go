package function

import (
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/types"
)

// The least and greatest tails of a timeuuid, whose bytes sort as signed.
const (
	leastTail    = 0x8080808080808080
	greatestTail = 0x7F7F7F7F7F7F7F7F
)

func timeFunctions() []Function {
	return []Function{
		current("now", types.TimeUUID, nextTimeUUID),
		current("current_timeuuid", types.TimeUUID, nextTimeUUID),
		current("current_timestamp", types.Timestamp, func(env Env) ([]byte, error) { return asMillis(env.time()) }),
		current("current_date", types.Date, func(env Env) ([]byte, error) { return asDate(env.time()) }),
		current("current_time", types.Time, func(env Env) ([]byte, error) { return asTimeOfDay(env.time()) }),
		current("uuid", types.UUID, randomUUID),

		conversion("to_timestamp", types.Date, types.Timestamp, asMillis),
		conversion("to_timestamp", types.TimeUUID, types.Timestamp, asMillis),
		conversion("to_date", types.Timestamp, types.Date, asDate),
		conversion("to_date", types.TimeUUID, types.Date, asDate),
		conversion("to_unix_timestamp", types.Date, types.BigInt, asMillis),
		conversion("to_unix_timestamp", types.Timestamp, types.BigInt, asMillis),
		conversion("to_unix_timestamp", types.TimeUUID, types.BigInt, asMillis),
		conversion("min_timeuuid", types.Timestamp, types.TimeUUID, asMinTimeUUID),
		conversion("max_timeuuid", types.Timestamp, types.TimeUUID, asMaxTimeUUID),
	}
}

// current returns a function of no arguments whose result changes.
func current(name string, returns *types.Type, call func(Env) ([]byte, error)) Function {
	return Function{Name: name, Returns: returns, call: func(env Env, _ [][]byte) ([]byte, error) { return call(env) }}
}

// conversion returns a function that writes the instant in its argument anew.
func conversion(name string, from, to *types.Type, write func(time.Time) ([]byte, error)) Function {
	return unary(name, from, to, func(v []byte) ([]byte, error) { return write(from.Instant(v)) })
}

func (e Env) time() time.Time { return time.UnixMicro(e.Now).UTC() }

func asMillis(t time.Time) ([]byte, error) { return types.AppendInt64(nil, t.UnixMilli()), nil }

func asDate(t time.Time) ([]byte, error) { return types.AppendDate(nil, t) }

func asTimeOfDay(t time.Time) ([]byte, error) {
	return types.AppendInt64(nil, int64(t.Sub(t.Truncate(24*time.Hour)).Truncate(time.Millisecond))), nil
}

func asMinTimeUUID(t time.Time) ([]byte, error) {
	return types.AppendTimeUUID(nil, t.UnixMilli()*types.TicksPerMilli, leastTail), nil
}

func asMaxTimeUUID(t time.Time) ([]byte, error) {
	return types.AppendTimeUUID(nil, (t.UnixMilli()+1)*types.TicksPerMilli-1, greatestTail), nil
}

func randomUUID(Env) ([]byte, error) {
	id, err := uuid.NewRandom()
	return id[:], err
}

func nextTimeUUID(env Env) ([]byte, error) { return env.TimeUUIDs.next(env.Now), nil }

// TimeUUIDs makes a store's timeuuids, each greater than the last. The zero
// value is ready, and safe for concurrent use.
//
// A timeuuid holds the store's time exactly, even while a test clock stands
// still, so a sequence number in its tail keeps it unique. The sequence follows
// the wall clock's microseconds, so that it also grows from one process to the next.
type TimeUUIDs struct {
	mu       sync.Mutex
	micros   int64
	sequence int64
}

func (g *TimeUUIDs) next(now int64) []byte {
	wall := time.Now().UnixMicro()
	g.mu.Lock()
	g.micros, g.sequence = max(g.micros, now), max(g.sequence+1, wall)
	micros, sequence := g.micros, uint64(g.sequence)
	g.mu.Unlock()

	// Seven bits to a byte sort the same signed, as timeuuid, and unsigned, as uuid.
	tail := uint64(leastTail)
	for i := range 8 {
		tail |= sequence >> (7 * i) & 0x7F << (8 * i)
	}
	return types.AppendTimeUUID(make([]byte, 0, 16), micros*(types.TicksPerMilli/1000), tail)
}
