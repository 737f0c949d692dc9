package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// ledger is what the statements that are not plain writes have done: counters,
// conditions, list appends, schema changes, roles and snapshots. It is a value.
type ledger struct {
	inUse bool

	hits   [2]int64 // which one batch raises together
	leases [2]lease
	queue  string // the elements of a list
	role   int    // 1 if it exists, and 2 if it also has a grant
	side   side
	kept   *snapshot
}

type lease struct{ owner, expiry int64 }

// side is a keyspace that comes and goes, with a type and a table. A zero is
// something that does not exist.
type side struct {
	keyspace, extra bool
	fields, comment int
	rows            [2]struct{ v, extra int }
}

type snapshot struct {
	index int
	table *table
	hits  [2]int64
	taken int64
}

func (w *world) withLedger() *world {
	w.execute("CREATE TABLE hits (k int PRIMARY KEY, n counter)")
	w.execute("UPDATE hits SET n = n + 0 WHERE k IN (0, 1)")
	w.execute("CREATE TABLE leases (k int PRIMARY KEY, owner bigint, queue list<int>) WITH gc_grace_seconds = 0")
	w.ledger.inUse = true
	return w
}

// expectation is a query and its rows, on one line. It has none if it is refused.
type expectation struct{ cql, rows string }

func rowIf(exists bool, values ...any) string {
	if !exists {
		return ""
	}
	return formatRow(values)
}

func (l *ledger) expectations(now int64) []expectation {
	var leases, values, extras, indexed string
	for k, held := range l.leases {
		leases += rowIf(held.expiry > now, k, held.owner, held.expiry-now)
	}
	for _, k := range []int{1, 0} { // by token
		row := l.side.rows[k]
		values += rowIf(row.v != 0, k, row.v)
		indexed += rowIf(row.extra != 0, k, row.extra)
	}
	extras = rowIf(l.side.extra, "extra")
	return []expectation{
		{"SELECT n FROM hits WHERE k IN (0, 1)", rowIf(true, l.hits[0]) + rowIf(true, l.hits[1])},
		{"SELECT k, owner, PTTL(owner) FROM leases WHERE k IN (0, 1)", leases},
		{"SELECT queue FROM leases WHERE k = 2", rowIf(l.queue != "", "["+strings.TrimSpace(l.queue)+"]")},
		{"LIST ROLES OF ann", rowIf(l.role > 0, "ann", false, false, map[string]string{}, "ALL")},
		{"LIST SELECT OF ann", rowIf(l.role > 1, "ann", "ann", "<table ks.leases>", "SELECT")},
		{"SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = 'side'", rowIf(l.side.keyspace, "side")},
		{"SELECT field_types FROM system_schema.types WHERE keyspace_name = 'side'", rowIf(l.side.fields > 0, slices.Repeat([]string{"int"}, l.side.fields))},
		{"SELECT comment FROM system_schema.tables WHERE keyspace_name = 'side'", rowIf(l.side.comment > 0, l.side.comment)},
		{"SELECT column_name FROM system_schema.columns WHERE keyspace_name = 'side' AND table_name = 't' AND column_name = 'extra'", extras},
		{"SELECT k, v FROM side.t WHERE c = 0 ALLOW FILTERING", values},
		{"SELECT k, extra FROM side.t WHERE extra > 0 ALLOW FILTERING", indexed},
	}
}

func (w *world) ledgerDifference(from state) string {
	if !from.ledger.inUse {
		return ""
	}
	for _, want := range from.ledger.expectations(from.now) {
		var rows []string
		if err := w.try(want.cql, &rows); !errors.Is(err, cqlerr.Invalid) {
			w.must(err)
		}
		w.trace = w.trace[:len(w.trace)-1]
		if got := strings.Join(rows, ""); got != want.rows {
			return fmt.Sprintf("%s gives %q, want %q", want.cql, got, want.rows)
		}
	}
	if kept := strings.Contains(fmt.Sprint(w.execute("CALL listsnapshots()")), "kept "); kept != (from.ledger.kept != nil) {
		return fmt.Sprint("that the snapshot exists is ", kept)
	}
	return ""
}

// stepLedger runs one statement. Each shows in the expectations, so a failed one
// is repeated only if it left no trace.
func (w *world) stepLedger() {
	a := pick(w.random, w.planUpdate, w.planUpdate, w.planSide, w.planSide, w.planSide, w.planRole, w.planSnapshot)()
	if a.again == "" {
		a.done = func() bool { return w.ledgerDifference(w.state) == "" }
	}
	w.run(a)
}

