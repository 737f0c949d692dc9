package inspect

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/types"
)

// dumpWriter lays entries out in the JSON of Cassandra's sstabledump. It writes
// text by hand because an object may stay open from one piece to the next.
type dumpWriter struct {
	*Table
	DumpOptions
	*DumpCursor

	file string
	out  []byte
}

func (w *dumpWriter) printf(format string, args ...any) { w.out = fmt.Appendf(w.out, format, args...) }

// line starts a line at a depth, unless a partition takes only one.
func (w *dumpWriter) line(depth int, format string, args ...any) {
	if !w.Lines {
		w.printf("\n%s", strings.Repeat("  ", depth))
	}
	w.printf(format, args...)
}

// item starts an item of an array, and notes that the array has one.
func (w *dumpWriter) item(has *bool, depth int, text string) {
	if *has {
		w.printf(",")
	}
	*has = true
	w.line(depth, "%s", text)
}

func (w *dumpWriter) endArray(has bool, depth int) {
	if has {
		w.line(depth, "]")
	} else {
		w.printf(" ]")
	}
}

func (w *dumpWriter) startTopItem(text string) {
	if w.Lines {
		w.printf("%s", text)
		return
	}
	if !w.HasPartitions {
		w.printf("[")
	}
	w.item(&w.HasPartitions, 1, text)
}

func (w *dumpWriter) endTopItem() {
	if w.Lines {
		w.printf("\n")
	}
}

func (w *dumpWriter) endDump() {
	switch {
	case w.HasPartitions:
		w.printf("\n]\n")
	case !w.Lines:
		w.printf("[ ]\n")
	}
}

func array(items []string) string { return "[ " + strings.Join(items, ", ") + " ]" }

func quote(text string) string { return string(types.AppendJSONString(nil, text)) }

func (w *dumpWriter) partitionKey(partition cell.Key) (string, error) {
	values, err := partitionValues(w.Schema, partition)
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = quote(formatValue(w.Schema.PartitionKey[i].Type, value))
	}
	return array(texts), err
}

func (w *dumpWriter) writeKeyOnly(partition cell.Key) error {
	key, err := w.partitionKey(partition)
	w.startTopItem(key)
	w.endTopItem()
	return err
}

func (w *dumpWriter) startPartition(partition cell.Key, deletion cell.Deletion) error {
	key, err := w.partitionKey(partition)
	w.Partition, w.HasRows = partition, false
	w.startTopItem("{")
	w.line(2, `"table kind" : "REGULAR",`)
	w.line(2, `"sstable" : %s,`, quote(w.file))
	w.line(2, `"partition" : {`)
	w.line(3, `"key" : %s`, key)
	if deletion.Exists() {
		w.printf(",")
		w.line(3, "%s", w.deletionInfo(deletion.Timestamp, deletion.Date))
	}
	w.line(2, "},")
	w.line(2, `"rows" : [`)
	return err
}

func (w *dumpWriter) endPartition() {
	if w.endRow(); w.Partition != nil {
		w.endArray(w.HasRows, 2)
		w.line(1, "}")
		w.endTopItem()
		w.Partition = nil
	}
}

// writeBound writes where one range deletion starts, another ends, or both.
func (w *dumpWriter) writeBound(bound cell.Key, started, ended cell.Deletion) error {
	starts, ends := started.Scope == cell.RangeScope, ended.Scope == cell.RangeScope
	if !starts && !ends {
		return nil
	}
	values, past, err := rows.Bound(w.Schema, bound)
	kind := "range_tombstone_bound"
	if starts && ends {
		kind = "range_tombstone_boundary"
	}
	w.endRow()
	w.item(&w.HasRows, 3, "{")
	w.line(4, `"type" : %q`, kind)
	if starts {
		w.writeSide("start", !past, values, started)
	}
	if ends {
		w.writeSide("end", past, values, ended)
	}
	w.line(3, "}")
	return err
}

func (w *dumpWriter) writeSide(side string, inclusive bool, values [][]byte, deletion cell.Deletion) {
	kind := "exclusive"
	if inclusive {
		kind = "inclusive"
	}
	w.printf(",")
	w.line(4, `%q : {`, side)
	w.line(5, `"type" : %q,`, kind)
	w.writeClustering(5, values)
	w.line(5, "%s", w.deletionInfo(deletion.Timestamp, deletion.Date))
	w.line(4, "}")
}

