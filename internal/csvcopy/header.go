package csvcopy

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/schema"
)

// titleLines is how far down a file a misplaced header is looked for.
const titleLines = 20

// layout gives the column of each field of a file; nil is a field to skip.
type layout struct {
	columns []*schema.Column
	// unnamed lists the fields that have nothing above them in the header. They
	// must stay empty, as nobody asked for them to be skipped.
	unnamed []int
}

// readLayout reads what is above a file's rows.
func (j *job) readLayout(r *reader) (layout, error) {
	for range j.skipLines {
		if err := r.firstLine(); err != nil {
			return layout{}, err
		}
	}
	if !j.header {
		return j.layoutByPosition()
	}
	rec, err := r.next()
	for err == nil && rec.isBlank(0) {
		rec, err = r.next()
	}
	if err != nil {
		return layout{}, err
	}
	l, err := j.layoutByName(rec)
	if err != nil {
		return l, j.explainHeader(r, err)
	}
	r.spaced = !slices.ContainsFunc(rec.fields[1:], func(f field) bool {
		return f.quoted || f.text != " "+strings.TrimSpace(f.text) || slices.Contains(j.columnNames(), f.text)
	})
	return l, nil
}

func (j *job) layoutByPosition() (l layout, err error) {
	names := j.columnNames()
	for _, skip := range j.skipColumns {
		if findName(names, skip) < 0 {
			return l, fmt.Errorf("SKIPCOLS names %s, which is not among the columns %s", skip, strings.Join(names, ", "))
		}
	}
	l.columns = make([]*schema.Column, len(names))
	for i, name := range names {
		if findName(j.skipColumns, name) < 0 {
			if l.columns[i], err = j.table.Column(name); err != nil {
				return l, err
			}
		}
	}
	return l, j.checkLayout(l)
}

func (j *job) layoutByName(header *record) (l layout, err error) {
	if header.flaw != nil {
		return l, header.flaw
	}
	names := j.columnNames()
	l.columns = make([]*schema.Column, len(header.fields))
	for i, f := range header.fields {
		switch at := findName(names, f.text); {
		case findName(j.skipColumns, f.text) >= 0:
		case strings.TrimSpace(f.text) == "":
			l.unnamed = append(l.unnamed, i)
		case at < 0:
			return l, fmt.Errorf("the header has '%.60s', which is not a column to copy%s", f.text, j.table.SuggestColumn(f.text))
		default:
			if l.columns[i], err = j.table.Column(names[at]); err != nil {
				return l, err
			}
		}
	}
	for _, name := range j.columns {
		if findName(j.skipColumns, name) < 0 && !slices.ContainsFunc(l.columns, func(c *schema.Column) bool { return c != nil && c.Name == name }) {
			return l, fmt.Errorf("the header lacks the column %s", name)
		}
	}
	return l, j.checkLayout(l)
}

// findName prefers an exact match. It returns -1 unless just one name matches.
func findName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	name = strings.Trim(name, "\" \t\u00a0")
	matches := func(known string) bool { return strings.EqualFold(known, name) }
	if i := slices.IndexFunc(names, matches); i < 0 || !slices.ContainsFunc(names[i+1:], matches) {
		return i
	}
	return slices.Index(names, name)
}

func (j *job) checkLayout(l layout) error {
	for i, column := range l.columns {
		if column != nil && slices.Contains(l.columns[:i], column) {
			return fmt.Errorf("the column %s is there twice", column.Name)
		}
	}
	for _, key := range j.table.PrimaryKey() {
		if !slices.Contains(l.columns, key) {
			return fmt.Errorf("the primary key column %s is missing", key.Name)
		}
	}
	return nil
}

// explainHeader adds the likely fix to the error of the header just read.
func (j *job) explainHeader(r *reader, cause error) error {
	line, hint, flawed := r.record.line, r.delimiterHint(), r.flaw != nil
	for range titleLines {
		rec, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if _, err := j.layoutByName(rec); err == nil {
			return fmt.Errorf("line %d is not the header, but line %d is: use SKIPLINES = %d", line, rec.line, rec.line-1)
		}
	}
	if flawed {
		hint = ""
	} else if hint == "" {
		hint = "; SKIPCOLS leaves a column out, and HEADER = false AND SKIPROWS = 1 matches columns by position"
	}
	return fmt.Errorf("line %d: %w%s", line, cause, hint)
}
