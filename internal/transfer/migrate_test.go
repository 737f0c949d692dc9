package transfer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/transfer"
	"github.com/mayfly-db/mayfly/internal/transfer/migrate"
)

func TestMigrateBetweenStores(t *testing.T) {
	source, target := newStore(t, frozen).createApp(), newStore(t, frozen)
	for range 2 {
		source.migrate(target, migrate.Options{})
		wantEqual(t, target.dump(), source.dump())
		wantEqual(t, target.run(readApp), source.run(readApp))
	}
}

func TestMigrateKeepsLifetimesAcrossClocks(t *testing.T) {
	source, target := newStore(t, frozen).createApp(), newStore(t, engine.Options{TestClock: true})
	source.run("ADVANCE CLOCK 600s")
	source.migrate(target, migrate.Options{})
	wantEqual(t, target.run(`SELECT ttl(v) FROM "Wide" WHERE v = 'x'`), "3000")
}

func TestMigrateChoosesAndReplicates(t *testing.T) {
	source, target := newStore(t, frozen).createApp(), newStore(t, frozen)
	_, err := source.prepare(target, migrate.Options{Selection: transfer.Selection{Skip: []string{"app.member"}}})
	wantError(t, err, "did you mean app.members")
	_, err = source.prepare(target, migrate.Options{Replication: "{'class': 'SimpleStrategy'}; DROP KEYSPACE app"})
	wantError(t, err, "--replication takes")
	source.migrate(target, migrate.Options{Replication: "3", Selection: transfer.Selection{Skip: []string{`app."Wide"`, "app.counts"}}})
	wantEqual(t, target.run("DESCRIBE TABLES"), "'app' 'table' 'members'\n'app' 'table' 'scalars'")
	if got := target.run("DESCRIBE ONLY KEYSPACE app"); !strings.Contains(got, "NetworkTopologyStrategy") {
		t.Errorf("got %s", got)
	}
}

func TestVerifyFindsDifferences(t *testing.T) {
	const row = ` WHERE p = '' AND q = 1 AND c = 1.50 AND e = ''`
	source := newStore(t, frozen).createApp()
	for change, want := range map[string]string{
		`DELETE FROM members WHERE team = 1`:                                "(1, 'ann') is missing from the target",
		`INSERT INTO members (team, name) VALUES (1, 'bob')`:                "(1, 'bob') is only in the target",
		`INSERT INTO members (team, name) VALUES (1, 'ann')`:                "another write time in its marker",
		`UPDATE counts SET hits = hits + 1 WHERE k = 1 AND c = 1`:           "another value in column hits",
		`UPDATE "Wide" SET l = l + ['last']` + row:                          "more of column l",
		`DELETE vec FROM "Wide"` + row:                                      "less of column vec",
		`UPDATE "Wide" USING TIMESTAMP 1000 AND TTL 3601 SET v = 'x'` + row: "another deadline in column v",
	} {
		target := newStore(t, frozen)
		source.migrate(target, migrate.Options{})
		target.run(change)
		m, err := source.prepare(target, migrate.Options{})
		must(t, err)
		_, err = m.Verify(t.Context())
		wantError(t, err, want)
	}
}

// createLedger makes rows of the two kinds that writing twice would double.
func (e end) createLedger(rows int) end {
	e.create("CREATE TABLE lists (k int PRIMARY KEY, l list<int>); CREATE TABLE totals (k int PRIMARY KEY, n counter)")
	for k := range rows {
		e.run(fmt.Sprintf(`INSERT INTO lists (k, l) VALUES (%[1]d, [%[1]d, 1, 1]) USING TTL 7200; UPDATE lists SET l = l + [2] WHERE k = %[1]d;
			UPDATE totals SET n = n + %[1]d WHERE k = %[1]d`, k))
	}
	return e
}

const readLedger = "SELECT k, l, writetime(l) FROM lists; SELECT * FROM totals"

// interrupt copies until so many ranges are done.
func (e end) interrupt(to end, options migrate.Options, ranges int32) {
	ctx, cancel := context.WithCancel(e.t.Context())
	defer cancel()
	var done atomic.Int32
	options.Progress = func(int64) {
		if done.Add(1) == ranges {
			cancel()
		}
	}
	m, err := e.prepare(to, options)
	must(e.t, err)
	_, err = m.Copy(ctx)
	wantError(e.t, err, "canceled")
}

func checkResume(t *testing.T, source, target end) {
	options := migrate.Options{Journal: filepath.Join(t.TempDir(), "state")}
	source.interrupt(target, options, migrate.Ranges/2)
	source.interrupt(target, options, migrate.Ranges*3/2)
	if rows := source.migrate(target, options); rows == 0 || rows >= 500 {
		t.Errorf("the last run copied %d rows, with half of one table of 500 left", rows)
	}
	if _, err := os.Stat(options.Journal); err == nil {
		t.Error("the journal outlasts the migration")
	}
	source.migrate(target, options)
	wantEqual(t, target.run(readLedger), source.run(readLedger))

	// A journal says nothing of a table that has been made anew.
	source.interrupt(target, options, migrate.Ranges/2)
	target.run("DROP TABLE lists; CREATE TABLE lists (k int PRIMARY KEY, l list<int>)")
	source.migrate(target, options)
}

func TestMigrateResumes(t *testing.T) {
	checkResume(t, newStore(t, frozen).createLedger(500), newStore(t, frozen))
}

func TestJournalIsNotAnyFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "notes")
	must(t, os.WriteFile(name, []byte("mine\n"), 0o600))
	m, err := newStore(t, frozen).createLedger(1).prepare(newStore(t, frozen), migrate.Options{Journal: name})
	must(t, err)
	_, err = m.Copy(t.Context())
	wantError(t, err, "not the state of a migration")
	wantEqual(t, readFile(t, name), "mine\n")
}
