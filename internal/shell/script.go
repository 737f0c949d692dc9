package shell

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// RunScript runs the statements in script as they arrive, until it ends, one
// fails or ctx is done. Its error starts with name and the statement's line.
// The script is UTF-8, or UTF-16 with a byte-order mark.
func (sh *Shell) RunScript(ctx context.Context, name string, script io.Reader) error {
	text := interruptible(ctx, transform.NewReader(script, unicode.BOMOverride(transform.Nop)))
	defer text.Close()
	source := &lineReader{in: bufio.NewReader(text), keep: &sh.echo}
	splitter := cql.NewSplitter(source, commandNames()...)
	for {
		piece, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			sh.echoLines(source, source.lines+1)
			return sh.out.Flush()
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, explain(err))
		}
		sh.echoLines(source, piece.Start.Line)
		if err = explain(ctx.Err()); err == nil {
			err = sh.run(ctx, piece)
		}
		if errors.Is(err, errExit) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", name, piece.Start.Line, err)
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

// lineReader yields at most one line a call. A splitter asks for no more than
// it needs, so what was read since the last statement is the next statement
// and the comments above it.
type lineReader struct {
	in     *bufio.Reader
	unread []byte
	lines  int // line breaks read so far

	keep      *bool
	kept      []byte // what was read while *keep, and is not yet echoed
	keptStart int    // the line on which kept starts
}

func (r *lineReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		line, err := r.readLine()
		if len(line) == 0 {
			return 0, err
		}
		r.note(line)
		r.unread = line
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// readLine returns the next line, or a part of a long one. CRLF becomes LF, as
// in cqlsh, so that a string of several lines does not depend on the editor.
func (r *lineReader) readLine() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return line[:len(line)-1], r.in.UnreadByte() // it may be a CRLF's first half
	}
	if text, ok := bytes.CutSuffix(line, []byte("\r\n")); ok {
		return append(text, '\n'), nil
	}
	return line, err
}

func (r *lineReader) note(line []byte) {
	if *r.keep {
		if len(r.kept) == 0 {
			r.keptStart = r.lines + 1
		}
		r.kept = append(r.kept, line...)
	}
	if bytes.HasSuffix(line, []byte("\n")) {
		r.lines++
	}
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
