package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

const (
	// slack is how far a deadline may move on its way through CQL: up to a
	// second for rounding, and one each for the write and the read.
	slack = 3 * time.Second

	// A row can expire between the readings of the two ends, so it counts as
	// different only if it is in each of several passes.
	passes = 3

	// maxSuspects bounds the rows of a range that are kept for the next pass.
	maxSuspects = 10_000
)

// Verify compares the rows of the two ends, and returns how many the source has.
// It fails at the first range that differs, and names a row.
func (m *Migration) Verify(ctx context.Context) (total int64, err error) {
	for _, table := range m.tables {
		rows, err := m.eachRange(ctx, func(ctx context.Context, i int) (int64, error) { return m.verifyRange(ctx, table, i) })
		if total += rows; err != nil {
			return total, err
		}
	}
	return total, nil
}

func (m *Migration) throughCQL() bool { return m.from.Cluster() != nil || m.to.Cluster() != nil }

func (m *Migration) verifyRange(ctx context.Context, table *schema.Table, i int) (int64, error) {
	var suspects map[string]string // what differs, by the row's key
	for pass := 1; ; pass++ {
		found := map[string]string{}
		rows, err := m.compare(ctx, table, m.scan(i), func(key cell.Key, row *bulk.Row, difference string) {
			if _, before := suspects[string(key)]; (before || pass == 1) && len(found) < maxSuspects {
				found[string(key)] = "the row " + keyText(table, row) + " " + difference
			}
		})
		if suspects = found; err != nil || len(found) == 0 {
			return rows, err
		}
		if pass == passes || len(found) == maxSuspects {
			return rows, fmt.Errorf("%s differs: %s", table, found[slices.Min(slices.Collect(maps.Keys(found)))])
		}
		if m.throughCQL() {
			time.Sleep(slack)
		}
	}
}

// side is the rows of one end, in order. Its key is nil once they are used up.
type side struct {
	next func() (*bulk.Row, bool)
	row  *bulk.Row
	key  cell.Key
	err  error
}

var errStopped = errors.New("no more rows are wanted")

func openSide(table *schema.Table, read func(visit func(bulk.Page) error) error) (s *side, stop func()) {
	s = new(side)
	s.next, stop = iter.Pull(func(yield func(*bulk.Row) bool) {
		s.err = read(func(page bulk.Page) error {
			return page.Each(func(row *bulk.Row) (err error) {
				if err := row.Check(table, table.Columns); err != nil {
					return err
				}
				if s.key, err = row.AppendKey(s.key[:0], table); err == nil && !yield(row) {
					return errStopped
				}
				return err
			})
		})
		s.key = nil
	})
	s.advance()
	return s, stop
}

func (s *side) advance() { s.row, _ = s.next() }

func (m *Migration) compare(ctx context.Context, table *schema.Table, scan bulk.Scan, report func(cell.Key, *bulk.Row, string)) (rows int64, err error) {
	scan.WholeRows = true
	source, stop := openSide(table, func(visit func(bulk.Page) error) error { return m.readSource(ctx, table, scan, visit) })
	defer stop()
	target, stop := openSide(table, func(visit func(bulk.Page) error) error { return m.to.Read(ctx, table, scan, visit) })
	defer stop()
	for source.err == nil && target.err == nil && (source.key != nil || target.key != nil) {
		switch {
		case source.key == nil || target.key != nil && target.key.Before(source.key):
			report(target.key, target.row, "is only in the target")
			target.advance()
			continue
		case !source.key.Equal(target.key):
			report(source.key, source.row, "is missing from the target")
		default:
			if difference := m.compareCells(table, m.normalize(table, source.row.Cells), m.normalize(table, target.row.Cells)); difference != "" {
				report(source.key, source.row, difference)
			}
			target.advance()
		}
		rows++
		source.advance()
	}
	return rows, cmp.Or(source.err, target.err)
}

// normalize sorts cells, and takes away what the two ends cannot be expected to share.
func (m *Migration) normalize(table *schema.Table, cells []bulk.Cell) []bulk.Cell {
	if m.throughCQL() {
		cells = slices.DeleteFunc(cells, func(c bulk.Cell) bool { return c.Column == bulk.Marker })
	}
	slices.SortStableFunc(cells, func(a, b bulk.Cell) int { return a.Column - b.Column })
	for i := range cells {
		switch c := &cells[i]; {
		case table.IsCounter():
			c.Timestamp = 0
		case c.Column != bulk.Marker && table.Columns[c.Column].Type.Kind == types.KindList:
			c.Path = nil
		}
	}
	return cells
}

func (m *Migration) compareCells(table *schema.Table, source, target []bulk.Cell) string {
	var allowed cell.Instant
	if m.throughCQL() {
		allowed = allowed.Add(slack)
	}
	for i := range max(len(source), len(target)) {
		if i == len(source) || i < len(target) && target[i].Column < source[i].Column {
			return "has more of " + cellName(table, &target[i]) + " in the target"
		}
		switch s := &source[i]; {
		case i == len(target) || s.Column != target[i].Column:
			return "has less of " + cellName(table, s) + " in the target"
		case !bytes.Equal(s.Path, target[i].Path) || !bytes.Equal(s.Value, target[i].Value):
			return "has another value in " + cellName(table, s)
		case s.Timestamp != target[i].Timestamp:
			return "has another write time in " + cellName(table, s)
		case max(s.Expiry, target[i].Expiry)-min(s.Expiry, target[i].Expiry) > allowed:
			return "has another deadline in " + cellName(table, s)
		}
	}
	return ""
}

func cellName(table *schema.Table, c *bulk.Cell) string {
	if c.Column == bulk.Marker {
		return "its marker"
	}
	return "column " + types.QuoteName(table.Columns[c.Column].Name)
}