func (w *dumpWriter) writeClustering(depth int, values [][]byte) {
	if len(values) == 0 {
		return
	}
	texts := make([]string, len(w.Schema.Clustering))
	for i, column := range w.Schema.Clustering {
		if texts[i] = `"*"`; i < len(values) {
			texts[i] = string(column.Type.AppendJSON(nil, values[i]))
		}
	}
	w.line(depth, `"clustering" : %s,`, array(texts))
}

func (w *dumpWriter) writeEntry(key cell.Key, entry *cell.Row) error {
	if !entry.RowKey(key).Equal(w.Row) {
		if err := w.startRow(key, entry); err != nil {
			return err
		}
	}
	for i := range entry.Cells {
		if c := &entry.Cells[i]; c.Column != cell.Marker {
			what, err := contentOf(w.Schema, key, entry, c)
			if err != nil {
				return err
			}
			w.writeCell(what, c)
		}
	}
	return nil
}

func (w *dumpWriter) startRow(key cell.Key, entry *cell.Row) error {
	w.endRow()
	w.Row, w.Marker, w.HasCells = append(w.Row, entry.RowKey(key)...), nil, false
	w.item(&w.HasRows, 3, "{")
	if key.IsStatic() {
		w.line(4, `"type" : "static_block",`)
	} else {
		values, err := rows.Clustering(w.Schema, key, entry)
		if err != nil {
			return err
		}
		w.line(4, `"type" : "row",`)
		w.writeClustering(4, values)
	}
	if marker := entry.Find(cell.Marker); marker != nil {
		w.line(4, `"liveness_info" : { "tstamp" : %s%s },`, w.timestamp(marker.Timestamp), w.expiry(marker))
		w.Marker = &cell.Cell{Timestamp: marker.Timestamp, Date: marker.Date, Expiry: marker.Expiry}
	}
	if deadline, _ := w.Policy.Deadline(&entry.Generation); deadline != cell.Never {
		w.line(4, `"rule_expires_at" : %s,`, w.instant(deadline))
	}
	if d := entry.Deletion; d.Exists() {
		w.line(4, "%s,", w.deletionInfo(d.Timestamp, d.Date))
	}
	w.line(4, `"cells" : [`)
	return nil
}

func (w *dumpWriter) endRow() {
	if w.Row != nil {
		w.endArray(w.HasCells, 4)
		w.line(3, "}")
		w.Row = nil
	}
}

// writeCell leaves out the times that a cell shares with its row's marker.
func (w *dumpWriter) writeCell(what content, c *cell.Cell) {
	w.item(&w.HasCells, 5, `{ "name" : `+quote(what.column.Name))
	defer w.printf(" }")
	if what.pathType != nil {
		w.printf(`, "path" : [ %s ]`, quote(formatValue(what.pathType, what.path)))
	}
	switch {
	case c.Kind == cell.Cleared:
		w.printf(", %s", w.deletionInfo(c.Timestamp, c.Date))
		return
	case c.Kind != cell.Written:
		w.printf(`, "deletion_info" : { "local_delete_time" : %s }`, w.instant(c.Date))
	case what.valueType == nil:
		w.printf(`, "value" : ""`)
	default:
		w.out = what.valueType.AppendJSON(append(w.out, `, "value" : `...), c.Value)
	}
	if w.Marker == nil || c.Timestamp != w.Marker.Timestamp {
		w.printf(`, "tstamp" : %s`, w.timestamp(c.Timestamp))
	}
	if w.Marker == nil || c.Expiry != w.Marker.Expiry || c.Date != w.Marker.Date {
		w.printf("%s", w.expiry(c))
	}
}

func (w *dumpWriter) expiry(c *cell.Cell) string {
	if TimeOf(c.Expiry).IsZero() {
		return ""
	}
	ttl := strconv.FormatFloat(float64(c.Expiry-c.Date)/1000, 'f', -1, 64)
	return fmt.Sprintf(`, "ttl" : %s, "expires_at" : %s, "expired" : %t`, ttl, w.instant(c.Expiry), !c.Live(w.Now))
}

func (w *dumpWriter) deletionInfo(timestamp int64, date cell.Instant) string {
	return fmt.Sprintf(`"deletion_info" : { "marked_deleted" : %s, "local_delete_time" : %s }`, w.timestamp(timestamp), w.instant(date))
}

func (w *dumpWriter) timestamp(micros int64) string {
	if w.RawTimes {
		return quote(itoa(micros))
	}
	return quote(FormatTime(time.UnixMicro(micros)))
}

func (w *dumpWriter) instant(i cell.Instant) string {
	if w.RawTimes {
		return quote(itoa(i.Time().Unix()))
	}
	return quote(FormatTime(i.Time()))
}
