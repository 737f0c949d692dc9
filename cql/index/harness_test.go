package index_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// store is an open store with a keyspace, ks.
type store struct {
	testing.TB
	*exec.Executor
}

func open(tb testing.TB, options engine.Options, statements ...string) store {
	tb.Helper()
	x, err := exec.Open(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { x.Close() })
	s := store{tb, x}
	s.run("CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	for _, statement := range statements {
		s.run("%s", statement)
	}
	return s
}

var inMemory = engine.Options{InMemory: true, TestClock: true}

func (s store) try(ctx context.Context, pageSize int, cql string) (rows []string, err error) {
	err = session.EachPage(ctx, s.Executor, session.Request{CQL: cql, Keyspace: "ks", PageSize: pageSize}, func(page *session.Result) error {
		for i := range page.Len() {
			rows = append(rows, fmt.Sprintf("%x", page.Row(i)))
		}
		return nil
	})
	return rows, err
}

func (s store) paged(pageSize int, format string, args ...any) []string {
	s.Helper()
	rows, err := s.try(s.Context(), pageSize, fmt.Sprintf(format, args...))
	if err != nil {
		s.Fatalf("%.200s: %v", fmt.Sprintf(format, args...), err)
	}
	return rows
}

func (s store) run(format string, args ...any) []string {
	s.Helper()
	return s.paged(0, format, args...)
}

// stats describes a table, t, or an index, t.name.
func (s store) stats(name string) engine.TableStats {
	s.Helper()
	specs := s.Store().Catalog().Tables
	i := slices.IndexFunc(specs, func(spec engine.TableSpec) bool { return spec.Name == "ks."+name })
	if i < 0 {
		s.Fatalf("the engine has no table for %s", name)
	}
	stats, err := s.Store().Table(specs[i].ID).Stats(s.Context(), true)
	if err != nil {
		s.Fatal(err)
	}
	return stats
}

func (s store) wantEntries(index string, want int) {
	s.Helper()
	if got := s.stats(index).LiveCells; got != int64(want) {
		s.Errorf("%s has %d entries, want %d", index, got, want)
	}
}

// load runs the statement that row gives for each number below count.
func (s store) load(count int, row func(i int) string) {
	s.Helper()
	for i := range count {
		s.run("%s", row(i))
	}
}

func padding(length int) string { return strings.Repeat("x", length) }
