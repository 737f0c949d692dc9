package cassandra

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// statementsPerBatch bounds the batches of a row that has very many stamps.
const statementsPerBatch = 1000

// Writer writes rows of cells. A row takes a statement for each of its stamps,
// in which the columns that have no cell with that stamp are unset.
type Writer struct {
	session *Session
	table   *schema.Table

	// Each statement's values are a timestamp and a TTL, the slots, and the key.
	// The INSERT, for a row's marker, has those three in the opposite order.
	insert, regular, static *session.Prepared
	// slots gives the first of each column's slots in its UPDATE.
	slots []int
}

// NewWriter returns a Writer of rows whose columns are table's.
func (s *Session) NewWriter(ctx context.Context, table *schema.Table) (w *Writer, err error) {
	w = &Writer{session: s, table: table, slots: make([]int, len(table.Columns))}
	if w.regular, err = w.prepareUpdate(ctx, table.Regular); err != nil {
		return nil, err
	}
	if w.static, err = w.prepareUpdate(ctx, table.Static); err != nil || table.IsCounter() {
		return w, err
	}
	columns := slices.Concat(table.PrimaryKey(), table.Regular)
	columns = slices.DeleteFunc(columns, func(c *schema.Column) bool { return c.Type.IsMultiCell() })
	w.insert, err = s.prepare(ctx, &session.Request{
		CQL: "INSERT INTO " + table.String() + " (" + list(columns, "%", ", ") + ") VALUES (" + list(columns, "?", ", ") + ")" + usingStamp,
	})
	return w, err
}

const usingStamp = " USING TIMESTAMP ? AND TTL ?"

func (w *Writer) prepareUpdate(ctx context.Context, columns []*schema.Column) (*session.Prepared, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	var assignments []string
	for _, column := range columns {
		w.slots[column.Index] = len(assignments)
		switch name, t := types.QuoteName(column.Name), column.Type; {
		case t.IsMultiCell() && t.Kind == types.KindUDT:
			for _, field := range t.FieldNames {
				assignments = append(assignments, name+"."+types.QuoteName(field)+" = ?")
			}
		case t.IsMultiCell() || t == types.Counter:
			assignments = append(assignments, name+" = "+name+" + ?")
		default:
			assignments = append(assignments, name+" = ?")
		}
	}
	return w.session.prepare(ctx, &session.Request{CQL: w.update(columns[0], strings.Join(assignments, ", "))})
}

// update returns an UPDATE of a column and others of its kind.
func (w *Writer) update(column *schema.Column, assignments string) string {
	key, using := w.table.PrimaryKey(), usingStamp
	if column.Kind == schema.Static {
		key = w.table.PartitionKey
	}
	if w.table.IsCounter() {
		using = ""
	}
	return "UPDATE " + w.table.String() + using + " SET " + assignments + " WHERE " + list(key, "% = ?", " AND ")
}

// Write writes those cells of row that have not expired. Their deadlines are
// rounded up to the second. List elements are appended and counters added to,
// so a row that may be there already needs [Writer.Subtract] first.
func (w *Writer) Write(ctx context.Context, row *bulk.Row) error {
	now := cell.InstantOf(time.Now())
	live := slices.DeleteFunc(slices.Clone(row.Cells), func(c bulk.Cell) bool { return c.Expiry <= now })
	statements, err := w.statements(row.Key, live, now)
	if err != nil {
		return err
	}
	return w.send(ctx, statements)
}

