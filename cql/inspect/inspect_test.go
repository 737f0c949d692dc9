package inspect_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const partitions = 3

var table = admin.Selection{Tables: []string{"ks.t"}}

// history is a table after random writes, deletions, flushes and waits.
type history struct {
	*testing.T
	session session.Session
}

func forHistories(t *testing.T, test func(history)) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, err := exec.Open(engine.Options{InMemory: true, TestClock: true, Foreground: true})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			h := history{t, s}
			h.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
			h.run("CREATE TABLE ks.t (k int, c int, at timestamp, v int, m map<int, int>, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 20 " +
				"AND CLUSTERING ORDER BY (c " + []string{"ASC", "DESC"}[seed%2] + ")")
			h.run("CALL setautocompaction(disable = true)")
			random := rand.New(rand.NewPCG(seed, 0))
			for range 80 {
				h.run(randomStep(random))
				h.run("ADVANCE CLOCK 1ms") // so that no two sources hold the very same tombstone
			}
			test(h)
		})
	}
}

func randomStep(r *rand.Rand) string {
	// Few timestamps make many ties.
	k, c, v := r.IntN(partitions), r.IntN(6), r.IntN(4)
	using := fmt.Sprint("USING TIMESTAMP ", r.IntN(40))
	expiring := fmt.Sprint(using, " AND TTL ", r.IntN(3)*15)
	row := fmt.Sprintf("WHERE k = %d AND c = %d", k, c)
	return []string{
		fmt.Sprintf("INSERT INTO ks.t (k, c, v) VALUES (%d, %d, %d) %s", k, c, v, expiring),
		fmt.Sprintf("UPDATE ks.t %s SET v = %d %s", expiring, v, row),
		fmt.Sprintf("UPDATE ks.t %s SET m[%d] = %d %s", expiring, r.IntN(3), v, row),
		fmt.Sprintf("UPDATE ks.t %s SET m = {%d: %d} %s", expiring, r.IntN(3), v, row),
		fmt.Sprintf("DELETE v, m[%d] FROM ks.t %s %s", v, using, row),
		fmt.Sprintf("DELETE FROM ks.t %s %s", using, row),
		fmt.Sprintf("DELETE FROM ks.t USING TIMESTAMP %d WHERE k = %d AND c >= %d AND c < %d", r.IntN(20), k, c, c+1+v),
		fmt.Sprintf("DELETE FROM ks.t USING TIMESTAMP %d WHERE k = %d", r.IntN(8), k),
		"CALL flush()",
		"ADVANCE CLOCK 4s",
	}[r.IntN(10)]
}

func (h history) run(statement string) *session.Result {
	h.Helper()
	var res session.Result
	if err := h.session.Execute(h.Context(), &session.Request{CQL: statement}, &res); err != nil {
		h.Fatalf("%s: %v", statement, err)
	}
	return &res
}

func one[A, R any](h history, action *admin.Action[A, R], args A) R {
	h.Helper()
	rows, err := action.Run(h.Context(), h.session, args)
	if err != nil || len(rows) != 1 {
		h.Fatalf("%s: got %d rows, %v", action.Name, len(rows), err)
	}
	return rows[0]
}

// selected lists the cells that a SELECT returns, as an explanation names them.
func (h history) selected(k int) (cells []string) {
	res := h.run(fmt.Sprint("SELECT JSON c, v, m FROM ks.t WHERE k = ", k))
	for i := range res.Len() {
		var row struct {
			C int
			V *int
			M map[int]int
		}
		if err := json.Unmarshal(res.Row(i)[0], &row); err != nil {
			h.Fatal(err)
		}
		if row.V != nil {
			cells = append(cells, fmt.Sprintf("row c = %d v %d", row.C, *row.V))
		}
		for key, value := range row.M {
			cells = append(cells, fmt.Sprintf("row c = %d m[%d] %d", row.C, key, value))
		}
	}
	return slices.Sorted(slices.Values(cells))
}

