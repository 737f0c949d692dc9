package exec

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

func TestWritesThatLoadALargeCollectionTakeTurns(t *testing.T) {
	x, err := Open(engine.Options{InMemory: true, MemoryLimit: engine.MinMemoryLimit})
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close()
	run := func(ctx context.Context, format string, args ...any) error {
		return x.Execute(ctx, &session.Request{CQL: fmt.Sprintf(format, args...)}, new(session.Result))
	}
	mustRun := func(format string, args ...any) {
		if err := run(t.Context(), format, args...); err != nil {
			t.Fatal(err)
		}
	}
	const small, large = 2, 3000
	mustRun("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	mustRun("CREATE TABLE ks.t (k int PRIMARY KEY, l list<int>, v int)")
	for _, size := range []int{small, large} {
		mustRun("INSERT INTO ks.t (k, l) VALUES (%d, [%s0])", size, strings.Repeat("0, ", size-1))
	}
	turns := x.executions.Get().(*execution).writes.LargeRows
	for _, write := range []string{
		"UPDATE ks.t SET l[1] = 7 WHERE k = %d",
		"UPDATE ks.t SET l = l - [7] WHERE k = %d",
		"UPDATE ks.t SET v = 1 WHERE k = %d IF l != [1]",
		"INSERT INTO ks.t (k) VALUES (%d) IF NOT EXISTS",
	} {
		turns <- struct{}{}
		mustRun(write, small)
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if run(impatient, write, large) == nil {
			t.Errorf("%s did not wait for its turn", write)
		}
		cancel()
		<-turns
		if mustRun(write, large); len(turns) > 0 {
			t.Fatalf("%s kept the turn", write)
		}
	}
}