func (w *Writer) send(ctx context.Context, statements []session.BatchStatement) error {
	for part := range slices.Chunk(statements, statementsPerBatch) {
		req := session.Request{Prepared: part[0].Prepared, Values: part[0].Values}
		if len(part) > 1 { // within one partition, it is atomic without a log
			req = session.Request{Batch: &session.Batch{Kind: session.UnloggedBatch, Statements: part}}
		}
		if err := w.session.remote.Execute(ctx, &req, new(session.Result)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) isList(column int) bool {
	return column != bulk.Marker && bulk.IsList(w.table.Columns[column].Type)
}

// group gathers the cells that one statement can write. A list's elements take
// the order of the statements, so none joins a group before its predecessor's.
func (w *Writer) group(cells []bulk.Cell) (groups [][]bulk.Cell) {
	if w.table.IsCounter() && len(cells) > 0 {
		return [][]bulk.Cell{cells}
	}
	latest, earliest := map[bulk.Stamp]int{}, map[int]int{}
	for _, c := range cells {
		i, found := latest[c.Stamp]
		if !found || i < earliest[c.Column] {
			i, groups = len(groups), append(groups, nil)
			latest[c.Stamp] = i
		}
		if groups[i] = append(groups[i], c); w.isList(c.Column) {
			earliest[c.Column] = i
		}
	}
	return groups
}

func (w *Writer) statements(key [][]byte, cells []bulk.Cell, now cell.Instant) (statements []session.BatchStatement, err error) {
	for _, group := range w.group(cells) {
		using := stampValues(group[0].Stamp, now)
		if w.table.IsCounter() {
			using = nil
		}
		if slices.ContainsFunc(group, isMarker) {
			statements = append(statements, session.BatchStatement{Prepared: w.insert, Values: append(w.inserted(key, group), using...)})
			group = slices.DeleteFunc(group, func(c bulk.Cell) bool { return isMarker(c) || !w.table.Columns[c.Column].Type.IsMultiCell() })
		}
		if len(group) == 0 {
			continue
		}
		update, columns := w.regular, w.table.Regular
		if len(key) < len(w.table.PrimaryKey()) {
			update, columns = w.static, w.table.Static
		}
		slots, err := w.fill(columns, len(update.Parameters)-len(using)-len(key), group)
		if err != nil {
			return nil, err
		}
		statements = append(statements, session.BatchStatement{Prepared: update, Values: slices.Concat(using, slots, bind(key...))})
	}
	return statements, nil
}

func isMarker(c bulk.Cell) bool { return c.Column == bulk.Marker }

func stampValues(stamp bulk.Stamp, now cell.Instant) []session.Value {
	return bind(types.AppendInt64(nil, stamp.Timestamp), types.AppendInt32(nil, ttlUntil(stamp.Expiry, now)))
}

// ttlUntil returns the TTL that ends at the first whole second from deadline on,
// or as soon as a TTL can. Cassandra counts it from the start of the present second.
func ttlUntil(deadline, now cell.Instant) int32 {
	if deadline == cell.Never {
		return 0
	}
	return int32(min(max((deadline+999)/1000-now/1000, 1), schema.MaxTTL))
}

// inserted returns the key, and a value for each regular column of one cell.
func (w *Writer) inserted(key [][]byte, cells []bulk.Cell) []session.Value {
	values := bind(key...)
	for _, column := range w.table.Regular {
		if column.Type.IsMultiCell() {
			continue
		}
		value := session.Value{Unset: true}
		if i := slices.IndexFunc(cells, func(c bulk.Cell) bool { return c.Column == column.Index }); i >= 0 {
			value = session.Value{Bytes: cells[i].Value}
		}
		values = append(values, value)
	}
	return values
}

// fill returns the slots of an UPDATE that writes cells.
func (w *Writer) fill(columns []*schema.Column, count int, cells []bulk.Cell) (_ []session.Value, err error) {
	slots, collections := slices.Repeat([]session.Value{{Unset: true}}, count), map[int][][]byte{}
	for _, column := range columns {
		if bulk.IsList(column.Type) { // Cassandra 5.0 fails to append an unset list, but not an empty one
			collections[column.Index] = nil
		}
	}
	for _, c := range cells {
		switch t, slot := w.table.Columns[c.Column].Type, w.slots[c.Column]; {
		case !t.IsMultiCell():
			slots[slot] = session.Value{Bytes: c.Value}
		case t.Kind == types.KindUDT:
			slots[slot+c.Field()] = session.Value{Bytes: c.Value}
		case t.Kind == types.KindList:
			collections[c.Column] = append(collections[c.Column], c.Value)
		case t.Kind == types.KindSet:
			collections[c.Column] = append(collections[c.Column], c.Path)
		default:
			collections[c.Column] = append(collections[c.Column], c.Path, c.Value)
		}
	}
	for column, parts := range collections {
		slot := &slots[w.slots[column]]
		if slot.Bytes, err = w.table.Columns[column].Type.Pack(parts); err != nil {
			return nil, err
		}
		slot.Unset = false
	}
	return slots, nil
}
