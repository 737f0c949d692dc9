package shell

import (
	"bufio"
	"bytes"
	"errors"
)

// lineReader yields no further than a line's end or a semicolon in one call. A
// splitter asks for no more than it needs, so what was read since the last
// statement is the next statement and the comments above it.
type lineReader struct {
	in     *bufio.Reader
	last   []byte // the latest line, or part of one
	unread []byte // its end
	lines  int    // line breaks read so far

	atSemicolon bool // whether that is what it yielded last

	// taken counts the lines that COPY has read. The splitter gets a line break
	// for each, so that its positions stay true.
	taken int

	keep      *bool
	kept      []byte // what was read while *keep, and is not yet echoed
	keptStart int    // the line on which kept starts
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.atSemicolon = false; len(r.unread) == 0 && r.taken > 0 {
		r.taken, r.lines = r.taken-1, r.lines+1
		return copy(p, "\n"), nil
	}
	if len(r.unread) == 0 {
		line, err := r.readLine()
		if len(line) == 0 {
			return 0, err
		}
		r.note(line)
		r.last, r.unread = line, line
	}
	n := copy(p, r.unread)
	if i := bytes.IndexByte(p[:n], ';'); i >= 0 {
		n, r.atSemicolon = i+1, true
	}
	r.unread = r.unread[n:]
	return n, nil
}

// skipToLineEnd drops the rest of a comment, whose semicolon ended nothing.
func (r *lineReader) skipToLineEnd() {
	r.finishLine()
	r.unread, r.atSemicolon = r.unread[len(bytes.TrimSuffix(r.unread, []byte("\n"))):], false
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

// rows lends out the lines after the present one, whose rest is kept for the splitter.
func (r *lineReader) rows() byLine {
	r.finishLine()
	return byLine{r.in, &r.taken}
}

// finishLine moves all that is left of the present line out of in's buffer.
func (r *lineReader) finishLine() {
	r.unread = bytes.Clone(r.unread)
	if !bytes.HasSuffix(r.last, []byte("\n")) {
		rest, _ := r.in.ReadBytes('\n') // a failure recurs at the next read
		r.note(rest)
		r.last, r.unread = rest, append(r.unread, rest...)
	}
	r.last = bytes.Clone(r.last)
}

// peeker reads ahead as far as in's buffer goes, and consumes nothing.
type peeker struct {
	in     *bufio.Reader
	offset int
}

func (r *peeker) Read(p []byte) (int, error) {
	ahead, err := r.in.Peek(max(r.offset+1, r.in.Buffered()))
	n := copy(p, ahead[r.offset:])
	r.offset += n
	return n, err
}

// byLine yields at most one line a call, so that a COPY takes nothing past the
// end of its rows.
type byLine struct {
	in    *bufio.Reader
	count *int
}

func (r byLine) Read(p []byte) (int, error) {
	if _, err := r.in.Peek(1); err != nil {
		return 0, err
	}
	ready, _ := r.in.Peek(min(len(p), r.in.Buffered())) // cannot fail
	if end := bytes.IndexByte(ready, '\n'); end >= 0 {
		p = p[:end+1]
		*r.count++
	}
	return r.in.Read(p)
}
