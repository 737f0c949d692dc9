package index

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// finder finds the base rows that may meet the conditions on one index.
type finder interface {
	// seek returns the key of the first such row at or past from, within from's
	// shard, borrowed until the next call. It is nil if there is none. If known
	// is false, finding out would cost more than the rows read so far justify.
	seek(from cell.Key, rowsRead int) (row cell.Key, known bool, err error)
}

// equalFinder reads the entries of one term, which are in the base's order.
type equalFinder struct {
	index   *Index
	entries *engine.Reader
	term    []byte

	// The scan is on the first entry at or past asked, and row is its row.
	asked, row   cell.Key
	lower, upper cell.Key
}

// stepsBeforeSeek is how many entries are stepped over before a seek is cheaper.
const stepsBeforeSeek = 8

func (f *equalFinder) seek(from cell.Key, _ int) (cell.Key, bool, error) {
	shard := f.index.shardOf(from)
	onward := len(f.asked) > 0 && !from.Before(f.asked) && f.index.shardOf(f.asked) == shard
	f.asked = append(f.asked[:0], from...)
	for steps := 0; onward && steps < stepsBeforeSeek; steps++ {
		if f.row == nil || !f.row.Before(from) {
			return f.row, true, nil
		}
		if err := f.next(); err != nil {
			return nil, false, err
		}
	}
	f.upper = f.index.appendPrefix(f.upper[:0], shard, f.term)
	f.lower, f.upper = append(append(f.lower[:0], f.upper...), from...), f.upper.AppendEnd()
	f.entries.Scan(f.lower, f.upper, false)
	err := f.next()
	return f.row, true, err
}

func (f *equalFinder) next() (err error) {
	if f.row = nil; !f.entries.Next() {
		return f.entries.Err()
	}
	_, f.row, err = split(f.entries.Key(), f.entries.Row())
	return err
}

// rangeFinder reads the entries of a range of terms in one shard, and sorts
// them into the base's order.
//
// That pays for a narrow range, but a page of a wide one is found sooner by
// reading the base table. Neither size is known, so the two race: the finder
// reads only so many entries for each base row read, and until it has them all
// every row is a candidate. A page costs a small multiple of the cheaper plan.
type rangeFinder struct {
	index   *Index
	entries *engine.Reader
	bounds  []bound

	// rows has the rows found in [start, end). End is the first row that did
	// not fit, or nil if all did.
	start, end cell.Key
	rows       []cell.Key
	arena      cell.Key
	size       int // of the memory that rows take
	complete   bool

	// spent counts the entries read, on top of the budget of earlier shards.
	spent int

	lower, upper cell.Key
}

// bound is one end of a range of terms.
type bound struct {
	op   cql.Operator
	term []byte
}

const (
	// freeEntries are read in a shard before any base row, and entriesPerRow for each.
	freeEntries   = 256
	entriesPerRow = 8

	// maxSorted bounds the memory of a rangeFinder's rows.
	maxSorted     = 2 << 20
	sliceOverhead = 24
)

func (f *rangeFinder) seek(from cell.Key, rowsRead int) (cell.Key, bool, error) {
	if !f.covers(from) {
		f.restart(from, rowsRead)
	}
	if err := f.collect(freeEntries + entriesPerRow*rowsRead); err != nil || !f.complete || !f.covers(from) {
		return nil, false, err
	}
	if i, _ := slices.BinarySearchFunc(f.rows, from, cell.Key.Compare); i < len(f.rows) {
		return f.rows[i], true, nil
	}
	return f.end, true, nil
}

func (f *rangeFinder) covers(from cell.Key) bool {
	return len(f.start) > 0 && !from.Before(f.start) && (len(f.end) == 0 || from.Before(f.end)) &&
		f.index.shardOf(from) == f.index.shardOf(f.start)
}

func (f *rangeFinder) restart(from cell.Key, rowsRead int) {
	f.start, f.end = append(f.start[:0], from...), nil
	f.rows, f.arena, f.size, f.complete, f.spent = f.rows[:0], f.arena[:0], 0, false, entriesPerRow*rowsRead
	shard := f.index.shardOf(from)
	f.lower, f.upper = f.index.appendPrefix(f.lower[:0], shard, nil), f.index.appendPrefix(f.upper[:0], shard+1, nil)
	for _, b := range f.bounds {
		key := &f.lower
		if b.op == cql.Less || b.op == cql.LessOrEqual {
			key = &f.upper
		}
		*key = f.index.appendPrefix((*key)[:0], shard, b.term)
		// A term that was cut short stands for values on both sides of the bound.
		if isCut := len(b.term) == maxTerm; b.op == cql.LessOrEqual || b.op == cql.Less && isCut || b.op == cql.Greater && !isCut {
			*key = key.AppendEnd()
		}
	}
	f.entries.Scan(f.lower, f.upper, false)
}

// collect reads entries until it has them all, or has spent its budget.
func (f *rangeFinder) collect(budget int) error {
	for ; !f.complete && f.spent < budget; f.spent++ {
		if !f.entries.Next() {
			slices.SortFunc(f.rows, cell.Key.Compare)
			f.complete = true
			return f.entries.Err()
		}
		_, row, err := split(f.entries.Key(), f.entries.Row())
		if err != nil {
			return err
		}
		if !row.Before(f.start) && (len(f.end) == 0 || row.Before(f.end)) {
			if f.keep(row); f.size > maxSorted {
				f.keepFirstHalf()
			}
		}
	}
	return nil
}

func (f *rangeFinder) keep(row cell.Key) {
	f.arena = append(f.arena, row...)
	f.rows, f.size = append(f.rows, f.arena[len(f.arena)-len(row):]), f.size+len(row)+sliceOverhead
}

func (f *rangeFinder) keepFirstHalf() {
	slices.SortFunc(f.rows, cell.Key.Compare)
	kept := f.rows[:len(f.rows)/2]
	f.end = slices.Clone(f.rows[len(kept)])
	f.rows, f.arena, f.size = nil, nil, 0
	for _, row := range kept {
		f.keep(row)
	}
}