func (w *world) planUpdate() action {
	l, k, n := &w.ledger, w.random.IntN(2), 1+w.random.Int64N(1000)
	held := l.leases[k].expiry > w.now
	grantIf := func(applied bool) func() {
		return func() {
			if applied {
				l.leases[k] = lease{n, w.now + 10_000}
			}
		}
	}
	owner := pick(w.random, l.leases[k].owner, l.leases[k].owner, 0)
	return pick(w.random,
		action{cql: fmt.Sprintf("UPDATE hits SET n = n - %d WHERE k = %d", n, k), effect: func() { l.hits[k] -= n }},
		action{
			cql:    "BEGIN COUNTER BATCH UPDATE hits SET n = n + 1 WHERE k = 0; UPDATE hits SET n = n + 2 WHERE k = 1; APPLY BATCH",
			effect: func() { l.hits = [2]int64{l.hits[0] + 1, l.hits[1] + 2} },
		},
		action{cql: fmt.Sprintf("INSERT INTO leases (k, owner) VALUES (%d, %d) IF NOT EXISTS USING TTL 10", k, n), effect: grantIf(!held)},
		action{
			cql:    fmt.Sprintf("UPDATE leases USING TTL 10 SET owner = %d WHERE k = %d IF owner = %d", n, k, owner),
			effect: grantIf(held && owner != 0),
		},
		action{cql: fmt.Sprintf("DELETE FROM leases WHERE k = %d IF EXISTS", k), effect: func() { l.leases[k] = lease{} }},
		action{cql: fmt.Sprintf("UPDATE leases SET queue = queue + [%d] WHERE k = 2", n), effect: func() { l.queue += fmt.Sprint(" ", n) }},
	)
}

func (w *world) planRole() action {
	next := (w.ledger.role + 1) % 3
	return action{cql: []string{"DROP ROLE ann", "CREATE ROLE ann", "GRANT SELECT ON leases TO ann"}[next], effect: func() { w.ledger.role = next }}
}

func (w *world) planSide() action {
	s, k, n := &w.ledger.side, w.random.IntN(2), 1+w.random.IntN(1000)
	options := pick(w.random, "purge_within = '1m'", "purge_within = 0", "compression = {'enabled': 'false'}",
		"compaction = {'class': 'LeveledCompactionStrategy'}")
	switch choice := w.random.IntN(12); {
	case !s.keyspace:
		return action{cql: "CREATE KEYSPACE side" + replication, effect: func() { s.keyspace = true }}
	case s.fields == 0:
		return action{cql: "CREATE TYPE side.u (f0 int)", effect: func() { s.fields = 1 }}
	case s.comment == 0:
		return action{
			cql:    "CREATE TABLE side.t (k int, c int, v int, u frozen<u>, PRIMARY KEY (k, c)) WITH comment = '1'",
			effect: func() { s.comment = 1 },
		}
	case choice == 0:
		return pick(w.random,
			action{cql: "DROP KEYSPACE side", effect: func() { *s = side{} }},
			action{cql: "DROP TABLE side.t", effect: func() { *s = side{keyspace: true, fields: s.fields} }})
	case choice == 1:
		return action{cql: fmt.Sprintf("ALTER TYPE side.u ADD f%d int", s.fields), effect: func() { s.fields++ }}
	case choice == 2:
		return action{cql: fmt.Sprintf("ALTER TABLE side.t WITH comment = '%d' AND %s", s.comment+1, options), effect: func() { s.comment++ }}
	case choice == 3:
		return action{cql: "CREATE INDEX IF NOT EXISTS ON side.t (c)", effect: func() {}}
	case !s.extra:
		return action{cql: "ALTER TABLE side.t ADD extra int", effect: func() { s.extra = true }}
	case choice < 6:
		return action{cql: "ALTER TABLE side.t DROP extra", effect: func() { s.extra, s.rows[0].extra, s.rows[1].extra = false, 0, 0 }}
	}
	return action{
		cql:    fmt.Sprintf("INSERT INTO side.t (k, c, v, extra) VALUES (%d, 0, %d, %[2]d)", k, n),
		effect: func() { s.rows[k].v, s.rows[k].extra = n, n },
	}
}

// planSnapshot keeps and restores two tables together.
func (w *world) planSnapshot() action {
	l, i := &w.ledger, w.random.IntN(len(w.tables))
	switch {
	case l.kept == nil:
		return action{
			cql:    fmt.Sprintf("CALL snapshot(tag = 'kept', tables = ['ks.hits', 'ks.%s'])", w.tables[i].name),
			effect: func() { l.kept = &snapshot{i, w.tables[i].clone(), l.hits, w.now} },
		}
	case w.random.IntN(2) == 0:
		return action{cql: "CALL clearsnapshot(all_tags = true)", effect: func() { l.kept = nil }}
	}
	const restore = "CALL restore(tag = 'kept')"
	return action{cql: restore, again: restore, effect: func() {
		w.tables[l.kept.index], l.hits = l.kept.table.clone(), l.kept.hits
		w.tables[l.kept.index].erase(l.kept.taken, w.now)
	}}
}
