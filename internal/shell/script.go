package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/internal/csvcopy"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

const scriptBuffer = 64 << 10

// script is a source of statements, and of the rows that follow a COPY FROM STDIN.
type script struct {
	*lineReader
	splitter *cql.Splitter

	whole io.ReaderAt // nil if the script can be read only once
}

func newScript(text io.Reader, echo *bool) *script {
	lines := &lineReader{in: bufio.NewReaderSize(text, scriptBuffer), keep: echo}
	return &script{lineReader: lines, splitter: cql.NewSplitter(lines, lineCommands()...)}
}

// next returns the next statement or command. As in cqlsh, a DESCRIBE that is
// whole at the end of a line needs no semicolon.
func (s *script) next() (cql.Piece, error) {
	piece, err := s.splitter.Next()
	if err != nil || !piece.Command {
		return piece, err
	}
	if s.atSemicolon && endsInComment(piece.Text) {
		s.skipToLineEnd()
	}
	if !isDescribe(piece.Text) {
		return piece, nil
	}
	if piece.Command = false; !s.atSemicolon && s.continues(piece.Text) {
		if rest, err := s.splitter.Next(); err == nil {
			piece.Text += "\n" + rest.Text
		}
	}
	return piece, nil
}

// continues reports whether the lines ahead belong to a statement. A whole one
// may go on too: DESCRIBE KEYSPACE with a name, and any WITH INTERNALS.
func (s *script) continues(statement string) bool {
	if !parses(statement) {
		return true
	}
	rest, err := cql.NewSplitter(&peeker{in: s.in}, lineCommands()...).Next()
	return err == nil && !rest.Command && parses(statement+"\n"+rest.Text)
}

func isDescribe(statement string) bool { return startsWith(statement, "DESC") }

func startsWith(statement, word string) bool {
	return len(statement) >= len(word) && strings.EqualFold(statement[:len(word)], word)
}

func parses(statement string) bool {
	_, err := cql.Parse(statement)
	return err == nil
}

// hasRowsAhead reports whether a later line is the mark that ends COPY's rows.
func (s *script) hasRowsAhead() bool {
	if s.whole == nil {
		return false
	}
	lines := bufio.NewScanner(decoded(io.NewSectionReader(s.whole, 0, math.MaxInt64)))
	lines.Buffer(nil, math.MaxInt32)
	for number := 1; lines.Scan(); number++ {
		if number > s.lines && csvcopy.IsEndMark(lines.Text()) {
			return true
		}
	}
	return false
}

// RunScript runs the statements in text as they arrive, until it ends, one
// fails or ctx is done. Its error starts with name and the statement's line.
// The script is UTF-8, or UTF-16 with a byte-order mark. What it wrote is on disk
// when it returns.
func (sh *Shell) RunScript(ctx context.Context, name string, text io.Reader) error {
	reader := interruptible(ctx, text)
	defer reader.Close()
	source := newScript(decoded(reader), &sh.echo)
	source.whole, _ = text.(io.ReaderAt)
	line, err := sh.runAll(ctx, source)
	// A write that did not reach the disk came before whatever else failed.
	if lost := sh.settle(); lost != nil {
		err = lost
	}
	if lost, ok := errors.AsType[*lostWrite](err); ok {
		line = lost.line
	}
	switch {
	case err == nil || errors.Is(err, errExit):
		return nil
	case line == 0:
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("%s:%d: %w", name, line, err)
}

// runAll returns the line of the statement that failed, if one did.
func (sh *Shell) runAll(ctx context.Context, source *script) (line int, err error) {
	defer func(outer *script) { sh.script = outer }(sh.script)
	sh.script = source
	for {
		piece, err := source.next()
		if errors.Is(err, io.EOF) {
			sh.echoLines(source.lineReader, source.lines+1)
			return 0, sh.out.Flush()
		} else if err != nil {
			return 0, explain(err)
		}
		sh.echoLines(source.lineReader, piece.Start.Line)
		if err = explain(ctx.Err()); err == nil {
			err = sh.run(ctx, piece)
		}
		if err != nil {
			return piece.Start.Line, err
		}
	}
}

// interruptible returns a reader of r that gives up when ctx is done, even if
// r is a pipe that has gone quiet.
func interruptible(ctx context.Context, r io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, r)
		writer.CloseWithError(err)
	}()
	return reader
}

// echoLines prints what source kept as if it had been typed, with a prompt on
// the line where the statement starts.
func (sh *Shell) echoLines(source *lineReader, statementLine int) {
	text := string(source.kept)
	source.kept = source.kept[:0]
	if text == "" || hasPassword(text) {
		return
	}
	out := sh.remarks()
	number := source.keptStart
	for line := range strings.Lines(text) {
		switch {
		case number == statementLine:
			line = "cqlsh> " + line
		case number > statementLine:
			line = "   ... " + line
		}
		fmt.Fprintln(out, texttable.EscapeLines(strings.TrimRight(line, "\r\n")))
		number++
	}
	_ = sh.out.Flush() // before any warning; a failure recurs at the next flush
}
