package mayfly_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly"
)

const (
	racingClients = 6
	racingKeys    = 3
	callsOfClient = 300

	// absent is the value of a register with no row.
	absent = 0
)

// request is one call on a key. A key names a register and a counter.
type request struct {
	*verb
	key, from, to int64
}

// verb is a kind of request: how the store runs it, and what it means.
type verb struct {
	table string
	run   func(context.Context, *mayfly.DB, request) (answer int64, err error)
	model func(state int64, r request) (answer, next int64)
}

// The answers of a conditional write that shows no value.
const (
	applied    = -1
	notApplied = -2
)

var (
	readRegister = &verb{"registers", reading(`SELECT v FROM registers WHERE k = ? AND c = 0`), modelRead}
	readCounter  = &verb{"counters", reading(`SELECT n FROM counters WHERE k = ?`), modelRead}

	create = &verb{"registers",
		func(ctx context.Context, db *mayfly.DB, r request) (int64, error) {
			return conditional(ctx, db, `INSERT INTO registers (k, c, v) VALUES (?, 0, ?) IF NOT EXISTS`, r.key, r.to)
		},
		func(state int64, r request) (int64, int64) { return modelSwap(state, request{from: absent, to: r.to}) },
	}
	swap = &verb{"registers",
		func(ctx context.Context, db *mayfly.DB, r request) (int64, error) {
			return conditional(ctx, db, `UPDATE registers SET v = ? WHERE k = ? AND c = 0 IF v = ?`, r.to, r.key, r.from)
		},
		modelSwap,
	}
	swapInBatch = &verb{"registers",
		func(ctx context.Context, db *mayfly.DB, r request) (int64, error) {
			return conditional(ctx, db, `BEGIN BATCH
				UPDATE registers SET v = ? WHERE k = ? AND c = 1;
				UPDATE registers SET v = ? WHERE k = ? AND c = 0 IF v = ?
				APPLY BATCH`, r.from, r.key, r.to, r.key, r.from)
		},
		modelSwap,
	}
	remove = &verb{"registers",
		func(ctx context.Context, db *mayfly.DB, r request) (int64, error) {
			return conditional(ctx, db, `DELETE FROM registers WHERE k = ? AND c = 0 IF v = ?`, r.key, r.from)
		},
		func(state int64, r request) (int64, int64) {
			return modelSwap(state, request{from: r.from, to: absent})
		},
	}
	increment = &verb{"counters",
		func(ctx context.Context, db *mayfly.DB, r request) (int64, error) {
			return applied, db.Exec(ctx, `UPDATE counters SET n = n + ? WHERE k = ?`, r.to, r.key)
		},
		func(state int64, r request) (int64, int64) { return applied, state + r.to },
	}
)

func modelRead(state int64, _ request) (answer, next int64) { return state, state }

func modelSwap(state int64, r request) (answer, next int64) {
	switch state {
	case r.from:
		return applied, r.to
	case absent:
		return notApplied, state
	}
	return state, state
}

func reading(cql string) func(context.Context, *mayfly.DB, request) (int64, error) {
	return func(ctx context.Context, db *mayfly.DB, r request) (value int64, err error) {
		rows, err := db.Query(ctx, cql, r.key)
		if err != nil {
			return 0, err
		}
		defer rows.Close()
		if !rows.Next() {
			return absent, rows.Err()
		}
		err = rows.Scan(&value)
		return value, err
	}
}

// conditional returns applied, or the value that made the condition false, or notApplied.
func conditional(ctx context.Context, db *mayfly.DB, cql string, args ...any) (int64, error) {
	rows, err := db.Query(ctx, cql, args...)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	if !rows.Next() {
		return 0, fmt.Errorf("no verdict: %w", rows.Err())
	}
	ok, found := false, int64(notApplied)
	dest := []any{&ok}
	for range rows.Columns()[1:] {
		dest = append(dest, &found) // the value is the last column
	}
	if err := rows.Scan(dest...); err != nil || ok {
		return applied, err
	}
	return found, nil
}

// registersAndCounters specifies each of them as one number.
var registersAndCounters = porcupine.Model{
	Init: func() any { return int64(absent) },
	Step: func(state, input, output any) (bool, any) {
		r := input.(request)
		answer, next := r.model(state.(int64), r)
		return answer == output, next
	},
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byObject := map[string][]porcupine.Operation{}
		for _, op := range history {
			r := op.Input.(request)
			object := fmt.Sprint(r.table, r.key)
			byObject[object] = append(byObject[object], op)
		}
		return slices.Collect(maps.Values(byObject))
	},
}

// race has clients send random requests at once, and flush or compact between
// them. The seed fixes the requests, though not how they interleave.
func race(t *testing.T, seed uint64, verbs ...*verb) porcupine.CheckResult {
	db := open(t,
		`CREATE TABLE registers (k bigint, c int, v bigint, PRIMARY KEY (k, c))`,
		`CREATE TABLE counters (k bigint PRIMARY KEY, n counter)`)
	var clock atomic.Int64
	histories := make([][]porcupine.Operation, racingClients)
	clients, ctx := errgroup.WithContext(t.Context())
	for client := range racingClients {
		random := rand.New(rand.NewPCG(seed, uint64(client)))
		clients.Go(func() error {
			for range callsOfClient {
				r := request{verbs[random.IntN(len(verbs))], random.Int64N(racingKeys), 1 + random.Int64N(3), 1 + random.Int64N(3)}
				start := clock.Add(1)
				answer, err := r.run(ctx, db, r)
				histories[client] = append(histories[client],
					porcupine.Operation{ClientId: client, Input: r, Call: start, Output: answer, Return: clock.Add(1)})
				if err == nil {
					err = maintain(ctx, db, random)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(t, clients.Wait())
	return porcupine.CheckOperationsTimeout(registersAndCounters, slices.Concat(histories...), time.Minute)
}

func maintain(ctx context.Context, db *mayfly.DB, random *rand.Rand) error {
	switch random.IntN(200) {
	case 0:
		return db.Exec(ctx, `CALL compact(tables = ['app'])`)
	case 1, 2, 3:
		return db.Exec(ctx, `CALL flush(tables = ['app'])`)
	}
	runtime.Gosched()
	return nil
}

func TestConditionalWritesAndCountersAreLinearizable(t *testing.T) {
	for seed := range uint64(5) {
		if got := race(t, seed, readRegister, create, swap, swapInBatch, remove, readCounter, increment); got != porcupine.Ok {
			t.Errorf("seed %d: the history is %s", seed, got)
		}
	}
}

// A client that reads and then writes does what a store without locks would.
func TestAReadThenAWriteIsNotLinearizable(t *testing.T) {
	unlockedSwap := &verb{"registers", func(ctx context.Context, db *mayfly.DB, r request) (int64, error) {
		state, err := readRegister.run(ctx, db, r)
		answer, _ := modelSwap(state, r)
		if runtime.Gosched(); err == nil && answer == applied {
			err = db.Exec(ctx, `UPDATE registers SET v = ? WHERE k = ? AND c = 0`, r.to, r.key)
		}
		return answer, err
	}, modelSwap}
	for seed := range uint64(20) {
		if race(t, seed, readRegister, create, unlockedSwap, remove) == porcupine.Illegal {
			return
		}
	}
	t.Error("no lost update was noticed")
}
