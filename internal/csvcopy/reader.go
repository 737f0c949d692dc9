package csvcopy

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxRecord bounds memory, also when a quote is never closed.
	maxRecord = 32 << 20
	maxFields = 1 << 16

	// formulaStarts are the characters that make a spreadsheet evaluate a field.
	formulaStarts = "=+-@"
)

type field struct {
	text   string
	quoted bool
}

// record is one row of a file.
type record struct {
	line   int    // on which it starts
	raw    string // with its line break
	fields []field
	flaw   error // why fields cannot be trusted
}

// reader splits a file into records. encoding/csv knows no escape character.
type reader struct {
	*options
	lines lineSource
	line  int
	// untilMark ends the input at a line that holds only \., as cqlsh does on STDIN.
	untilMark bool
	// spaced says that the header has a space after each separator.
	spaced bool

	// These serve lookAhead. File is nil if the input can be read only once.
	file    *os.File
	spools  []*os.File
	isAhead bool

	record
	rest     string // of the current line
	raws     []byte // the record's lines, if it has several
	unquoted []byte

	// A file either escapes with backslashes or does not. These are lines
	// that show each; if there are both, no escape can be trusted.
	escapedAt, plainAt int
	escaped            bool // whether the record has an escape

	// quotesAll says that the first record with any text quotes every field, needlessly.
	hasSeenText, quotesAll bool
}

func newReader(o *options, in io.Reader) *reader {
	r := &reader{options: o, lines: o.decode(in)}
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			r.file = file
		}
	}
	return r
}

func (o *options) decode(in io.Reader) lineSource {
	var decoder transform.Transformer = transform.Nop
	if o.encoding != nil {
		decoder = o.encoding.NewDecoder()
	}
	return scanLines(transform.NewReader(in, unicode.BOMOverride(decoder)))
}

func scanLines(in io.Reader) lineSource {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), maxRecord)
	lines.Split(splitLines)
	return func() (string, error) {
		if lines.Err() != nil || !lines.Scan() {
			return "", cmp.Or(lines.Err(), io.EOF)
		}
		return lines.Text(), nil
	}
}

// splitLines yields lines with their ends, which are LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		end, atEOF = i+1, true
	}
	if i := bytes.IndexByte(data[:end], '\r'); i >= 0 && i+1 < end && data[i+1] != '\n' {
		end, atEOF = i+1, true
	}
	if !atEOF || end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func (r *reader) nextLine() (err error) {
	if r.rest, err = r.lines(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB", r.line+1, maxRecord>>20)
	} else if err == nil {
		r.line++
	}
	return err
}

// firstLine is nextLine outside any record, where the input may end at a mark.
func (r *reader) firstLine() error {
	err := r.nextLine()
	if err == nil && r.untilMark && IsEndMark(r.rest) {
		return r.fail(io.EOF)
	}
	return err
}

// fail ends the input with err, and returns it.
func (r *reader) fail(err error) error {
	r.lines = func() (string, error) { return "", err }
	return err
}

// next reads a record, which is valid until the next call, or returns io.EOF.
func (r *reader) next() (*record, error) {
	if err := r.firstLine(); err != nil {
		return nil, err
	}
	r.record, r.raws, r.escaped = record{line: r.line, raw: r.rest, fields: r.fields[:0]}, r.raws[:0], false
	for more := true; more; {
		f, err := r.readField()
		if err != nil {
			return nil, err
		}
		if r.fields = append(r.fields, f); len(r.fields) > maxFields {
			return nil, fmt.Errorf("line %d has more than %d fields", r.line, maxFields)
		}
		if more = r.rest != "" && r.rest[0] == r.delimiter; more {
			if r.rest = r.rest[1:]; r.spaced && len(r.rest) > 1 && r.rest[0] == ' ' && r.rest[1] == r.quote {
				r.rest = r.rest[1:]
			}
		}
	}
	if r.spaced {
		r.dropSpaces()
	}
	if len(r.raws) > 0 {
		r.raw = string(r.raws)
	}
	if !r.hasSeenText && !r.isBlank(0) {
		r.hasSeenText = true
		r.quotesAll = !r.quotesMatter() && !slices.ContainsFunc(r.fields, func(f field) bool { return !f.quoted })
	}
	if r.escaped && r.escapedAt == 0 {
		if err := r.noteFirstEscape(); err != nil {
			return nil, err
		}
	}
	r.judge()
	return &r.record, nil
}

// dropSpaces takes the space after each separator as part of it, if none lacks one.
func (rec *record) dropSpaces() {
	later := rec.fields[1:]
	if slices.ContainsFunc(later, func(f field) bool { return !f.quoted && f.text != "" && f.text[0] != ' ' }) {
		return
	}
	for i, f := range later {
		if !f.quoted {
			later[i].text = strings.TrimPrefix(f.text, " ")
		}
	}
}

// noteFirstEscape searches the rest of the file for a reason to doubt its escapes.
func (r *reader) noteFirstEscape() error {
	if r.escapedAt = r.record.line; r.plainAt > 0 || r.isAhead || r.given["ESCAPE"] {
		return nil
	}
	return r.lookAhead(func(ahead *reader) bool {
		r.plainAt = ahead.plainAt
		return r.plainAt > 0
	})
}

