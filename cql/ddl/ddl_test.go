package ddl_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/ddl"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const everything = `
CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3, 'it''s': 1};
CREATE TYPE zip (code int);
CREATE TYPE address ("Street" text, zips set<frozen<zip>>);
CREATE TYPE "Text" (a int);
CREATE TABLE "Wide" (p int, z frozen<zip>, c timeuuid, s text STATIC, gone frozen<zip>, back int, "a b" blob,
	m map<text, frozen<list<int>>>, home frozen<address>, t tuple<int, set<int>>, v vector<float, 3>, odd "Text",
	PRIMARY KEY ((p, z), c)) WITH CLUSTERING ORDER BY (c DESC) AND comment = 'it''s' AND bloom_filter_fp_chance = 0.0001
	AND compression = {'enabled': false} AND speculative_retry = 'min(10ms, 99.5percentile)' AND extensions = {'k': 0x01}
	AND dclocal_read_repair_chance = 0.1 AND gc_grace_seconds = 5 AND purge_within = 36h;
CREATE TABLE hits (k int PRIMARY KEY, n counter);
ALTER TABLE "Wide" DROP (gone, back);
ALTER TABLE "Wide" ADD back int`

func open(t *testing.T, dir string) (*engine.Store, *ddl.Registry) {
	t.Helper()
	store, err := engine.Open(engine.Options{Dir: dir, InMemory: dir == ""})
	if err != nil {
		t.Fatal(err)
	}
	registry, err := ddl.Open(store, system.Keyspaces()...)
	if err != nil {
		t.Fatal(err)
	}
	return store, registry
}

func run(registry *ddl.Registry, script string) error {
	for text := range strings.SplitSeq(script, ";\n") {
		parsed, err := cql.Parse(text)
		if err == nil {
			_, err = registry.Execute(context.Background(), parsed.Statement, "ks", "")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	return nil
}

func mustRun(t *testing.T, registry *ddl.Registry, script string) {
	t.Helper()
	if err := run(registry, script); err != nil {
		t.Fatal(err)
	}
}

func withSchema(t *testing.T, script string) *ddl.Registry {
	t.Helper()
	store, registry := open(t, "")
	t.Cleanup(func() { store.Close() })
	mustRun(t, registry, script)
	return registry
}

func table(registry *ddl.Registry, name string) *schema.Table {
	return registry.Catalog().FindKeyspace("ks").Table(name)
}

func describeSchema(t *testing.T, registry *ddl.Registry, internals bool) string {
	t.Helper()
	statement := &cql.Describe{Subject: cql.DescribeSchema, WithInternals: internals}
	description, err := ddl.Describe(t.Context(), registry.Catalog(), statement, "")
	if err != nil {
		t.Fatal(err)
	}
	var statements []string
	for _, row := range description.Rows {
		statements = append(statements, string(row[3]))
	}
	return strings.Join(statements, "\n")
}

func TestDescribeRecreatesTheSchema(t *testing.T) {
	original := withSchema(t, everything)
	for _, internals := range []bool{false, true} {
		script := describeSchema(t, original, internals)
		recreated := withSchema(t, script)
		if again := describeSchema(t, recreated, internals); again != script {
			t.Errorf("described as\n%s\nand then as\n%s", script, again)
		}
		want, got := table(original, "Wide"), table(recreated, "Wide")
		sameColumn := func(a, b *schema.Column) bool {
			return a.Name == b.Name && a.Kind == b.Kind && a.Descending == b.Descending && a.Type.Equal(b.Type)
		}
		if !slices.EqualFunc(want.Columns, got.Columns, sameColumn) || !reflect.DeepEqual(want.Options, got.Options) {
			t.Errorf("a different table came of\n%s", script)
		}
	}
}

func TestSchemaSurvivesRestart(t *testing.T) {
	dir := t.TempDir()
	store, before := open(t, dir)
	mustRun(t, before, everything)
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	store, after := open(t, dir)
	defer store.Close()
	if describeSchema(t, before, true) != describeSchema(t, after, true) || before.Catalog().Version() != after.Catalog().Version() {
		t.Error("the schema changed")
	}
	other := withSchema(t, everything)
	if id := after.Catalog().HostID(); id != before.Catalog().HostID() || id == other.Catalog().HostID() {
		t.Errorf("host id %s, want the earlier one, which no other store has", id)
	}
	specs := store.Catalog().Tables
	spec := specs[slices.IndexFunc(specs, func(s engine.TableSpec) bool { return s.Name == "ks.Wide" })]
	if !spec.Uncompressed || spec.PurgeWithin != 36*time.Hour || spec.Policy.Grace.Seconds() != 5 || !slices.Equal(spec.Policy.Dropped, []cell.ColumnID{5, 6}) {
		t.Errorf("spec = %+v", spec)
	}
	if id := table(after, "Wide").FindColumn("back").ID; id != 13 {
		t.Errorf("the re-added column has id %d, want a new one", id)
	}
}

func TestAlterTypeReachesOnlyItsUsers(t *testing.T) {
	registry := withSchema(t, everything)
	hits, version := table(registry, "hits"), registry.Catalog().Version()
	mustRun(t, registry, "ALTER TYPE zip RENAME code TO digits")
	nested := table(registry, "Wide").FindColumn("home").Type.Elems[1].Elems[0]
	if nested.FieldNames[0] != "digits" || !nested.Frozen {
		t.Errorf("nested type = %+v", nested)
	}
	if table(registry, "hits") != hits || registry.Catalog().Version() == version {
		t.Error("want the same hits table and a new version")
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	registry := withSchema(t, everything)
	before := registry.Catalog()
	for statement, want := range map[string]string{
		"ALTER TYPE zip ADD x int":                "used in partition key",
		"ALTER TYPE zip ADD x frozen<address>":    "circular reference",
		`ALTER TYPE "Text" ADD x list<int>`:       "nested non-frozen collections",
		`CREATE TYPE "text" (a int)`:              "reserved",
		"DROP TYPE zip":                           "still used by user types address",
		"DROP TYPE address":                       "still used by tables Wide",
		"CREATE TYPE x (a counter)":               "cannot contain counters",
		"CREATE TYPE x (a zip)":                   "non-frozen UDTs",
		"CREATE TYPE x (a list<list<int>>)":       "Non-frozen collections",
		"CREATE TYPE x (a set<duration>)":         "Durations are not allowed",
		"CREATE TYPE x (a vector<float, 0>)":      "positive dimensions",
		"CREATE TYPE x (a bolb)":                  "did you mean blob?",
		`ALTER TABLE "Wide" DROP odd`:             "Cannot drop non-frozen column",
		"ALTER TABLE hits ADD x int":              "non counter column",
		"ALTER TABLE hits WITH gc_grace_secs = 1": "did you mean gc_grace_seconds?",
		"CREATE INDEX ON hits (n)":                "counter tables",
	} {
		var refusal *cqlerr.Error
		if err := run(registry, statement); !errors.As(err, &refusal) || !strings.Contains(refusal.Message, want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
	if registry.Catalog() != before {
		t.Error("the catalog changed")
	}
}

func TestDoublingTypesAreBounded(t *testing.T) {
	script := everything + ";\nCREATE TYPE t0 (a int)"
	for i := range 60 {
		script += fmt.Sprintf(";\nCREATE TYPE t%d (a frozen<t%d>, b frozen<t%[2]d>)", i+1, i)
	}
	store, registry := open(t, "")
	defer store.Close()
	if err := run(registry, script); err == nil || !strings.Contains(err.Error(), "more than 4096 parts") {
		t.Errorf("got %v", err)
	}
}

func TestPurgeWithin(t *testing.T) {
	registry := withSchema(t, everything+";\nDROP TABLE \"Wide\"")
	for _, c := range []struct{ given, shown string }{
		{"'10m'", "'10m'"}, {"0", ""}, {"1500ms", "'1s500ms'"}, {"''", ""}, {"90", "'1m30s'"}, {"'1w12h'", "'7d12h'"}, {"0s", ""},
	} {
		mustRun(t, registry, "ALTER TABLE hits WITH purge_within = "+c.given)
		_, shown, _ := strings.Cut(describeSchema(t, registry, false), "AND purge_within = ")
		if shown = strings.TrimSuffix(shown, ";"); shown != c.shown {
			t.Errorf("%s is described as %q, want %q", c.given, shown, c.shown)
		}
	}
	for _, given := range []string{"999ms", "1mo", "'1y'", "-5", "'-1h'", "'soon'", "1.5", "1e999999999", "99999999999999999999", "200000d"} {
		if err := run(registry, "ALTER TABLE hits WITH purge_within = "+given); !errors.Is(err, cqlerr.Config) {
			t.Errorf("%s: got %v", given, err)
		}
	}
}
