package index

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Condition is a relation that an index answers, with its values.
type Condition struct {
	Index *Index
	Op    cql.Operator

	// MapKey picks the entry, in an index on entries.
	MapKey, Value []byte
}

// Lookup is a table as a source of rows, less those that indexes rule out. It
// gives each row whole, with its partition's static row, and in the table's
// order, so its caller filters, pages and groups as for any other scan.
//
// The zero Lookup is closed. It belongs to one goroutine at a time.
type Lookup struct {
	table   *schema.Table
	base    *engine.Reader
	readers []*engine.Reader
	probes  []probe

	// The scan has yet to cover [from, upper). Base is reading up to end,
	// if reading is set.
	from, upper, end cell.Key
	reading          bool

	// unsure counts down the entries to read before the indexes are asked again.
	unsure   int
	rowsRead int

	bound, past cell.Key
	err         error
}

// probe is a finder and its index.
type probe struct {
	finder
	index *Index
}

// unsureStretch is how many entries are read between turns of a rangeFinder.
const unsureStretch = 64

// Open takes one snapshot of a table and the indexes of some conditions. The
// caller closes l even if that fails.
func (l *Lookup) Open(ctx context.Context, store *engine.Store, now cell.Instant, base *engine.Table, conditions []Condition) (err error) {
	l.table, l.rowsRead, l.err, l.reading = conditions[0].Index.table, 0, nil, false
	conditions = conditions[:min(len(conditions), maxConditions)]
	tables := append(make([]*engine.Table, 0, 1+maxConditions), base)
	for _, c := range conditions {
		tables = append(tables, store.Table(engine.TableID(c.Index.StorageID)))
	}
	if err = engine.ErrDropped; !slices.Contains(tables, nil) {
		l.readers, err = store.ReadTogether(ctx, now, l.readers, tables...)
	}
	if errors.Is(err, engine.ErrDropped) {
		// An index was dropped since the query was planned. The answer needs none.
		l.Close()
		conditions = nil
		l.readers, err = store.ReadTogether(ctx, now, l.readers, base)
	}
	if err != nil {
		return err
	}
	l.base = l.readers[0]
	for i, c := range conditions {
		l.addProbe(c, l.readers[1+i])
	}
	return nil
}

// Readers returns the table's reader, then those of its indexes, until l is closed.
func (l *Lookup) Readers() []*engine.Reader { return l.readers }

// maxConditions bounds the memory of a lookup. The caller tests the rest anyway.
const maxConditions = 8

func (l *Lookup) addProbe(c Condition, entries *engine.Reader) {
	x := c.Index
	var path []byte
	if x.Part == schema.Entries {
		path = x.column.Type.Elems[0].AppendKey(nil, c.MapKey, false)
	}
	term := x.term(nil, path, c.Value)
	if c.Op == cql.Equal || c.Op == cql.Contains || c.Op == cql.ContainsKey {
		// These go first, as they never need a race.
		l.probes = slices.Insert(l.probes, 0, probe{&equalFinder{index: x, entries: entries, term: term}, x})
		return
	}
	for _, p := range l.probes {
		if f, ok := p.finder.(*rangeFinder); ok && p.index.StorageID == x.StorageID {
			f.bounds = append(f.bounds, bound{c.Op, term})
			return
		}
	}
	l.probes = append(l.probes, probe{&rangeFinder{index: x, entries: entries, bounds: []bound{{c.Op, term}}}, x})
}

// Close releases the snapshot.
func (l *Lookup) Close() {
	for _, r := range l.readers {
		r.Close()
	}
	clear(l.readers)
	clear(l.probes)
	l.base, l.readers, l.probes = nil, l.readers[:0], l.probes[:0]
}

// Get reads one entry of the table.
func (l *Lookup) Get(key cell.Key) (*cell.Row, error) { return l.base.Get(key) }

// Key returns the current entry's key.
func (l *Lookup) Key() cell.Key { return l.base.Key() }

// Row returns the current entry.
func (l *Lookup) Row() *cell.Row { return l.base.Row() }