// judge looks for the flaws that belong to no one field.
func (r *reader) judge() {
	switch {
	case !utf8.ValidString(r.raw), r.record.line == 1 && !r.given["ENCODING"] && strings.Count(r.raw, "\x00") > len(r.raw)/3:
		r.flaw = errors.New("the text is not UTF-8: name its encoding, as in ENCODING = 'windows-1252' or 'utf-16le'")
	case r.encoding != nil && strings.ContainsRune(r.raw, utf8.RuneError):
		r.flaw = errors.New("the text is not in the encoding that ENCODING names")
	case r.escaped && r.plainAt > 0 && !r.given["ESCAPE"]:
		r.flaw = fmt.Errorf(`a backslash is doubtful, as line %d seems to escape with one and line %d does not; `+
			`no such row is loaded, and the others read the same either way: `+
			`ESCAPE = '"' makes every backslash plain text, and ESCAPE = '\' reads \\ and \" as escapes`, r.record.line, r.plainAt)
	case r.flaw != nil:
		r.flaw = fmt.Errorf("%w%s", r.flaw, r.escapeHint())
	}
}

func (r *reader) mayEscape() bool {
	return r.escape != r.quote && strings.IndexByte(r.raw, r.escape) >= 0
}

// escapeHint is for a record that does not split as it should.
func (r *reader) escapeHint() string {
	if r.mayEscape() {
		return `; if backslashes are plain text, use ESCAPE = '"'`
	}
	return ""
}

func (r *reader) endsField(c byte) bool { return c == r.delimiter || c == '\n' || c == '\r' }

// readField leaves r.rest at the delimiter or the end of the line.
func (r *reader) readField() (field, error) {
	if r.rest != "" && r.rest[0] == r.quote {
		return r.readQuoted()
	}
	end := 0
	for end < len(r.rest) && !r.endsField(r.rest[end]) && r.rest[end] != r.escape {
		end++
	}
	text := r.rest[:end]
	if r.rest = r.rest[end:]; r.rest == "" || r.rest[0] != r.escape {
		return field{text: text}, nil
	}
	r.unquoted = append(r.unquoted[:0], text...)
	r.takeBare()
	return field{text: string(r.unquoted)}, nil
}

func (r *reader) takeBare() {
	for r.rest != "" && !r.endsField(r.rest[0]) {
		r.take()
	}
}

func (r *reader) readQuoted() (field, error) {
	r.rest, r.unquoted = r.rest[1:], r.unquoted[:0]
	for {
		switch {
		case r.rest == "":
			if err := r.continueRecord(); errors.Is(err, io.EOF) {
				r.flaw = errors.New("a quote is never closed, so the rest of the file is in this row")
				return field{}, nil
			} else if err != nil {
				return field{}, err
			}
		case r.rest[0] != r.quote:
			r.take()
		case len(r.rest) > 1 && r.rest[1] == r.quote:
			r.unquoted, r.rest = append(r.unquoted, r.quote), r.rest[2:]
			r.plainAt = cmp.Or(r.plainAt, r.line)
		default:
			f := field{text: string(r.unquoted), quoted: true}
			r.rest, r.unquoted = r.rest[1:], r.unquoted[:0]
			if r.takeBare(); len(bytes.TrimSpace(r.unquoted)) > 0 {
				r.flaw = fmt.Errorf("text follows a closing quote on line %d%s", r.line, r.delimiterHint())
			}
			return f, nil
		}
	}
}

// continueRecord goes on to the next line inside quotes.
func (r *reader) continueRecord() error {
	if len(r.raws) == 0 {
		r.raws = append(r.raws, r.raw...)
	}
	if err := r.nextLine(); err != nil {
		return err
	}
	if r.raws = append(r.raws, r.rest...); len(r.raws) > maxRecord {
		return fmt.Errorf("line %d opens a quote that is not closed within %d MiB", r.record.line, maxRecord>>20)
	}
	return nil
}

// take moves one byte of a field, and the escape before it if it has one. An
// escape before a character that needs none is plain text.
func (r *reader) take() {
	if r.rest[0] == r.escape && r.escape != r.quote {
		if len(r.rest) > 1 && r.isEscapable(r.rest[1]) {
			r.rest, r.escaped = r.rest[1:], true
		} else {
			r.plainAt = cmp.Or(r.plainAt, r.line)
		}
	}
	r.unquoted, r.rest = append(r.unquoted, r.rest[0]), r.rest[1:]
}

func (r *reader) isEscapable(c byte) bool {
	return c == r.escape || c == r.quote || c == r.delimiter || len(r.unquoted) == 0 && strings.IndexByte(formulaStarts, c) >= 0
}

// delimiterHint names another separator, if the record has more of it.
func (r *reader) delimiterHint() string {
	best := slices.MaxFunc([]string{string(r.delimiter), ",", ";", "\t", "|"}, func(a, b string) int {
		return cmp.Compare(strings.Count(r.raw, a), strings.Count(r.raw, b))
	})
	if best[0] == r.delimiter {
		return ""
	}
	return fmt.Sprintf("; the separator seems to be another: use DELIMITER = '%s'", strings.ReplaceAll(best, "\t", `\t`))
}

// isBlank reports whether the record is an empty row of a file of this width.
func (rec *record) isBlank(width int) bool {
	if len(rec.fields) == 1 && width == 1 {
		return rec.flaw == nil && rec.fields[0] == field{}
	}
	return rec.flaw == nil && (strings.TrimSpace(rec.raw) == "" || !slices.ContainsFunc(rec.fields, func(f field) bool { return f.text != "" }))
}

// quotesMatter reports whether the record has only the quotes that it needs. If
// so, quotes around the NULL marker say that it is text.
func (r *reader) quotesMatter() bool {
	return !slices.ContainsFunc(r.fields, func(f field) bool {
		return f.quoted && f.text != r.null && !r.needsQuotes([]byte(f.text))
	})
}
