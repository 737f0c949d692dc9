package mayfly

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Column describes a column of a result. Its Type prints in CQL's syntax.
type Column = session.Column

// Rows streams the answer to a query. It holds one page at a time and no locks,
// so other statements may run while it is open. Each page shows the store as it
// is when that page is read.
type Rows struct {
	call     *call // nil once closed
	row      int   // in call.page; -1 before the first Next
	columns  []Column
	warnings []string
	err      error
}

func newRows(c *call, err error) (*Rows, error) {
	if err != nil {
		return nil, err
	}
	return &Rows{call: c, row: -1, columns: c.page.Columns, warnings: slices.Clone(c.page.Warnings)}, nil
}

// Next moves to the next row. When it returns false it has closed r, and
// [Rows.Err] tells an error from the end.
func (r *Rows) Next() bool {
	if r.call == nil {
		return false
	}
	for r.row++; r.row == r.call.page.Len(); r.row = 0 {
		var found bool
		if found, r.err = r.call.nextPage(); !found {
			r.release()
			return false
		}
		for _, warning := range r.call.page.Warnings {
			if !slices.Contains(r.warnings, warning) {
				r.warnings = append(r.warnings, warning)
			}
		}
	}
	return true
}

// Scan copies the current row's columns into the variables that dest points to.
// A nil in dest skips its column. Null gives a variable its zero value, so scan
// into a pointer to a pointer to tell null apart.
func (r *Rows) Scan(dest ...any) error {
	if r.call == nil || r.row < 0 {
		return errors.New("scan: there is no current row; call Scan only after Next returns true")
	}
	return scan(&r.call.page, r.row, dest)
}

// Columns describes the rows. It is nil for a statement that returns none.
func (r *Rows) Columns() []Column { return slices.Clone(r.columns) }

// Warnings returns the warnings of the pages read so far.
func (r *Rows) Warnings() []string { return r.warnings }

// Err returns the error that ended the rows, if any.
func (r *Rows) Err() error { return r.err }

// Close releases the rows' buffers, and returns [Rows.Err]. It may be called
// more than once.
func (r *Rows) Close() error {
	if r.call != nil {
		r.release()
	}
	return r.err
}

func (r *Rows) release() {
	r.call.release()
	r.call = nil
}

// Row is the first row of an answer, or the error that took its place.
type Row struct {
	call *call
	use  uint64
	err  error
}

func newRow(c *call, err error) Row {
	if err != nil {
		return Row{err: err}
	}
	for c.page.Len() == 0 {
		found, err := c.nextPage()
		if !found {
			c.release()
			return Row{err: cmp.Or(err, ErrNoRows)}
		}
	}
	return Row{call: c, use: c.uses.Load()}
}

// Scan is like [Rows.Scan], and works once. It returns [ErrNoRows] if the answer
// has no rows.
func (r Row) Scan(dest ...any) error {
	if r.err != nil {
		return r.err
	}
	if r.call == nil || r.call.uses.Load() != r.use {
		return errors.New("scan: a Row can be scanned only once")
	}
	err := scan(&r.call.page, 0, dest)
	r.call.release()
	return err
}

func scan(page *session.Result, row int, dest []any) error {
	if len(dest) != len(page.Columns) {
		return cqlerr.Invalid.Errorf("scan: the row has %d columns but there are %d destinations", len(page.Columns), len(dest))
	}
	for i, value := range page.Row(row) {
		if dest[i] == nil {
			continue
		}
		if err := page.Columns[i].Type.Scan(value, dest[i]); err != nil {
			return cqlerr.Invalid.Errorf("column %s: %v", page.Columns[i].Name, err)
		}
	}
	return nil
}
