package shell

import (
	"context"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// maxUnsynced is how many writes the shell may be ahead of the disk.
const maxUnsynced = 1 << 14

// submitter is a session on a store in this process, which can apply a write
// and leave the wait for the disk to its caller.
type submitter interface {
	Submit(context.Context, *session.Request, *session.Result) (engine.Receipt, error)
}

// unsyncedWrite has been applied, and nobody has been told so.
type unsyncedWrite struct {
	engine.Receipt
	line int
}

// lostWrite is the failure of the first write that did not reach the disk.
type lostWrite struct {
	line int
	err  error
}

func (e *lostWrite) Error() string {
	return fmt.Sprintf("this write and those after it may not be on disk: %v", e.err)
}

var writeWords = []string{"INSERT", "UPDATE", "DELETE", "BEGIN", "EXPIRE", "PERSIST"}

// canRunAhead reports whether the next statement may start before this one is on
// disk. A run of writes then shares its syncs. Any other statement waits for them,
// so that a crash leaves the effects of a prefix of the script.
func (sh *Shell) canRunAhead(piece cql.Piece) (submitter, bool) {
	store, local := sh.session.(submitter)
	watched := sh.echo || sh.tracing || sh.Debug
	return store, local && !watched && !piece.Command &&
		slices.ContainsFunc(writeWords, func(word string) bool { return startsWith(piece.Text, word) })
}

// runAhead applies a write. It waits for the disk only if there is something to show.
func (sh *Shell) runAhead(ctx context.Context, store submitter, piece cql.Piece) error {
	sh.request = session.Request{CQL: piece.Text, Keyspace: sh.keyspace}
	var receipt engine.Receipt
	err := within(ctx, sh.RequestTimeout, func(ctx context.Context) (err error) {
		receipt, err = store.Submit(ctx, &sh.request, &sh.result)
		return err
	})
	if err != nil {
		return explain(piece.Locate(err))
	}
	sh.unsynced = append(sh.unsynced, unsyncedWrite{receipt, piece.Start.Line})
	if sh.result.Columns == nil && len(sh.result.Warnings) == 0 {
		return sh.settleDownTo(maxUnsynced)
	}
	if err := sh.settle(); err != nil {
		return err
	}
	return sh.showing(func() error { return sh.pagePrinter(piece.Text, lives{})(&sh.result) })
}

// settle returns once every write is on disk.
func (sh *Shell) settle() error { return sh.settleDownTo(0) }

func (sh *Shell) settleDownTo(most int) error {
	for ; len(sh.unsynced) > most || len(sh.unsynced) > 0 && sh.unsynced[0].Done(); sh.unsynced = sh.unsynced[1:] {
		first := sh.unsynced[0]
		if err := first.Wait(); err != nil {
			sh.unsynced = nil
			return &lostWrite{first.line, err}
		}
	}
	return nil
}
