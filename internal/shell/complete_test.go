package shell

import (
	"io"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql"
)

func TestCompletion(t *testing.T) {
	s := openStore(t)
	runScript(t, s, Table, setup+`CREATE TYPE place (x int); CREATE TABLE "Tall" (id int PRIMARY KEY, "é" int); CREATE INDEX by_v ON t (v);`)
	sh := New(s, Table, io.Discard, io.Discard)
	sh.keyspace = "ks"
	// ^ is the cursor.
	for typed, want := range map[string]string{
		"sele^":                                         "SELECT ",
		"SELECT^":                                       "SELECT ",
		"exp^":                                          "EXPAND |EXPIRE |EXPIRY ",
		"USE ks; USE k^":                                "ks ",
		"SELECT * ^":                                    "FROM ",
		"SELECT * FROM ^":                               `"Tall" |t `,
		"SELECT * FROM k^":                              "ks.",
		`SELECT * FROM ks."T^`:                          `"Tall" `,
		"SELECT * FROM system.loc^":                     "local ",
		"SELECT ^ FROM t":                               "k|v",
		`SELECT id, ^ FROM ks."Tall"`:                   `"é"|id`,
		"SELECT * FROM t ^":                             "ALLOW |GROUP |LIMIT |ORDER |PER |WHERE ",
		"SELECT * FROM t WHERE k = 1 AND ^":             "k|v",
		"SELECT * FROM t WHERE v = 'se^":                "",
		"SELECT * FROM t -- wh^":                        "",
		"INSERT INTO t (^":                              "k|v",
		"UPDATE t USING ^":                              "EXPIRY |JITTER |TIMESTAMP |TTL ",
		"BEGIN BATCH UPDATE t SET ^":                    "k|v",
		"DROP TABLE IF EXISTS t^":                       "t ",
		"DROP INDEX ^":                                  "by_v ",
		"CREATE INDEX ON t (^":                          "k|v",
		"CREATE TABLE u (a tim^":                        "time|timestamp|timeuuid",
		"CREATE TABLE u (a frozen<p^":                   "place ",
		"ALTER TABLE t WITH gc^":                        "gc_grace_seconds = ",
		"ALTER TABLE t WITH cdc = true AND p^":          "purge_within = ",
		"ALTER TABLE t WITH compaction = {'class': 'L^": "'LeveledCompactionStrategy'",
		"CREATE KEYSPACE a WITH replication = {^":       "'class': |'replication_factor': ",
		"DESC tab^":                                     "TABLE |TABLES ",
		"consistency q^":                                "QUORUM ",
		"NODETOOL tomb^":                                "tombstones ",
		"COPY t (^":                                     "k|v",
		"COPY t FROM 'f' WITH skipl^":                   "SKIPLINES = ",
		"COPY t TO 'f' WITH skipl^":                     "",
		"SOURCE 'testd^":                                "'testdata/",
		"COPY t FROM 'testdata/s^":                      "'testdata/scripts' ",
		"NODETOOL flush ks.^":                           `"Tall" |t `,
		"nonsense and more ^":                           "",
		". ^":                                           "",
		"SELECT * FROM gone (^":                         "",
	} {
		before, after, _ := strings.Cut(typed, "^")
		if _, got := sh.complete(t.Context(), before, after); strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", typed, strings.Join(got, "|"), want)
		}
	}
}

// Every prefix of every example is something that a user has on the line at some time.
func TestHelpExamples(t *testing.T) {
	topics := helpTopics()
	for _, name := range commandNames() {
		if !strings.Contains(topics[name], "\n  ") {
			t.Errorf("HELP %s has no example", name)
		}
	}
	sh := New(openStore(t), Table, io.Discard, io.Discard)
	for line := range strings.Lines(helpText) {
		example, ok := strings.CutPrefix(line, "  ")
		if !ok {
			continue
		}
		if strings.HasSuffix(example, ";\n") {
			if _, err := cql.Parse(example); err != nil {
				t.Errorf("%s: %v", example, err)
			}
		}
		for _, word := range cql.Words(example) {
			typed := example[:word.Start+1]
			partial, _ := sh.complete(t.Context(), typed, "")
			if !strings.HasSuffix(typed, partial) || colorCode.ReplaceAllString(highlight(typed), "") != typed {
				t.Errorf("%q has the partial word %q, and is shown as %q", typed, partial, highlight(typed))
			}
		}
	}
}
