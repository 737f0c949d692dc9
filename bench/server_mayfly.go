package main

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	cqlexec "github.com/mayfly-db/mayfly/cql/exec"
	cql "github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// periodicSync matches the peers' durability. Mayfly's default is safer.
const periodicSync = "--commitlog-sync=periodic"

// checkout returns the directory of the Mayfly that this module is built with.
var checkout = sync.OnceValues(func() (string, error) {
	return outputOf(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/mayfly-db/mayfly"))
})

// mayflyProgram builds the checkout's command, and returns its path.
var mayflyProgram = sync.OnceValues(func() (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	program := filepath.Join(cache, "mayfly", "bench", "mayfly")
	_, err = outputOf(exec.Command("go", "build", "-C", root, "-o", program, "./cmd/mayfly"))
	return program, err
})

func (s *server) launchMayfly(r *round, flags ...string) error {
	program, err := mayflyProgram()
	if err != nil {
		return err
	}
	return s.launch(r, program, append([]string{"serve", "--data", s.dir, "--listen", s.address(), "--log-level", "warn"}, flags...)...)
}

// startMayfly runs mayfly serve on a new store.
func startMayfly(r *round, connections int, flags ...string) (*cqlStore, error) {
	s, err := newServer(r, "Mayfly")
	if err == nil {
		err = s.launchMayfly(r, flags...)
	}
	if err != nil {
		return nil, err
	}
	sessions, err := s.dialCQL(r, connections)
	if err != nil {
		return nil, err
	}
	return newMayfly(r, s, sessions)
}

// openLocal opens a store in this process, with options that no server has.
func openLocal(r *round, options engine.Options) (*cqlStore, *engine.Store, error) {
	options.PeriodicSync = true
	options.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	executor, err := cqlexec.Open(options)
	if err != nil {
		return nil, nil, err
	}
	r.cleanup(executor.Close)
	c, err := newMayfly(r, nil, []cql.Session{executor})
	return c, executor.Store(), err
}

func newMayfly(r *round, s *server, sessions []cql.Session) (*cqlStore, error) {
	c := &cqlStore{server: s, round: r, nextSession: inTurn(sessions)}
	c.flush = func() error { return c.exec("CALL flush()") }
	c.catchUp = func() error { return c.exec("CALL settle()") }
	return c, c.exec(createKeyspace)
}
