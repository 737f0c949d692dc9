package lab

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// add counts a table into s, and hashes all that is live in it.
func (s *Sample) add(ctx context.Context, table engine.Inspection, hash answers) error {
	for _, f := range table.Files {
		s.Files, s.StoredBytes, s.DiskBytes = s.Files+1, s.StoredBytes+f.Bytes, s.DiskBytes+f.Size
	}
	for _, memtable := range table.Memtables {
		err := eachEntry(memtable, func(key cell.Key, value []byte) error {
			s.StoredBytes += int64(len(key) + len(value))
			return nil
		})
		if err != nil {
			return err
		}
	}
	out := census{Counter: cell.Counter{Policy: table.Policy, Now: table.Now}, hash: hash}
	job := compaction.Job{Inputs: slices.Concat(table.Memtables, table.SSTables), Policy: table.Policy, Now: table.Now}
	_, err := compaction.Merge(ctx, job, &out)
	s.LiveBytes, s.LiveCells = s.LiveBytes+out.liveBytes, s.LiveCells+out.LiveCells
	s.Tombstones, s.Droppable = s.Tombstones+out.Tombstones(), s.Droppable+out.Droppable
	return err
}

// eachEntry visits the encoded rows of a source.
func eachEntry(source cell.Source, visit func(key cell.Key, value []byte) error) error {
	rows := source.Iterate(cell.Selection{Lower: cell.FirstKey, Upper: cell.EndKey, Bulk: true})
	defer rows.Close()
	for found := rows.SeekGE(cell.FirstKey); found; found = rows.Next() {
		if err := visit(rows.Key(), rows.Value()); err != nil {
			return err
		}
	}
	return rows.Err()
}

// census takes the output of a merge of a whole table.
type census struct {
	cell.Counter
	hash      answers
	liveBytes int64
	live      cell.Row
	encoded   []byte
}

func (c *census) AddSpan(span *cell.Span) error {
	c.Span(span)
	return nil
}

func (c *census) AddRow(key cell.Key, row *cell.Row) error {
	if c.Row(row); !slices.ContainsFunc(row.Cells, func(stored cell.Cell) bool { return stored.Live(c.Now) }) {
		return nil
	}
	c.live.Copy(row)
	c.live.Deletion = cell.Deletion{}
	c.live.Keep(func(stored *cell.Cell) bool { return stored.Live(c.Now) })
	c.encoded = c.live.Append(c.encoded[:0])
	c.liveBytes += int64(len(key) + len(c.encoded))

	// A generation's number may follow from tombstones that one run has purged.
	if c.live.Generation.Number != 0 {
		c.live.Generation = cell.Generation{}
		c.encoded = c.live.Append(c.encoded[:0])
	}
	c.hash.add(key)
	c.hash.add(c.encoded)
	return nil
}

// answers hashes what must not depend on the strategy.
type answers struct{ digest *xxhash.Digest }

func newAnswers() answers { return answers{xxhash.New()} }

func (a answers) add(value []byte) {
	var length [4]byte // 0 for null
	if value != nil {
		binary.BigEndian.PutUint32(length[:], uint32(len(value))+1)
	}
	_, _ = a.digest.Write(length[:]) // it cannot fail
	_, _ = a.digest.Write(value)
}

func (a answers) addPage(page *session.Result) {
	for i := range page.Len() {
		for _, value := range page.Row(i) {
			a.add(value)
		}
	}
	if page.PagingState == nil {
		_, _ = a.digest.WriteString("\xff\xff\xff\xff") // no value's length
	}
}

func (a answers) String() string { return fmt.Sprintf("%016x", a.digest.Sum64()) }
