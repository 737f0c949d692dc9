package target_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/target"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) session.Session {
	t.Helper()
	s, err := target.Open(t.Context(), engine.Options{Dir: dir})
	check(t, err)
	return s
}

func run(ctx context.Context, s session.Session, cql string) error {
	return s.Execute(ctx, &session.Request{CQL: cql}, new(session.Result))
}

const increment = "UPDATE ks.t SET n = n + 1 WHERE k = 1"

func createCounter(ctx context.Context, s session.Session) error {
	return errors.Join(
		run(ctx, s, "CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"),
		run(ctx, s, "CREATE TABLE IF NOT EXISTS ks.t (k int PRIMARY KEY, n counter)"))
}

func wantCount(t *testing.T, s session.Session, want int64) {
	t.Helper()
	var res session.Result
	check(t, s.Execute(t.Context(), &session.Request{CQL: "SELECT n FROM ks.t"}, &res))
	if got := types.Int64(res.Row(0)[0]); got != want {
		t.Errorf("the count is %d, want %d", got, want)
	}
}

func TestAnAttachedSessionOutlivesTheOwner(t *testing.T) {
	for name, leaf := range map[string]string{"short": "d", "long": strings.Repeat("d", 200)} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), leaf)
			owner, guest := open(t, dir), open(t, dir)
			check(t, createCounter(t.Context(), guest))
			prepared, err := guest.Prepare(t.Context(), &session.Request{CQL: increment})
			check(t, err)
			check(t, run(t.Context(), owner, increment))
			check(t, owner.Close())

			check(t, guest.Execute(t.Context(), &session.Request{Prepared: prepared}, new(session.Result)))
			third := open(t, dir)
			wantCount(t, third, 2)
			check(t, errors.Join(third.Close(), guest.Close()))
			if _, err := os.Stat(filepath.Join(dir, "attach")); err == nil {
				t.Error("the socket was left behind")
			}
		})
	}
}

// A counter shows a statement that ran twice as plainly as one that was lost.
func TestCommandsThatOverlapRunEachStatementOnce(t *testing.T) {
	const commands, rounds = 6, 4
	dir := filepath.Join(t.TempDir(), "store")
	var all sync.WaitGroup
	for i := range commands {
		all.Go(func() {
			for range rounds {
				s, err := target.Open(t.Context(), engine.Options{Dir: dir})
				if err != nil {
					t.Error(err)
					return
				}
				err = createCounter(t.Context(), s)
				for range i + 1 {
					err = errors.Join(err, run(t.Context(), s, increment))
				}
				if err := errors.Join(err, s.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	s := open(t, dir)
	defer s.Close()
	wantCount(t, s, rounds*commands*(commands+1)/2)
}

func TestAStaleSocketIsReplacedByAPrivateOne(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("store/attach", 0o777))
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: "store/attach/socket"})
	check(t, err)
	stale.SetUnlinkOnClose(false)
	check(t, stale.Close())

	owner := open(t, "store")
	defer owner.Close()
	check(t, open(t, "store").Close())
	for _, path := range []string{"store/attach", "store/attach/socket"} {
		info, err := os.Stat(path)
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestAnAttachedSessionReadsALargeTableInPages(t *testing.T) {
	dir := t.TempDir()
	owner, guest := open(t, dir), open(t, dir)
	defer owner.Close()
	defer guest.Close()
	check(t, createCounter(t.Context(), owner))
	check(t, run(t.Context(), owner, "CREATE TABLE ks.big (k int PRIMARY KEY, v text)"))
	for k := range 3 {
		check(t, run(t.Context(), owner, fmt.Sprintf("INSERT INTO ks.big (k, v) VALUES (%d, '%s')", k, strings.Repeat("x", 1<<20))))
	}
	var page session.Result
	check(t, guest.Execute(t.Context(), &session.Request{CQL: "SELECT * FROM ks.big"}, &page))
	if page.Len() != 1 || page.PagingState == nil {
		t.Errorf("the first page has %d rows", page.Len())
	}
}

func TestAnOwnerWithoutASocketIsReported(t *testing.T) {
	dir := t.TempDir()
	embedded, err := exec.Open(engine.Options{Dir: dir})
	check(t, err)
	defer embedded.Close()
	synctest.Test(t, func(t *testing.T) {
		if _, err := target.Open(t.Context(), engine.Options{Dir: dir}); !errors.Is(err, engine.ErrLocked) {
			t.Errorf("got %v", err)
		}
	})
}
