// Package shell is the CQL shell: it reads statements from a script or a
// terminal, runs them through a session, and prints their results.
//
// A [Shell] belongs to one goroutine. Results go to its output; errors and
// warnings never do, so that the output can be piped.
package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// pageSize is the most rows that the shell holds, and lays out together.
const pageSize = 1000

// Shell runs statements and remembers what they set.
type Shell struct {
	session  session.Session
	format   Format
	out      *bufio.Writer // flushed after each statement
	messages io.Writer

	keyspace string
	echo     bool
	tracing  bool
}

// New returns a shell that prints results to out, and all else to messages.
func New(s session.Session, format Format, out, messages io.Writer) *Shell {
	return &Shell{session: s, format: format, out: bufio.NewWriterSize(out, 64<<10), messages: messages}
}

// Use chooses the keyspace. As in CQL, the case of the name counts only inside
// double quotes.
func (sh *Shell) Use(ctx context.Context, keyspace string) error {
	name := strings.Trim(keyspace, `"`)
	if name == keyspace {
		name = strings.ToLower(name)
	}
	return explain(sh.execute(ctx, "USE "+types.QuoteName(name)))
}

// run runs one statement or shell command.
func (sh *Shell) run(ctx context.Context, piece cql.Piece) error {
	var err error
	if piece.Command {
		err = sh.runCommand(ctx, piece.Text)
	} else if err = sh.execute(ctx, piece.Text); err != nil {
		err = piece.Locate(err)
	}
	return cmp.Or(sh.out.Flush(), explain(err))
}

func (sh *Shell) execute(ctx context.Context, statement string) error {
	var rows printer
	request := session.Request{CQL: statement, Keyspace: sh.keyspace, PageSize: pageSize, Trace: sh.tracing}
	var traces []*session.Trace
	pages := 0
	err := session.EachPage(ctx, sh.session, request, func(page *session.Result) error {
		if pages++; page.Trace != nil && len(traces) < maxTraces {
			traces = append(traces, page.Trace)
		}
		for _, warning := range page.Warnings {
			sh.say("Warning: " + warning)
		}
		sh.keyspace = cmp.Or(page.Keyspace, sh.keyspace)
		if page.Columns == nil {
			return nil
		}
		if rows == nil {
			rows = sh.newPrinter(statement, page.Columns)
		}
		if err := rows.print(page); err != nil || page.PagingState == nil {
			return err
		}
		return ctx.Err()
	})
	return cmp.Or(err, sh.printTraces(traces, pages))
}

// say prints a message, which may quote stored text.
func (sh *Shell) say(message string) {
	fmt.Fprintln(sh.messages, texttable.EscapeLines(message))
}

// errInterrupted replaces the error of a statement that the user stopped.
var errInterrupted = errors.New("interrupted")

// explain puts a refusal's class before its message, as cqlsh does.
func explain(err error) error {
	if refusal, ok := errors.AsType[*cqlerr.Error](err); ok {
		return fmt.Errorf("%s: %w", refusal.Code.Error(), err)
	}
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	return err
}
