package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mayfly-db/mayfly"
)

var mongoSeeds = flag.Uint64("mongo", 0, "compare expiry rules with MongoDB's TTL indexes over this many seeds")

const (
	comparedKeys  = 200
	comparedBeats = 8

	// beat leaves time for a few passes of MongoDB's monitor between two deadlines.
	beat = 6 * time.Second
)

// MongoDB's clock cannot be moved, so both stores run on the real one, and every
// deadline is on a beat. They are compared once its monitor has run, which is when
// they are meant to agree. The seeds go in step, to share the waiting.
func TestRulesAgainstMongoDB(t *testing.T) {
	if *mongoSeeds == 0 {
		t.Skip("needs MongoDB: run install-peers, and give -mongo 3")
	}
	r := &round{Context: t.Context(), root: t.TempDir()}
	err := r.within(func() error {
		mongo, err := startMongo(r, 1)
		if err == nil {
			compareRules(t, mongo.admin)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func compareRules(t *testing.T, mongo *mongoConn) {
	var pairs []*ruledPair
	now := time.Now().Truncate(time.Second)
	for seed := range *mongoSeeds {
		pairs = append(pairs, newRuledPair(t, mongo, seed+1, now))
	}
	var byChange, byTime int
	for range comparedBeats {
		for _, p := range pairs {
			byChange += p.removedBy(p.changeRule)
		}
		compareAll(pairs)
		for _, p := range pairs {
			p.writeSome()
			byTime += len(p.ours())
		}
		if now = now.Add(beat); time.Now().After(now) {
			t.Fatal("the machine is too busy to keep the beat")
		}
		time.Sleep(time.Until(now))
		for _, p := range pairs {
			p.now, byTime = now, byTime-len(p.ours())
		}
		compareAll(pairs)
	}
	if t.Logf("%d rows expired as time passed, and %d as rules changed", byTime, byChange); byTime == 0 || byChange == 0 {
		t.Error("too little expired")
	}
}

func compareAll(pairs []*ruledPair) {
	pairs[0].awaitMonitor()
	for _, p := range pairs {
		if ours, theirs := p.ours(), p.theirs(); time.Since(p.now) > beat {
			p.Fatal("the machine is too busy to keep the beat")
		} else if !slices.Equal(ours, theirs) {
			p.Fatalf("in %s Mayfly has\n%v\nand MongoDB\n%v", p.collection, ours, theirs)
		}
	}
}

// ruledPair is a table and a collection that are told the same.
type ruledPair struct {
	*testing.T
	*rand.Rand
	db         *mayfly.DB
	mongo      *mongoConn
	collection string
	now        time.Time       // the last beat
	ruled      map[string]bool // by column, which also names its rule
}

func newRuledPair(t *testing.T, mongo *mongoConn, seed uint64, now time.Time) *ruledPair {
	db, err := mayfly.Open("", &mayfly.Options{InMemory: true, Keyspace: "ks"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	p := &ruledPair{t, rand.New(rand.NewPCG(seed, 0)), db, mongo, fmt.Sprint("seed", seed), now, map[string]bool{}}
	p.exec("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	p.exec("CREATE TABLE t (k int PRIMARY KEY, at timestamp, times list<timestamp>, status text, n int)")
	p.writeSome()
	return p
}

func (p *ruledPair) removedBy(change func()) int {
	before := len(p.ours())
	change()
	return before - len(p.ours())
}

func (p *ruledPair) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *ruledPair) exec(cql string, args ...any) { p.must(p.db.Exec(p.Context(), cql, args...)) }

func (p *ruledPair) command(name string, options ...bson.E) bson.Raw {
	reply, err := p.mongo.command("bench", name, p.collection, options...)
	p.must(err)
	return bson.Raw(reply)
}

func (p *ruledPair) instant() time.Time { return p.now.Add(time.Duration(p.IntN(9)-4) * beat) }

// writeSome writes no row twice: MongoDB would revive one that the first write expired.
func (p *ruledPair) writeSome() {
	var updates bson.A
	for _, k := range p.Perm(comparedKeys)[:comparedKeys/2] {
		updates = append(updates, p.write(k))
	}
	p.command("update", bson.E{Key: "updates", Value: updates})
}

// write sets some columns of a row, whether or not it exists, and returns the same for MongoDB.
func (p *ruledPair) write(k int) bson.M {
	times := make([]time.Time, p.IntN(3))
	for i := range times {
		times[i] = p.instant()
	}
	all := bson.D{
		{Key: "at", Value: []any{p.instant(), p.instant(), nil}[p.IntN(3)]}, {Key: "times", Value: times},
		{Key: "status", Value: []any{"done", "open", nil}[p.IntN(3)]}, {Key: "n", Value: p.IntN(10)},
	}
	set, names, args := bson.D{}, "k", []any{k}
	for _, i := range p.Perm(len(all))[:1+p.IntN(len(all))] {
		set, names, args = append(set, all[i]), names+", "+all[i].Key, append(args, all[i].Value)
	}
	p.exec("INSERT INTO t ("+names+") VALUES (?"+strings.Repeat(", ?", len(set))+")", args...)
	return bson.M{"q": bson.M{"_id": k}, "u": bson.M{"$set": set}, "upsert": true}
}

var partialFilters = []struct {
	cql    string
	filter bson.M
}{
	{"", nil},
	{" WHERE status = 'done'", bson.M{"status": "done"}},
	{" WHERE n >= 3 AND status IN ('done', 'open')", bson.M{"n": bson.M{"$gte": 3}, "status": bson.M{"$in": bson.A{"done", "open"}}}},
}

func (p *ruledPair) changeRule() {
	column, after := []string{"at", "times"}[p.IntN(2)], time.Duration(p.IntN(5))*beat
	index := bson.M{"name": column, "expireAfterSeconds": int(after.Seconds())}
	switch where := partialFilters[p.IntN(len(partialFilters))]; {
	case !p.ruled[column]:
		if index["key"] = (bson.M{column: 1}); where.filter != nil {
			index["partialFilterExpression"] = where.filter
		}
		p.exec(fmt.Sprintf("CREATE EXPIRY %s ON t (%[1]s) AFTER ?%s", column, where.cql), after)
		p.command("createIndexes", bson.E{Key: "indexes", Value: bson.A{index}})
		p.ruled[column] = true
	case p.IntN(3) == 0:
		p.exec("DROP EXPIRY " + column)
		p.command("dropIndexes", bson.E{Key: "index", Value: column})
		p.ruled[column] = false
	default:
		p.exec("ALTER EXPIRY "+column+" AFTER ?", after)
		p.command("collMod", bson.E{Key: "index", Value: index})
	}
}

func (p *ruledPair) passes() int64 {
	reply, err := p.mongo.command("admin", "serverStatus", 1)
	p.must(err)
	return reply.Lookup("metrics", "ttl", "passes").AsInt64()
}

// awaitMonitor waits for a whole pass that begins after now.
func (p *ruledPair) awaitMonitor() {
	for last := p.passes() + 2; p.passes() < last; {
		time.Sleep(50 * time.Millisecond)
	}
}

// ours and theirs list the rows with enough of their values to tell a new row
// from a revived one.
func (p *ruledPair) ours() (listed []string) {
	rows, err := p.db.Query(p.Context(), "SELECT k, status, n, at, times FROM t")
	p.must(err)
	defer rows.Close()
	for rows.Next() {
		var row comparedRow
		p.must(rows.Scan(&row.K, &row.Status, &row.N, &row.At, &row.Times))
		listed = append(listed, row.String())
	}
	p.must(rows.Err())
	return slices.Sorted(slices.Values(listed))
}

func (p *ruledPair) theirs() (listed []string) {
	var rows []comparedRow
	p.must(p.command("find", bson.E{Key: "batchSize", Value: comparedKeys}).Lookup("cursor", "firstBatch").Unmarshal(&rows))
	for _, row := range rows {
		listed = append(listed, row.String())
	}
	return slices.Sorted(slices.Values(listed))
}

type comparedRow struct {
	K      int `bson:"_id"`
	Status string
	N      int
	At     time.Time
	Times  []time.Time
}

func (r comparedRow) String() string {
	return fmt.Sprintf("(%d %s %d %d %d)", r.K, r.Status, r.N, r.At.UnixMilli(), len(r.Times))
}