// Err returns the error that ended a scan, if any.
func (l *Lookup) Err() error { return errors.Join(l.err, l.base.Err()) }

// Scan starts on the entries in [lower, upper). A scan in reverse, or of a
// static row alone, rules nothing out.
func (l *Lookup) Scan(lower, upper cell.Key, reverse bool) {
	// A cursor that skips part of a row must get the rest of it.
	resumes := l.reading && l.upper.Equal(upper) && !lower.Before(l.from) && lower.Before(l.end)
	l.from, l.upper, l.reading = append(l.from[:0], lower...), append(l.upper[:0], upper...), resumes
	switch {
	case reverse || withinStatic(lower, upper):
		l.end, l.reading, l.unsure = append(l.end[:0], upper...), true, 0
		l.base.Scan(lower, upper, reverse)
	case resumes:
		l.base.Scan(lower, l.end, false)
	}
}

func withinStatic(lower, upper cell.Key) bool {
	return lower.SamePartition(upper) && len(upper) > len(upper.Partition()) && upper.IsStatic()
}

// Next moves to the next entry that is not ruled out.
func (l *Lookup) Next() bool {
	for l.reading || l.advance() {
		if l.base.Next() && l.base.Key().Before(l.end) {
			l.count()
			return true
		}
		if l.base.Err() != nil {
			return false
		}
		l.from, l.reading = append(l.from[:0], l.end...), false
	}
	return false
}

// count ends a stretch that the indexes were unsure of, at the end of a row.
func (l *Lookup) count() {
	l.rowsRead++
	if l.unsure--; l.unsure == 0 {
		l.end = append(l.end[:0], l.base.Row().RowKey(l.base.Key())...).AppendEnd()
	}
}

// advance starts the base on the next stretch that no index rules out.
func (l *Lookup) advance() bool {
	partition := l.from.Partition()
	entered := len(l.from) > len(partition) // so its static row is behind
	l.bound = append(l.bound[:0], partition...)
	if !l.agree() {
		return false
	}
	if len(l.table.Static) > 0 && len(l.from) > len(l.from.Partition()) && !l.from.IsStatic() &&
		(!entered || !l.bound.SamePartition(l.from)) {
		l.from = l.from[:len(l.from.Partition())]
		l.end, l.unsure = append(l.end[:0], l.from...).AppendStatic().AppendEnd(), 0
	}
	l.base.Scan(l.from, l.end, false)
	l.reading = true
	return true
}

// agree moves from and end to the first stretch that every index allows. Each
// in turn moves from up to its next row, until none has to.
func (l *Lookup) agree() bool {
	for moved := true; moved; {
		if l.err != nil || !l.from.Before(l.upper) {
			return false
		}
		l.end, l.unsure, moved = append(l.end[:0], l.upper...), unsureStretch, false
		for _, p := range l.probes {
			if moved = l.narrow(p); moved {
				break
			}
		}
	}
	return true
}

// narrow applies one index to [from, end), and reports whether from has moved.
func (l *Lookup) narrow(p probe) (moved bool) {
	// An entry for a static or partition key column stands for all the partition's rows.
	kind, from := p.index.column.Kind, l.from
	wholePartition := kind == schema.Static || kind == schema.PartitionKey
	if wholePartition && !pastPartition(from) {
		from = from.Partition()
	}
	row, known, err := p.seek(from, l.rowsRead)
	switch {
	case !known:
		l.err = err
		return err != nil
	case row == nil:
		l.from, l.err = p.index.shardEnd(l.from[:0], p.index.shardOf(from)), err
		return true
	case wholePartition:
		row = row.Partition()
	}
	if l.from.Before(row) {
		l.from = append(l.from[:0], row...)
		return true
	}
	if l.past = append(l.past[:0], row...).AppendEnd(); l.past.Before(l.end) {
		l.end, l.past = l.past, l.end
	}
	if !wholePartition {
		l.unsure = 0
	}
	return false
}

// pastPartition reports whether key is the bound at the end of a partition.
func pastPartition(key cell.Key) bool {
	rest := key[len(key.Partition()):]
	return rest.Equal(rest[:0:0].AppendEnd())
}
