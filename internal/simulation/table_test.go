package simulation

import (
	"fmt"
	"math/rand/v2"
)

// table is a table's schema and the model of its contents.
type table struct {
	name             string
	keyOnly          bool
	descending       [2]bool
	grace            int64 // in milliseconds
	defaultTTL       int
	partitionByToken []int

	// history has every fact. stored lacks those that manual compactions purged.
	history, stored facts
	source          int

	rules map[string]rule // nil in a table that never gets any
}

func newTable(random *rand.Rand, name string, keyOnly bool) *table {
	return &table{
		name: name, keyOnly: keyOnly,
		descending: [2]bool{random.IntN(2) == 0, random.IntN(2) == 0},
		grace:      pick(random, int64(0), 0, 5_000, 60_000, 864_000_000),
		defaultTTL: pick(random, 0, 0, 30),
		// The order of the Murmur3 tokens of the ints 0 to 3 in Cassandra.
		partitionByToken: []int{1, 0, 2, 3},
		history:          facts{}, stored: facts{},
	}
}

func (t *table) create(compaction string) string {
	columns := "s text static, a text, b text, m map<int, text>,"
	if t.keyOnly {
		columns = ""
	}
	return fmt.Sprintf(`CREATE TABLE %s (p int, c1 int, c2 int, %s PRIMARY KEY (p, c1, c2))
		WITH CLUSTERING ORDER BY (c1 %s, c2 %s) AND gc_grace_seconds = %d AND default_time_to_live = %d AND compaction = %s`,
		t.name, columns, direction(t.descending[0]), direction(t.descending[1]), t.grace/1000, t.defaultTTL, compaction)
}

func direction(descending bool) string {
	if descending {
		return "DESC"
	}
	return "ASC"
}

func (t *table) add(at place, f fact) {
	f.source = t.source
	t.history[at] = append(t.history[at], f)
	t.stored[at] = append(t.stored[at], f)
}

func (t *table) clone() *table {
	cloned := *t
	cloned.history, cloned.stored = t.history.clone(), t.stored.clone()
	cloned.rules = cloneRules(t.rules)
	return &cloned
}

// slice is a restriction on the clustering columns, and the points it selects.
type slice struct {
	cql      string
	from, to int // inclusive
}

var wholePartition = slice{"", 0, points - 1}

func randomSlice(random *rand.Rand) slice {
	first := random.IntN(firsts)
	s := slice{fmt.Sprintf(" AND c1 = %d", first), first*pointsPerFirst + 1, (first+1)*pointsPerFirst - 1}
	column, values := "c2", seconds
	// The first and last point of a value of the restricted column.
	extent := func(value int) (int, int) { return rowPoint(first, value), rowPoint(first, value) }
	switch random.IntN(5) {
	case 0:
		return s
	case 1, 2:
		s, column, values = wholePartition, "c1", firsts
		extent = func(value int) (int, int) { return value*pointsPerFirst + 1, (value+1)*pointsPerFirst - 1 }
	}
	bounds := 1 + random.IntN(3)
	if low := random.IntN(values); bounds&1 != 0 {
		start, end := extent(low)
		operator := pick(random, ">", ">=")
		if s.from = start; operator == ">" {
			s.from = end + 1
		}
		s.cql += fmt.Sprintf(" AND %s %s %d", column, operator, low)
	}
	if high := random.IntN(values); bounds&2 != 0 {
		start, end := extent(high)
		operator := pick(random, "<", "<=")
		if s.to = end; operator == "<" {
			s.to = start - 1
		}
		s.cql += fmt.Sprintf(" AND %s %s %d", column, operator, high)
	}
	return s
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
