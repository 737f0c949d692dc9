// Package inspect describes what a table stores, dead data included, in the
// terms of its schema. It is the analysis behind nodetool's tombstones, explain,
// sstabledump and tablehistograms.
//
// A [Table] is one snapshot, and belongs to one goroutine. Whatever is hidden,
// dead or purgeable is so by the rules of packages cell and compaction; this
// package only asks them, and names the answers. Its memory does not depend on
// the size of a table or a partition.
package inspect

import (
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Memtable is the name of any source that is not yet an SSTable.
const Memtable = "memtable"

// Table is a snapshot of a stored table.
type Table struct {
	engine.Inspection
	Schema *schema.Table

	// Survey is [engine.Table.Survey].
	Survey func(reason string, total int64) (advance func(done int64), finish func())
}

// sources returns the memtables, then the SSTables.
func (t *Table) sources() []cell.Source { return slices.Concat(t.Memtables, t.SSTables) }

// sourceName names the source at an index of [Table.sources].
func (t *Table) sourceName(index int) string {
	if index < len(t.Memtables) {
		return Memtable
	}
	return engine.SSTableName(t.Files[index-len(t.Memtables)].Number)
}

// sourceBytes returns the size of all the sources before compression.
func (t *Table) sourceBytes() (total int64) {
	for _, memtable := range t.Memtables {
		total += memtableBytes(memtable)
	}
	for _, f := range t.Files {
		total += f.Bytes
	}
	return total
}

func memtableBytes(memtable cell.Source) (size int64) {
	// Spans are stored after the rows.
	entries := memtable.Iterate(cell.Selection{Lower: cell.FirstKey, Upper: cell.Key(nil).AppendEnd()})
	defer entries.Close()
	for found := entries.SeekGE(cell.FirstKey); found; found = entries.Next() {
		size += int64(len(entries.Key()) + len(entries.Value()))
	}
	return size
}

// sizer measures what a merge keeps, as an SSTable would before compression.
type sizer struct{ encoded []byte }

func (s *sizer) row(key cell.Key, row *cell.Row) int64 {
	s.encoded = row.Append(s.encoded[:0])
	return int64(len(key) + len(s.encoded))
}

func (s *sizer) span(span *cell.Span) int64 {
	s.encoded = span.Append(s.encoded[:0])
	return int64(len(span.End) + len(s.encoded))
}

// TimeOf returns an instant as a time, which is zero if the instant is zero or
// never comes.
func TimeOf(i cell.Instant) time.Time {
	if i == 0 || i == cell.Never {
		return time.Time{}
	}
	return i.Time()
}

// FormatTime spells a time as every report does.
func FormatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// FormatTimestamp spells a write timestamp as the time that it is by convention.
// One that a client chose by another convention stays a number.
func FormatTimestamp(micros int64) string {
	if t := time.UnixMicro(micros).UTC(); t.Year() >= 2000 && t.Year() <= 9999 {
		return FormatTime(t)
	}
	return itoa(micros)
}
