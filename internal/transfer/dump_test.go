package transfer_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/transfer/dump"
	"github.com/mayfly-db/mayfly/internal/transfer/migrate"
)

var update = flag.Bool("update", false, "rewrite testdata/app.jsonl")

func TestDumpRoundTrips(t *testing.T) {
	source, target := newStore(t, frozen).createApp(), newStore(t, frozen)
	text := source.dump()
	if *update {
		must(t, os.WriteFile("testdata/app.jsonl", []byte(text), 0o644))
	}
	for line := range strings.Lines(text) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	for range 2 {
		must(t, target.load(text))
		wantEqual(t, target.run(readApp), source.run(readApp))
		wantEqual(t, target.dump(), text)
	}
	for _, step := range []string{
		`UPDATE "Wide" SET l = l + ['z'], sl = [0] + sl WHERE p = '' AND q = 1 AND c = 1.50 AND e = ''`,
		`UPDATE counts SET hits = hits + 1 WHERE k = 1 AND c = 1`,
		`ADVANCE CLOCK 3599999ms`, `ADVANCE CLOCK 1ms`,
		`DELETE st FROM "Wide" WHERE p = '' AND q = 1 AND c = 2 AND e = 'e'`,
	} {
		const read = `; SELECT * FROM "Wide"; SELECT * FROM counts`
		wantEqual(t, target.run(step+read), source.run(step+read))
	}
}

func TestFormatIsPinned(t *testing.T) {
	pinned, target := readFile(t, "testdata/app.jsonl"), newStore(t, frozen)
	must(t, target.load(pinned))
	wantEqual(t, target.run(readApp), newStore(t, frozen).createApp().run(readApp))
	_, wantRows, _ := strings.Cut(pinned, `{"keyspace"`)
	_, gotRows, _ := strings.Cut(target.dump(), `{"keyspace"`)
	wantEqual(t, checksums.ReplaceAllString(gotRows, ""), checksums.ReplaceAllString(wantRows, ""))
}

var checksums = regexp.MustCompile(`,"crc":"\w+"`)

func TestDamageIsNamedByLine(t *testing.T) {
	text := newStore(t, frozen).createApp().dump()
	lines := slices.Collect(strings.Lines(text))
	target := newStore(t, frozen)
	for i := 1; i < len(lines); i++ {
		before, line, after := strings.Join(lines[:i], ""), lines[i], strings.Join(lines[i+1:], "")
		here := fmt.Sprintf("line %d: ", i+1)
		wantError(t, target.load(before), fmt.Sprintf("line %d: ", i), "truncated")
		wantError(t, target.load(before+line[:len(line)/2]), here, "truncated")
		wantError(t, target.load(before+strings.Replace(line, "e", "f", 1)+after), here, "checksum")
		if after != "" {
			wantError(t, target.load(before+after), here, "checksum")
		}
	}
	wantError(t, target.load(""), "empty")
	wantError(t, target.load("k,v\n1,2\n"), "line 1: this is not a dump")
	wantError(t, target.load(strings.Replace(text, `"version":1`, `"version":2`, 1)), "version 2")
	wantError(t, target.load(text+text), "more follows")
	must(t, target.load("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n\r\n")))
}

func TestEditedDumpIsChecked(t *testing.T) {
	text, target := newStore(t, frozen).createApp().dump(), newStore(t, frozen)
	for _, edit := range [][3]string{
		{`"ty":-128`, `"ty":-129`, "-129 is not a value of type tinyint"},
		{`"ty":-128`, `"tz":1`, "Undefined column name tz"},
		{`"ty":-128`, `"ty":null`, "null is not a value"},
		{`"ty":-128`, `"k":1`, "does not belong under its key"},
		{`"ty":-128`, `"ty":{"hex":"0102"}`, "Expected 1 byte"},
		{`"expires":`, `"expired":`, "no such member"},
		{`"written":-5,`, ``, `"written" is missing`},
		{`"key":[1,"ann"]`, `"key":[1,"ann",3]`, "more values than the key"},
		{`"key":[1,"ann"]`, `"key":[]`, "The key has 0 values"},
		{`["zip",7]`, `["zap",7]`, "Unknown field"},
		{`"table":"members"`, `"table":"others"`, "no table app.others"},
		{`{"schema":"CREATE INDEX by_v ON app.\"Wide\" (v)"`, `{"schema":"DROP KEYSPACE app"`, "does not create"},
	} {
		_, err := dump.Load(t.Context(), target.Endpoint, strings.NewReader(strings.Replace(text, edit[0], edit[1], 1)), true)
		wantError(t, err, "line ", edit[2])
	}
}

func TestLoadRefusesAnotherTable(t *testing.T) {
	text := newStore(t, frozen).createApp().dump()
	target := newStore(t, frozen).create("CREATE TABLE members (team bigint, name text, PRIMARY KEY (team, name))")
	wantError(t, target.load(text), "app.members exists already, and differs", "team int")
	wantEqual(t, target.run("DESCRIBE TABLES"), "'app' 'table' 'members'")
}

