package csvcopy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// lineSource yields lines with their ends, and then an error or io.EOF for ever.
type lineSource func() (string, error)

// lookAhead reads on from the present record until found is true of one. The
// reader stays where it is. It is how a doubt is settled before any row that it
// touches is written.
func (r *reader) lookAhead(found func(ahead *reader) bool) error {
	ahead := &reader{options: r.options, line: r.line, untilMark: r.untilMark, spaced: r.spaced, isAhead: true}
	if r.file != nil {
		ahead.lines = r.decode(io.NewSectionReader(r.file, 0, math.MaxInt64))
		for range r.line {
			_, _ = ahead.lines() // a failure recurs
		}
		ahead.search(found)
		return nil
	}
	replay, err := r.spool(ahead)
	if err != nil {
		return fmt.Errorf("keep the rows ahead in a temporary file: %w", err)
	}
	ahead.search(found)
	return replay()
}

// search goes no further than MAXROWS could, as a pipe may never end. It stops at a
// failure too, which is for the reader behind to report.
func (r *reader) search(found func(*reader) bool) {
	for rows := 0; r.maxRows == unlimited || rows-r.skipRows < r.maxRows; {
		rec, err := r.next()
		if err != nil || found(r) {
			return
		}
		if !rec.isBlank(0) {
			rows++
		}
	}
}

// spool gives ahead the lines of an input that can be read only once, and keeps
// them in a file with no name. After replay, r reads that file first.
func (r *reader) spool(ahead *reader) (replay func() error, err error) {
	file, err := os.CreateTemp("", "mayfly-copy-")
	if err != nil {
		return nil, err
	}
	r.spools = append(r.spools, file)
	rest, kept := r.lines, bufio.NewWriter(file)
	ahead.lines = func() (string, error) {
		line, err := rest()
		_, _ = kept.WriteString(line) // Flush reports a failure
		return line, err
	}
	return func() error {
		again := scanLines(io.NewSectionReader(file, 0, math.MaxInt64))
		r.lines = func() (string, error) {
			if line, err := again(); !errors.Is(err, io.EOF) {
				return line, err
			}
			return rest()
		}
		return kept.Flush()
	}, os.Remove(file.Name())
}

func (r *reader) close() {
	for _, file := range r.spools {
		_ = file.Close() // nothing in it is needed any more
	}
}
