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
	"os"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/protocol"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// pageSize is the most rows that the shell holds, and lays out together.
const pageSize = 1000

// Options are a shell's settings that no command changes.
type Options struct {
	// Color allows colour in the output, and at the prompt.
	Color bool

	// Debug reports how long each statement took.
	Debug bool

	// RequestTimeout, unless it is 0, limits the wait for each page of a result.
	RequestTimeout time.Duration

	// Style is how tables show numbers and timestamps.
	Style types.Style

	// Stdin is what COPY FROM STDIN reads, unless its rows follow it in the script.
	// It is nil if statements come from there.
	Stdin *bufio.Reader

	// SettingsFile is the cqlshrc whose sections on COPY apply, if any.
	SettingsFile string

	// Place names the store or the server, for SHOW HOST.
	Place string

	// Role and Consistency are the session's own.
	Role        string
	Consistency protocol.Consistency

	// Login opens another session on the same server, and asks for the password
	// if it is empty. It is nil for a local store.
	Login func(ctx context.Context, role, password string) (session.Session, error)
}

// Shell runs statements and remembers what they set.
type Shell struct {
	// Options may be set until the first statement runs.
	Options

	session  session.Session
	loggedIn bool // whether LOGIN opened session, which is then the shell's to close
	format   Format
	out      *bufio.Writer // to screen; flushed after each statement
	screen   *pager
	capture  *os.File // takes query results in place of screen, unless nil
	messages io.Writer

	keyspace string
	serial   protocol.Consistency
	sources  int     // how many SOURCE commands are running
	script   *script // the innermost that is running
	history  history

	unsynced []unsyncedWrite // oldest first
	request  session.Request // of the latest of them, and its result
	result   session.Result

	echo, tracing, expand, expiry bool
}

// New returns a shell that prints results to out, and all else to messages.
func New(s session.Session, format Format, out, messages io.Writer) *Shell {
	screen := newPager(out)
	return &Shell{
		Options: Options{Consistency: protocol.LocalQuorum, Style: types.DefaultStyle}, serial: protocol.Serial,
		session: s, format: format, out: bufio.NewWriterSize(screen, 64<<10), screen: screen, messages: messages,
	}
}

// Close releases what CAPTURE and LOGIN opened, but not the session given to [New].
func (sh *Shell) Close() error { return errors.Join(sh.endCapture(), sh.logOut()) }

// Echo turns ECHO on.
func (sh *Shell) Echo() { sh.echo = true }

// Use chooses the keyspace. As in CQL, the case of the name counts only inside
// double quotes.
func (sh *Shell) Use(ctx context.Context, keyspace string) error {
	return explain(sh.execute(ctx, "USE "+types.QuoteName(readName(keyspace))))
}

// readName returns the name that a word of CQL spells.
func readName(word string) string {
	if name := strings.Trim(word, `"`); name != word {
		return strings.ReplaceAll(name, `""`, `"`)
	}
	return strings.ToLower(word)
}

// run runs one statement or shell command.
func (sh *Shell) run(ctx context.Context, piece cql.Piece) error {
	if store, ok := sh.canRunAhead(piece); ok {
		return sh.runAhead(ctx, store, piece)
	}
	if err := sh.settle(); err != nil {
		return err
	}
	ctx = client.WithSerialConsistency(client.WithConsistency(ctx, sh.Consistency), sh.serial)
	if sh.Debug {
		defer func(start time.Time) { sh.say(fmt.Sprint("Took ", time.Since(start).Round(time.Microsecond))) }(time.Now())
	}
	if piece.Command {
		err := sh.runCommand(ctx, piece.Text)
		return cmp.Or(sh.out.Flush(), explain(err))
	}
	return explain(piece.Locate(sh.execute(ctx, piece.Text)))
}

// execute runs a statement, and prints its result.
func (sh *Shell) execute(ctx context.Context, statement string) error {
	return sh.showing(func() error { return sh.printPages(ctx, statement) })
}

// showing sends what write prints to the capture file or, a screen at a time, to
// the output.
func (sh *Shell) showing(write func() error) error {
	if sh.capture != nil {
		sh.out.Reset(sh.capture)
	}
	return sh.paged(write)
}

// paged runs write, whose output the user may stop, and leaves out on the screen.
func (sh *Shell) paged(write func() error) error {
	sh.screen.begin()
	err := write()
	err = cmp.Or(sh.out.Flush(), err)
	sh.screen.end()
	sh.out.Reset(sh.screen)
	if errors.Is(err, errSeenEnough) {
		return nil
	}
	return err
}

func (sh *Shell) printPages(ctx context.Context, statement string) error {
	statement, lives := sh.selectLives(ctx, statement)
	printPage := sh.pagePrinter(statement, lives)
	request := session.Request{CQL: statement, Keyspace: sh.keyspace, PageSize: pageSize, Trace: sh.tracing}
	var traces []*session.Trace
	pages := 0
	err := session.EachPage(ctx, impatient{sh.session, sh.RequestTimeout}, request, func(page *session.Result) error {
		if pages++; page.Trace != nil && len(traces) < maxTraces {
			traces = append(traces, page.Trace)
		}
		sh.keyspace = cmp.Or(page.Keyspace, sh.keyspace)
		if err := printPage(page); err != nil || page.PagingState == nil {
			return err
		}
		return ctx.Err()
	})
	return cmp.Or(err, sh.printTraces(traces, pages))
}

// pagePrinter returns a function that prints the warnings and the rows of each
// page of one result.
func (sh *Shell) pagePrinter(statement string, lives lives) func(*session.Result) error {
	var rows printer
	return func(page *session.Result) error {
		for _, warning := range page.Warnings {
			sh.say("Warning: " + warning)
		}
		if page.Columns == nil {
			return nil
		}
		if rows == nil {
			rows = sh.newPrinter(statement, page.Columns, lives)
		}
		return rows.print(page)
	}
}

// impatient is a session that gives up on a request after timeout, unless that is 0.
type impatient struct {
	session.Session
	timeout time.Duration
}

func (s impatient) Execute(ctx context.Context, req *session.Request, res *session.Result) error {
	return within(ctx, s.timeout, func(ctx context.Context) error { return s.Session.Execute(ctx, req, res) })
}

func within(ctx context.Context, timeout time.Duration, request func(context.Context) error) error {
	if timeout == 0 {
		return request(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := request(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("OperationTimedOut: no answer within the --request-timeout of %v; a write may still be applied", timeout)
	}
	return err
}

// remarks returns where text that is neither a result nor a message goes.
func (sh *Shell) remarks() io.Writer {
	if sh.format == JSON {
		return sh.messages // the output stays JSON
	}
	return sh.out
}

// remark prints a line of a command's answer.
func (sh *Shell) remark(format string, args ...any) error {
	_, err := fmt.Fprintln(sh.remarks(), texttable.Escape(fmt.Sprintf(format, args...)))
	return err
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
