package exec_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const benchRows = 10_000

// benchStore has a table of one-row partitions, and one of a single partition.
func benchStore(b *testing.B) *store {
	s := openStore(b, engine.Options{InMemory: true, PeriodicSync: true})
	s.mustRun("CREATE TABLE flat (k int PRIMARY KEY, v text)", "CREATE TABLE wide (k int, c int, v text, PRIMARY KEY (k, c))")
	for i := range benchRows {
		s.mustRun(fmt.Sprintf("INSERT INTO flat (k, v) VALUES (%d, 'a value of some length')", i),
			fmt.Sprintf("INSERT INTO wide (k, c, v) VALUES (0, %d, 'a value of some length')", i))
	}
	return s
}

// benchmark runs a statement that returns so many rows. Its one marker, if it
// has one, goes round the keys.
func benchmark(b *testing.B, statement string, prepared bool, rows int) {
	s := benchStore(b)
	req, key := session.Request{CQL: statement, Keyspace: s.keyspace}, ints(0)
	if prepared {
		req.Prepared = s.prepare(statement)
		req.Values = key[:len(req.Prepared.Parameters)]
	}
	var res session.Result
	ctx := b.Context()
	b.ReportAllocs()
	for i := uint32(0); b.Loop(); i++ {
		binary.BigEndian.PutUint32(key[0].Bytes, i%benchRows)
		if err := s.Execute(ctx, &req, &res); err != nil || res.Len() != rows {
			b.Fatalf("%d rows, %v", res.Len(), err)
		}
	}
}

func BenchmarkInsert(b *testing.B) {
	benchmark(b, "INSERT INTO flat (k, v) VALUES (?, 'a value of some length') USING TTL 3600", true, 0)
}

func BenchmarkInsertClustered(b *testing.B) {
	benchmark(b, "INSERT INTO wide (k, c, v) VALUES (0, ?, 'a value of some length')", true, 0)
}

func BenchmarkPointRead(b *testing.B) { benchmark(b, "SELECT v FROM flat WHERE k = ?", true, 1) }

func BenchmarkPointReadUnprepared(b *testing.B) {
	benchmark(b, "SELECT v FROM flat WHERE k = 7", false, 1)
}

func BenchmarkSlice(b *testing.B) {
	benchmark(b, "SELECT v FROM wide WHERE k = 0 AND c >= ? LIMIT 1", true, 1)
}

func BenchmarkScanPartition(b *testing.B) {
	benchmark(b, "SELECT * FROM wide WHERE k = 0", true, benchRows)
}

func BenchmarkScanTable(b *testing.B) { benchmark(b, "SELECT * FROM flat", true, benchRows) }

func BenchmarkCount(b *testing.B) { benchmark(b, "SELECT count(*) FROM flat", true, 1) }
