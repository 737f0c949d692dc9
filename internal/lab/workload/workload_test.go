package workload_test

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/lab/workload"
)

// play sends a day of a workload, at a tenth of its size, to a new store.
func play(t *testing.T, text string) (*exec.Executor, error) {
	t.Helper()
	w, err := workload.Parse("w.yaml", text)
	if err != nil {
		return nil, err
	}
	store, err := exec.Open(engine.Options{InMemory: true, TestClockStart: workload.Start, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	player, err := workload.NewPlayer(t.Context(), w, store, 10, 1)
	if err != nil {
		return nil, err
	}
	return store, player.Play(t.Context(), workload.Day, func(*session.Result) error { return nil })
}

const sound = `days: 2
schema: |
  CREATE TABLE t (
    k int PRIMARY KEY,
    v text);
operations:
  - rate: 100/d
    cql: |
      INSERT INTO t (k, v)
      VALUES (?, ?) USING TTL :ttl
    values:
      k: {next: row}
      v: {bytes: [1, 9]}
      ttl:
        mix:
          1h: 9
          1d: 1
`

func TestMistakesAreReportedWithTheirLines(t *testing.T) {
	for _, test := range []struct {
		right, wrong string
		line         int
		want         string
	}{
		{"days: 2", "dais: 2", 1, "unknown key dais (did you mean days?)"},
		{"days: 2", "days: 2\ndays: 3", 2, "days is given twice"},
		{"days: 2", "days: -2", 1, "expected a number from 0.01 to 3650"},
		{"k int PRIMARY KEY,", "k int PRIMARY,", 4, "KEY"},
		{"v text);", "v text);\n  DROP TABLE t;", 6, "a schema has only"},
		{"v text);", "v text);\n  CREATE INDEX ON t (x);", 6, "x"},
		{"100/d", "100", 7, "expected a rate"},
		{"100/d", "100/d\n    every: 1d", 7, "every and for go together"},
		{"  - rate", "\t- rate", 7, "cannot start any token"},
		{"INTO t", "INTO u", 9, "does not exist"},
		{"VALUES (?, ?)", "VALUE (?, ?)", 10, "VALUE"},
		{"VALUES (?, ?)", "VALUES (?, now())", 9, "now() differs from run to run"},
		{"      v: {bytes: [1, 9]}\n", "", 9, "the marker v needs an entry under values"},
		{"k: {next", "key: {next", 12, "no marker named key"},
		{"{next: row}", "{recent: row, within: 1h}", 12, "no value is {next: row}"},
		{"{next: row}", "{next: row, zipf: 9}", 12, "exactly one of"},
		{"{next: row}", "{bytes: 4}", 12, "bytes makes text, ascii or a blob, not int"},
		{"{next: row}", "{between: 9999999999}", 12, "k: "},
		{"{next: row}", "{next: row, nulls: 100%}", 9, "null"},
		{"[1, 9]", "[9, 1]", 13, "expected [least, most]"},
		{"[1, 9]", "9, elements: 2", 13, "elements is for collections"},
		{"      v: {", "     v: {", 13, "did not find expected key"},
		{"9]}", "9]", 13, "did not find expected ',' or '}'"},
		{"[1, 9]", "*size", 13, "unknown anchor"},
		{"1d: 1", "1 day: 1", 17, "expected a duration"},
		{sound, "", 1, "the workload is empty"},
	} {
		_, err := play(t, strings.Replace(sound, test.right, test.wrong, 1))
		if at := fmt.Sprintf("w.yaml:%d: ", test.line); err == nil || !strings.HasPrefix(err.Error(), at) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %s… %s", test.wrong, err, at, test.want)
		}
	}
}

func TestValuesAreDrawnAsDescribed(t *testing.T) {
	store, err := play(t, `
schema: |
  CREATE TABLE t (k int PRIMARY KEY, shard int, even int, skewed int, kind text, maybe int, at timestamp, day date, tags set<text>);
operations:
  - rate: 5000/h
    from: 4h
    every: 10h
    for: 1h
    cql: INSERT INTO t (k, shard, even, skewed, kind, maybe, at, day, tags) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    values:
      k: {next: row}
      shard: {same: k, modulo: 4}
      even: {uniform: 1000}
      skewed: {zipf: 990}
      kind: {mix: {rare: 10%, usual: 90%}}
      maybe: {between: [-1, 1], nulls: 25%}
      at: {ago: 0s}
      day: {ahead: 1d, round: 1d}
      tags: {bytes: 8, elements: 3}
`)
	if err != nil {
		t.Fatal(err)
	}
	// Two hours at a tenth of the rate make about 1000 rows.
	for query, want := range map[string][2]uint64{
		"count(*) FROM t":                                    {900, 1100},
		"count(*) FROM t WHERE shard = 3":                    {225, 275},
		"count(*) FROM t WHERE even < 9":                     {60, 120},
		"count(*) FROM t WHERE even >= 100":                  {0, 0},
		"count(*) FROM t WHERE skewed < 9":                   {440, 560},
		"count(*) FROM t WHERE kind = 'rare'":                {70, 130},
		"count(maybe) FROM t":                                {680, 820},
		"count(*) FROM t WHERE maybe = -1":                   {200, 300},
		"count(*) FROM t WHERE day = '2030-01-02'":           {900, 1100},
		"count(*) FROM t WHERE at < '2030-01-01 04:00Z'":     {0, 0},
		"count(*) FROM t WHERE at < '2030-01-01 05:00Z'":     {430, 570},
		"count(*) FROM t WHERE at < '2030-01-01 14:00Z'":     {430, 570},
		"sum(CAST(collection_count(tags) AS bigint)) FROM t": {2700, 3300},
	} {
		var result session.Result
		if err := store.Execute(t.Context(), &session.Request{CQL: "SELECT " + query + " ALLOW FILTERING", Keyspace: "lab"}, &result); err != nil {
			t.Fatal(query, err)
		}
		if got := binary.BigEndian.Uint64(result.Row(0)[0]); got < want[0] || got > want[1] {
			t.Errorf("%s: got %d, want from %d to %d", query, got, want[0], want[1])
		}
	}
}

func TestAFileSavedOnWindowsMeansTheSame(t *testing.T) {
	w, err := workload.Parse("w.yaml", "\ufeff"+strings.ReplaceAll(sound, "\n", "\r\n"))
	if err != nil || w.Days != 2 || w.Statements(12*time.Hour) != 50 {
		t.Errorf("got %+v, %v", w, err)
	}
}

func TestTheManualsWorkloadRuns(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/lab.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)[1]
	if _, err := play(t, strings.ReplaceAll(string(example), "/s", "/m")); err != nil {
		t.Error(err)
	}
}
