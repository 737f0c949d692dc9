package rows

import (
	"encoding/binary"
	"fmt"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Stamp is what the cells of one write to one row share.
type Stamp struct {
	Timestamp   int64
	Now, Expiry cell.Instant
}

// Cell returns the cell that sets a column to value, or deletes it if null.
func (s *Stamp) Cell(column cell.ColumnID, value []byte) cell.Cell {
	if value == nil {
		return cell.Tombstone(column, s.Timestamp, s.Now)
	}
	return cell.New(column, value, s.Timestamp, s.Now, s.Expiry)
}

// Deletion returns a deletion of the given scope.
func (s *Stamp) Deletion(scope cell.Scope) cell.Deletion {
	return cell.Deletion{Scope: scope, Timestamp: s.Timestamp, Date: s.Now}
}

// Writer turns changes to rows into the entries of one atomic write. Between
// [Writer.Begin] and [Writer.End], columns must come in order of ID.
type Writer struct {
	Stamp

	// Deadline gives each row its Stamp.Expiry, which is never before Stamp.Now.
	Deadline Deadline

	kept Source // see Keep
	err  error  // of reading kept

	write *engine.Write
	table *engine.Table
	key   cell.Key
	row   cell.Row

	// positions counts the list elements added, to keep them in order.
	positions int32

	// keyBytes is a lower bound of the write's size. It stops early a statement
	// that would put a large collection in each of a great many rows.
	limit, keyBytes int64

	large []largeRow

	element        cell.Row
	path, spelling []byte
	elementKey     cell.Key
}

// Open points w at a write, which can hold so many bytes.
func (w *Writer) Open(write *engine.Write, limit int64) {
	w.write, w.positions, w.limit, w.keyBytes = write, 0, limit, 0
	w.kept, w.err, w.large = nil, nil, nil
}

// Begin starts on the static or regular row with this key, which it borrows.
func (w *Writer) Begin(table *engine.Table, key cell.Key, spelling []byte) {
	w.table, w.key, w.Expiry = table, key, max(w.Deadline.For(key), w.Now)
	w.row.Reset()
	w.row.Spelling = spelling
}

// Target returns what [Writer.Begin] was given.
func (w *Writer) Target() (table *engine.Table, key cell.Key, spelling []byte) {
	return w.table, w.key, w.row.Spelling
}

// End adds the row's own entry to the write.
func (w *Writer) End() error {
	if w.keyBytes > w.limit {
		return fmt.Errorf("%w: the limit is %d bytes", engine.ErrTooLarge, w.limit)
	}
	w.noteIfLarge()
	w.write.Put(w.table, w.key, &w.row)
	return w.err
}

func (w *Writer) add(c cell.Cell) {
	last := len(w.row.Cells) - 1
	if last < 0 || w.row.Cells[last].Column != c.Column {
		w.row.Cells = append(w.row.Cells, c)
	} else if c.Supersedes(&w.row.Cells[last]) {
		w.row.Cells[last] = c
	}
}

// Mark writes the row marker, which keeps the row alive without other cells.
func (w *Writer) Mark() { w.add(w.cellAt(w.key, cell.Marker, []byte{})) }

// DeleteRow deletes the whole row.
func (w *Writer) DeleteRow() { w.row.Deletion = w.Deletion(cell.RowScope) }

// Set replaces the whole value of a column.
func (w *Writer) Set(column *schema.Column, value []byte) error {
	if !column.Type.IsMultiCell() {
		w.add(w.cellAt(w.key, column.ID, value))
		return nil
	}
	// The old elements go just before the new ones come, or they would all go.
	w.add(cell.Clear(column.ID, w.Timestamp-1, w.Now))
	rowExpiry := w.Expiry
	if w.kept != nil {
		w.keepCollection(column.ID)
	}
	err := w.Add(column, value)
	w.Expiry = rowExpiry
	return err
}

// Delete deletes the whole value of a column.
func (w *Writer) Delete(column *schema.Column) {
	if column.Type.IsMultiCell() {
		w.add(cell.Clear(column.ID, w.Timestamp, w.Now))
	} else {
		w.add(w.Cell(column.ID, nil))
	}
}

// Add writes the parts of value into a multi-cell column: at a list's end.
func (w *Writer) Add(column *schema.Column, value []byte) error {
	if len(value) == 0 {
		return nil
	}
	parts, err := column.Type.Unpack(value)
	if err != nil {
		return err
	}
	for i := 0; i < len(parts); i++ {
		switch column.Type.Kind {
		case types.KindList:
			w.positions++
			w.setPosition(column, w.write.Position(), w.positions, parts[i])
		case types.KindSet:
			w.SetKey(column, parts[i], []byte{})
		case types.KindMap:
			w.SetKey(column, parts[i], parts[i+1])
			i++
		default:
			if parts[i] != nil {
				w.SetField(column, i, parts[i])
			}
		}
	}
	return nil
}

// Prepend writes elements at the start of a list.
func (w *Writer) Prepend(column *schema.Column, elements [][]byte) {
	w.positions += int32(len(elements))
	for i, element := range elements {
		w.setPosition(column, -w.write.Position(), int32(i)-w.positions, element)
	}
}

// setPosition writes a new list element. Its path is the write's position,
// which only grows, and a sequence number within the write. Both are negated
// to prepend, so a list grows at either end without being read.
func (w *Writer) setPosition(column *schema.Column, stamp int64, sequence int32, value []byte) {
	w.path = binary.BigEndian.AppendUint64(w.path[:0], uint64(stamp)^1<<63)
	w.path = binary.BigEndian.AppendUint32(w.path, uint32(sequence)^1<<31)
	w.SetPath(column, w.path, value)
}

// SetKey sets the element of a set or map that has this key; null deletes it.
func (w *Writer) SetKey(column *schema.Column, key, value []byte) {
	keyType, spelling := column.Type.Elems[0], w.row.Spelling
	if keyType.KeyLosesSpelling() {
		w.spelling = appendSpelled(append(w.spelling[:0], spelling...), key)
		spelling = w.spelling
	}
	w.path = keyType.AppendKey(w.path[:0], key, false)
	w.putElement(column, w.path, value, spelling)
}

// SetField sets a field of a user type; null deletes it.
func (w *Writer) SetField(column *schema.Column, field int, value []byte) {
	w.path = AppendFieldPath(w.path[:0], field)
	w.SetPath(column, w.path, value)
}

// AppendFieldPath appends the path of a field of a user type.
func AppendFieldPath(dst []byte, field int) []byte {
	return binary.BigEndian.AppendUint16(dst, uint16(field))
}

// SetPath sets the list element or field at a path; null deletes it.
func (w *Writer) SetPath(column *schema.Column, path, value []byte) {
	w.putElement(column, path, value, w.row.Spelling)
}

func (w *Writer) putElement(column *schema.Column, path, value, spelling []byte) {
	if w.keyBytes > w.limit {
		return // End refuses the write
	}
	w.elementKey = append(append(w.elementKey[:0], w.key...).AppendColumn(column.ID), path...)
	w.element = cell.Row{
		Cells:    append(w.element.Cells[:0], w.cellAt(w.elementKey, column.ID, value)),
		PathLen:  len(path),
		Spelling: spelling,
	}
	w.keyBytes += int64(len(w.elementKey))
	w.write.Put(w.table, w.elementKey, &w.element)
}
