package expirylog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Entry is a row of the log: some columns of one row expired.
type Entry struct {
	Keyspace string `cql:"keyspace_name"`
	Table    string `cql:"table_name"`

	// Sequence grows with each entry of the store, whatever its table.
	Sequence  int64     `cql:"sequence"`
	ExpiredAt time.Time `cql:"expired_at"`

	// Cause is "ttl", or "rule " and the rule's name.
	Cause string `cql:"cause"`

	// Key is the row's primary key, as a JSON object.
	Key     string   `cql:"key"`
	Columns []string `cql:"columns"`
}

// Limits on what one [Read] returns.
const (
	readEntries = 1000
	readBytes   = 1 << 20
)

// Read returns, in order, the first entries after a sequence number among those
// of the tables wanted. They are durable, so no crash can give their numbers to
// others. A table that has been dropped still has its entries.
func Read(ctx context.Context, store *engine.Store, after int64, wanted func(keyspace, table string) bool) ([]Entry, error) {
	reader, err := store.Table(logID).Read(ctx, store.Now())
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	p := page{last: math.MaxInt64}
	p.cursor.Open(rows.Project(Table, nil), reader)
	for from := cell.FirstKey; ; {
		if p.cursor.Scan(from, cell.EndKey, false); !p.cursor.Next() {
			return p.entries, cmp.Or(p.cursor.Err(), store.Synced().Wait())
		}
		first, err := p.entry()
		if err != nil {
			return nil, err
		}
		prefix, err := prefixOf(first.Keyspace, first.Table)
		if from = slices.Clip(prefix).AppendEnd(); err == nil && wanted(first.Keyspace, first.Table) {
			err = p.merge(appendSequence(prefix, after).AppendEnd(), from)
		}
		if err != nil {
			return nil, err
		}
	}
}

// page is the first entries of the tables merged so far.
type page struct {
	cursor  rows.Cursor
	entries []Entry
	last    int64 // entries has all that are up to this
}

func (p *page) merge(lower, upper cell.Key) error {
	size := 0
	for p.cursor.Scan(lower, upper, false); size < readBytes && p.cursor.Next(); {
		e, err := p.entry()
		if err != nil {
			return err
		}
		if e.Sequence > p.last {
			break
		}
		p.entries, size = append(p.entries, e), size+e.size()
	}
	slices.SortFunc(p.entries, func(a, b Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	size = 0
	for i := range p.entries {
		if size += p.entries[i].size(); size >= readBytes {
			p.entries, p.last = p.entries[:i+1], p.entries[i].Sequence
			break
		}
	}
	return p.cursor.Err()
}

// size is such that readEntries fill a page.
func (e *Entry) size() int { return max(len(e.Key)+16*len(e.Columns), readBytes/readEntries+1) }

func (p *page) entry() (e Entry, err error) {
	fields := [...]any{&e.Keyspace, &e.Table, &e.Sequence, &e.ExpiredAt, &e.Cause, &e.Key, &e.Columns}
	for _, column := range Table.Columns {
		value, err := p.cursor.Row.Value(column)
		if err == nil {
			err = column.Type.Scan(value, fields[column.ID-1])
		}
		if err != nil {
			return e, err
		}
	}
	return e, nil
}
