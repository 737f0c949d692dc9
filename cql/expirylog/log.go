package expirylog

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Every store has two tables whose IDs no other gets: the log, and the state of
// the logger. Both stay empty until some table has the option.
const (
	stateID = engine.FirstFixedID + iota
	logID
)

// expiredAtColumn is the first of the log's regular columns. IDs follow the order
// in newTable.
const expiredAtColumn cell.ColumnID = 4

var nameList = types.ListOf(types.Text).Freeze()

// Table is system_mayfly.expiry_log. Unlike the rest of its keyspace it is stored.
var Table = newTable()

func newTable() *schema.Table {
	d := schema.NewVirtualTable(schema.AdminKeyspace, schema.ExpiryLogTable, "what has expired in the tables that have the expiry_log option", 1, 2,
		[]schema.Field{
			{Name: "keyspace_name", Type: types.Text}, {Name: "table_name", Type: types.Text}, {Name: "sequence", Type: types.BigInt},
			{Name: "expired_at", Type: types.Timestamp}, {Name: "cause", Type: types.Text},
			{Name: "key", Type: types.Text}, {Name: "columns", Type: nameList},
		}, nil).Definition()
	d.StorageID = uint32(logID)
	return schema.NewTable(d)
}

// Specs returns the tables that every store has.
func Specs() []engine.TableSpec {
	return []engine.TableSpec{{ID: logID, Name: Table.String()}, {ID: stateID, Name: Table.String() + ".state"}}
}

// ScheduleSpec returns the schedule of a table that has the option. Its keys have
// the store's stamps, which only grow, so its tombstones need no grace.
func ScheduleSpec(base engine.TableSpec, log schema.ExpiryLog) engine.TableSpec {
	return engine.TableSpec{
		ID: engine.TableID(log.StorageID), Name: base.Name + " (expiry log)",
		Compaction: base.Compaction, Uncompressed: base.Uncompressed,
	}
}

// stateKey is where the state table has the progress of a schedule's first pass.
func stateKey(schedule engine.TableID) cell.Key { return queue(schedule).start(nil) }

// sequenceKey is where it has the last sequence number.
var sequenceKey = stateKey(0)

// prefixOf returns what the keys of a table's entries start with.
func prefixOf(keyspace, table string) (cell.Key, error) {
	key, err := rows.AppendPartition(nil, [][]byte{[]byte(keyspace)})
	return types.Text.AppendKey(key.AppendRegular(), []byte(table), false), err
}

func appendSequence(prefix cell.Key, sequence int64) cell.Key {
	var value [8]byte
	return types.BigInt.AppendKey(prefix, types.AppendInt64(value[:0], sequence), false)
}

// recorder writes the entries of one table.
type recorder struct {
	table *schema.Table
	log   *engine.Table
	write *engine.Write

	prefix, key cell.Key
	row         cell.Row
	at, json    []byte
	parts       [][]byte

	// Neighbors mostly have the same cause and columns.
	rule         cell.RuleID
	columns      []cell.ColumnID
	cause, names []byte
}

func (r *recorder) open(table *schema.Table, log *engine.Table, write *engine.Write) (err error) {
	r.table, r.log, r.write = table, log, write
	r.prefix, err = prefixOf(table.Keyspace, table.Name)
	return err
}

// record adds an entry. It is kept for the table's period from now, so that one
// that is late is not lost.
func (r *recorder) record(sequence int64, row cell.Key, spelling []byte, e *expiry) error {
	if err := r.describeKey(row, spelling); err != nil {
		return err
	}
	if err := r.describeExpiry(e); err != nil {
		return err
	}
	r.at, r.row.Cells = types.AppendInt64(r.at[:0], int64(e.at)), r.row.Cells[:0]
	w := r.write
	for i, value := range [...][]byte{r.at, r.cause, r.json, r.names} {
		r.row.Cells = append(r.row.Cells, cell.New(expiredAtColumn+cell.ColumnID(i), value, w.Timestamp, w.Now, w.Now.Add(r.table.Options.ExpiryLog)))
	}
	r.key = appendSequence(append(r.key[:0], r.prefix...), sequence)
	w.Put(r.log, r.key, &r.row)
	return nil
}

// describeKey sets r.json to the primary key, as SELECT JSON would give it.
func (r *recorder) describeKey(row cell.Key, spelling []byte) (err error) {
	if r.parts, err = types.SplitPartitionKey(r.parts[:0], row.PartitionKey(), len(r.table.PartitionKey)); err != nil {
		return err
	}
	if !row.IsStatic() {
		clustering, err := rows.Clustering(r.table, row, &cell.Row{Spelling: spelling})
		if err != nil {
			return err
		}
		r.parts = append(r.parts, clustering...)
	}
	r.json = append(r.json[:0], '{')
	for i, value := range r.parts {
		if i > 0 {
			r.json = append(r.json, ", "...)
		}
		column := r.table.Columns[i]
		r.json = append(types.AppendJSONString(r.json, types.JSONName(column.Name)), ": "...)
		r.json = column.Type.AppendJSON(r.json, value)
	}
	r.json = append(r.json, '}')
	return nil
}

func (r *recorder) describeExpiry(e *expiry) (err error) {
	if r.cause != nil && r.rule == e.rule && slices.Equal(r.columns, e.columns) {
		return nil
	}
	r.rule, r.columns, r.cause = e.rule, append(r.columns[:0], e.columns...), []byte("ttl")
	if e.rule != 0 {
		r.cause = []byte("rule " + r.table.Expiry.RuleName(e.rule))
	}
	names := []string{}
	for _, column := range r.table.Columns {
		if slices.Contains(e.columns, column.ID) {
			names = append(names, column.Name)
		}
	}
	r.names, err = nameList.Encode(names)
	return err
}