func (h history) checkExplanations() {
	for k := range partitions {
		var visible []string
		for _, v := range one(h, admin.Explain, admin.ExplainArgs{Selection: table, Key: fmt.Sprint(k), Limit: 1000}).Explanation.Versions {
			if v.State == inspect.Live && v.Kind == "write" && v.Column != "at" {
				visible = append(visible, v.Row+" "+v.Column+" "+v.Value)
			}
		}
		// Two sources may hold the very same value.
		slices.Sort(visible)
		if got, want := slices.Compact(visible), h.selected(k); !slices.Equal(got, want) {
			h.Errorf("partition %d: explain shows %q, but SELECT returns %q", k, got, want)
		}
	}
}

func TestExplainAgreesWithSelect(t *testing.T) { forHistories(t, history.checkExplanations) }

func TestExplainAgreesWithSelectUnderAnExpiryRule(t *testing.T) {
	forHistories(t, func(h history) {
		h.run("CREATE EXPIRY soon ON ks.t (at) AFTER 10s")
		random := rand.New(rand.NewPCG(1, 1))
		for i := range 40 {
			h.run(fmt.Sprintf("UPDATE ks.t SET at = toTimestamp(now()), v = %d WHERE k = %d AND c = %d", i, i%partitions, random.IntN(6)))
			if h.run(randomStep(random)); i%10 == 9 {
				h.run("ADVANCE CLOCK 4s")
				h.checkExplanations()
			}
		}
	})
}

func TestGraveyardAgreesWithTheCountsAndWithCompaction(t *testing.T) {
	forHistories(t, func(h history) {
		h.run("CALL flush()")
		g, counts := one(h, admin.Tombstones, admin.TombstonesArgs{Selection: table}).Graveyard, one(h, admin.Measure, admin.MeasureArgs{}).Counts
		var inPartitions, inSources int64
		for _, p := range g.Worst {
			inPartitions += p.Tombstones
		}
		for _, s := range g.Sources {
			inSources += s.WithinGrace + s.Blocked + s.Purgeable
		}
		if g.Census.Tombstones() != counts.Tombstones || inPartitions != counts.Tombstones || g.Shadowed != counts.Shadowed {
			h.Errorf("got %+v in all and %d by partition, but cfstats counts %+v", g.Census, inPartitions, counts)
		}
		if inSources != counts.Tombstones {
			h.Errorf("the sources hold %d tombstones, but cfstats counts %d", inSources, counts.Tombstones)
		}
		if !slices.IsSortedFunc(g.Worst, func(a, b inspect.Partition) int { return int(b.Tombstones - a.Tombstones) }) {
			h.Errorf("the worst partitions are out of order: %+v", g.Worst)
		}

		// In the end, the space that was foretold has come back.
		h.run("ADVANCE CLOCK 1h")
		h.run("CALL compact()")
		left := one(h, admin.Tombstones, admin.TombstonesArgs{Selection: table}).Graveyard.Bytes
		if foretold := g.Bytes - g.Forecast[len(g.Forecast)-1].Bytes; max(left-foretold, foretold-left) > g.Bytes/10 {
			h.Errorf("of %d bytes, %d are left, but the forecast said %d", g.Bytes, left, foretold)
		}
	})
}

func (h history) dump(pieceBytes int64) string {
	var text strings.Builder
	for args := (admin.DumpArgs{Selection: table, PieceBytes: pieceBytes}); !args.Cursor.Finished(); {
		piece := one(h, admin.Dump, args)
		text.WriteString(piece.Text)
		args.Cursor = piece.Cursor
	}
	return text.String()
}

func TestDumpCanPauseAnywhere(t *testing.T) {
	forHistories(t, func(h history) {
		whole := h.dump(0)
		if !json.Valid([]byte(whole)) || strings.Count(whole, `"start"`) != strings.Count(whole, `"end"`) {
			h.Fatalf("the dump is not JSON with paired bounds:\n%s", whole)
		}
		forged := admin.DumpArgs{Selection: table, Cursor: inspect.DumpCursor{Started: true, Remaining: []uint64{1}}}
		if _, err := admin.Dump.Run(h.Context(), h.session, forged); !errors.Is(err, cqlerr.Invalid) {
			h.Errorf("a cursor with no position gave %v", err)
		}
		if pieces := h.dump(1); pieces != whole {
			h.Errorf("in pieces:\n%s\nwhole:\n%s", pieces, whole)
		}
	})
}
