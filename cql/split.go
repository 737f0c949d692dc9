package cql

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	g "github.com/mayfly-db/mayfly/grammar"
)

// Piece is one statement of a script.
type Piece struct {
	// Text has no comments around it and no semicolon at its end.
	Text  string
	Start Position

	// Command reports that the piece is one of the caller's line commands.
	Command bool
}

// Locate returns err, which came of running p.Text. If it is a syntax error,
// its position now counts from the start of the script.
func (p Piece) Locate(err error) error {
	refusal, ok := errors.AsType[*cqlerr.Error](err)
	if !ok || refusal.Code != cqlerr.Syntax {
		return err
	}
	var at Position
	if _, scanErr := fmt.Sscanf(refusal.Message, positionFormat, &at.Line, &at.Column); scanErr != nil {
		return err
	}
	rest := strings.TrimPrefix(refusal.Message, at.String())
	if at.Line == 1 {
		at.Column += p.Start.Column
	}
	at.Line += p.Start.Line - 1
	return cqlerr.Syntax.Errorf("%s%s", at, rest)
}

// Splitter cuts a script into statements, holding one at a time in memory. A
// statement ends at a semicolon that is outside strings, quoted names, comments
// and batches, or at the end of the script.
type Splitter struct {
	// chunks end at each newline and semicolon. So a statement ends with a
	// chunk, and only a string, a quoted name or a comment spans two.
	chunks   *bufio.Scanner
	commands []string
	at       Position // of the next chunk

	// open is the mark that opened a token that the last chunk left unclosed.
	open     string
	openedAt Position

	draft draft
}

// draft is the statement being read.
type draft struct {
	Piece
	text       []byte
	length     int // of text up to the end of its last token
	started    bool
	inBatch    bool
	afterApply bool
	ended      bool
}

// NewSplitter returns a Splitter that reads r. A statement whose first word is
// one of the line commands, in any case, has no comments and also ends at the
// end of its line.
func NewSplitter(r io.Reader, lineCommands ...string) *Splitter {
	chunks := bufio.NewScanner(r)
	chunks.Buffer(nil, MaxStatementSize+1)
	chunks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\n;"); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &Splitter{chunks: chunks, commands: lineCommands, at: scriptStart}
}

// Next returns the next statement, or io.EOF. It waits for no input beyond the
// statement's end. After an error, the rest of the script cannot be read.
func (s *Splitter) Next() (Piece, error) {
	d := &s.draft
	*d = draft{text: d.text[:0]}
	for !d.ended && s.chunks.Scan() {
		if s.read(s.chunks.Text()); len(d.text) > MaxStatementSize+1 {
			return Piece{}, tooLong(d.Start)
		}
	}
	if !d.ended {
		switch err := s.chunks.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return Piece{}, tooLong(s.at)
		case err != nil:
			return Piece{}, err
		case s.open == "/*": // for Parse to refuse
			s.open = ""
			return Piece{Text: "/*", Start: s.openedAt}, nil
		case !d.started:
			return Piece{}, io.EOF
		}
	}
	d.Text = string(d.text[:d.length])
	return d.Piece, nil
}

// read adds a chunk to the draft.
func (s *Splitter) read(chunk string) {
	d := &s.draft
	// Reopening the unclosed token spares scanning all of it again.
	reopened := len(s.open)
	if reopened > 0 {
		chunk = s.open + " " + chunk
		reopened++
	}
	scan := scanner{text: chunk, noComments: d.Command}
	from := reopened // where the draft's share of the chunk starts
	s.open = ""
	for l := scan.nextOrComment(); l.kind != endOfText; l = scan.nextOrComment() {
		if s.open = openingMark(chunk, l); s.open != "" && l.start >= reopened {
			s.openedAt = s.at.after(chunk[reopened:l.start])
		}
		if l.isComment() || s.open == "/*" {
			continue
		}
		if l.kind == g.CqlLexerSEMICOLON && !d.inBatch {
			d.ended = d.started
			continue
		}
		if !d.started {
			from, d.started, d.Start = l.start, true, s.at.after(chunk[reopened:l.start])
			d.inBatch = scan.isWord(l, "BEGIN")
			d.Command = slices.ContainsFunc(s.commands, func(command string) bool { return scan.isWord(l, command) })
			scan.noComments = d.Command
		}
		d.inBatch = d.inBatch && (!d.afterApply || !scan.isWord(l, "BATCH"))
		d.afterApply = scan.isWord(l, "APPLY")
		d.length = len(d.text) + l.end - from
	}
	if d.started {
		d.text = append(d.text, chunk[from:]...)
	}
	if d.Command && strings.HasSuffix(chunk, "\n") {
		d.ended, s.open = true, ""
	}
	s.at = s.at.after(chunk[reopened:])
}

// openingMark returns the mark that opened l if l goes on past the chunk.
func openingMark(chunk string, l lexeme) string {
	switch {
	case l.kind == g.CqlLexerLINE_COMMENT && l.end == len(chunk):
		return "--"
	case l.kind != unterminated:
		return ""
	case has(chunk, l.start, `'"`):
		return chunk[l.start : l.start+1]
	}
	return chunk[l.start : l.start+2]
}

// IsComplete reports whether typed text ends between statements, so that a
// shell need not wait for more. Text that is too long to run is complete.
func IsComplete(text string, lineCommands ...string) bool {
	s := NewSplitter(strings.NewReader(text), lineCommands...)
	for {
		piece, err := s.Next()
		if err != nil {
			return true
		}
		if !s.draft.ended && !piece.Command {
			return false
		}
	}
}