func TestRulesAndOptionsGoAlong(t *testing.T) {
	source := newStore(t, frozen).create(`
		CREATE TABLE jobs (k int PRIMARY KEY, done timestamp, held timestamp, tags set<text>) WITH purge_within = '10m';
		CREATE EXPIRY old ON jobs (done) AFTER 1h;
		CREATE EXPIRY hold ON jobs (held) AFTER 1h;
		PAUSE EXPIRY hold;
		INSERT INTO jobs (k, done, tags) VALUES (1, '2030-01-01', {'a'});
		INSERT INTO jobs (k, held) VALUES (2, '2020-01-01');
		INSERT INTO jobs (k, tags) VALUES (3, {'outlives its anchor'});
		UPDATE jobs USING TTL 1 SET done = '2030-01-01' WHERE k = 3;
		ADVANCE CLOCK 1s`)
	target := newStore(t, frozen)
	target.run("ADVANCE CLOCK 1s")
	text := source.dump()
	for range 2 {
		must(t, target.load(text))
		wantEqual(t, target.dump(), text)
	}
	wantEqual(t, target.run("ADVANCE CLOCK 3598999ms; SELECT count(*) FROM jobs; ADVANCE CLOCK 1ms; SELECT k FROM jobs"), "3\n2")
}

// fillLargePartition gives partition 0 several pages of rows, and a row of several pages.
func fillLargePartition(e end) end {
	e.create("CREATE TABLE large (p int, c int, v text, l list<text>, PRIMARY KEY (p, c))")
	filler := strings.Repeat("x", 64<<10)
	for i := range 48 {
		e.run(fmt.Sprintf(`INSERT INTO large (p, c, v) VALUES (0, %[1]d, '%[2]s'); INSERT INTO large (p, c, v) VALUES (%[1]d, -1, 'small');
			UPDATE large SET l = l + ['%[1]d%[2]s'] WHERE p = 0 AND c = 7`, i, filler))
	}
	return e
}

func TestLargePartitionIsReadAtOneMoment(t *testing.T) {
	source := fillLargePartition(newStore(t, frozen))
	want := source.run("SELECT * FROM large")
	loaded, migrated := newStore(t, frozen), newStore(t, frozen)
	must(t, loaded.load(source.dump()))
	wantEqual(t, loaded.run("SELECT * FROM large"), want)
	source.migrate(migrated, migrate.Options{})
	wantEqual(t, migrated.run("SELECT * FROM large"), want)

	tables, err := source.ReadTables(t.Context(), []cql.Name{{Keyspace: "app", Name: "large"}})
	must(t, err)
	loaded.run("TRUNCATE large")
	must(t, source.Read(t.Context(), tables[0], bulk.Everything, func(page bulk.Page) error {
		if len(page) > bulk.MaxPageSize+3*bulk.PageSize {
			t.Errorf("a page has %d bytes", len(page))
		}
		source.run("DELETE FROM large WHERE p = 0")
		return loaded.Import(t.Context(), tables[0], page)
	}))
	wantEqual(t, loaded.run("SELECT * FROM large"), want)
}

func TestImportChecksItsPages(t *testing.T) {
	source, target := newStore(t, frozen).createApp(), newStore(t, frozen).createApp()
	tables, err := source.ReadTables(t.Context(), []cql.Name{{Keyspace: "app", Name: "Wide"}, {Keyspace: "app", Name: "scalars"}})
	must(t, err)
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for _, table := range tables {
		must(t, source.Read(t.Context(), table, bulk.Everything, func(page bulk.Page) error {
			for range 2000 {
				damaged := slices.Clone(page)
				damaged[random.IntN(len(page))] = byte(random.Uint32())
				if err := target.Import(t.Context(), table, damaged); errors.Is(err, cqlerr.Invalid) {
					refused++
				} else if err != nil {
					return err
				}
			}
			return nil
		}))
	}
	if refused == 0 {
		t.Error("no damaged page was refused")
	}
	// Whatever was let in is valid data, and so makes the trip itself.
	loaded := newStore(t, frozen)
	must(t, loaded.load(target.dump()))
	wantEqual(t, loaded.run(readApp), target.run(readApp))
}

func TestNewRuleGivesDeadlinesAtOnce(t *testing.T) {
	source := newStore(t, engine.Options{}).create("CREATE TABLE jobs (k int PRIMARY KEY, done timestamp)")
	for k := range 5000 {
		source.run(fmt.Sprintf("INSERT INTO jobs (k, done) VALUES (%d, '2200-01-01')", k))
	}
	tables, err := source.ReadTables(t.Context(), []cql.Name{{Keyspace: "app", Name: "jobs"}})
	must(t, err)
	scan, want := bulk.Everything, cell.InstantOf(time.Date(2200, 1, 1, 1, 0, 0, 0, time.UTC))
	scan.RulesAsTTLs = true
	source.run("CREATE EXPIRY old ON jobs (done) AFTER 1h")
	must(t, source.Read(t.Context(), tables[0], scan, func(page bulk.Page) error {
		return page.Each(func(row *bulk.Row) error {
			if got := row.Cells[0].Expiry; got != want {
				return fmt.Errorf("a row expires at %d, not %d", got, want)
			}
			return nil
		})
	}))
}
