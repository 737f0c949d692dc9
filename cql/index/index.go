// Package index keeps and reads secondary indexes.
//
// An index is a hidden engine table with at most one entry for each entry of
// its base table. [Attach] makes every write to the base keep it so, [Build]
// fills it from existing rows, and a [Lookup] uses it to skip rows of the base.
//
// An index only says where to look. It must never lack an entry, but a reader
// tests each row that it is led to, so a stale entry costs only time and space.
//
// Entries take the expiry of their cells, but the store's stamp in place of the
// cells' timestamps. Clients choose those, and a value that came back at the
// timestamp at which it was replaced would lose to its entry's tombstone. The
// stamps of one base partition only grow, so no entry ever arrives late, and
// tombstones need no grace.
package index

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Index is a [schema.Index], ready for use. It is immutable.
type Index struct {
	*schema.Index

	table     *schema.Table
	column    *schema.Column
	valueType *types.Type // of what is looked up; in an entry of a map, the value's

	foldCase, normalize, ascii bool

	// ordered says that x answers ranges.
	ordered bool
}

// orderedKinds have ranges in a storage-attached index.
var orderedKinds = []types.Kind{
	types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt, types.KindVarInt, types.KindDecimal,
	types.KindFloat, types.KindDouble, types.KindDate, types.KindTime, types.KindTimestamp, types.KindTimeUUID,
	types.KindInet,
}

// New returns an index of table.
func New(table *schema.Table, definition *schema.Index) *Index {
	column := table.FindColumn(definition.Column)
	x := &Index{
		Index: definition, table: table, column: column, valueType: column.Type,
		foldCase:  strings.EqualFold(definition.Options[CaseSensitive], "false"),
		normalize: strings.EqualFold(definition.Options[Normalize], "true"),
		ascii:     strings.EqualFold(definition.Options[ASCII], "true"),
		ordered:   definition.IsSAI() && slices.Contains(orderedKinds, column.Type.Kind),
	}
	switch elems := column.Type.Elems; definition.Part {
	case schema.Keys:
		x.valueType = elems[0]
	case schema.Values, schema.Entries:
		x.valueType = elems[len(elems)-1]
	}
	return x
}

// For returns the index that answers a relation on a column, or nil. With
// onEntry, the relation is on an entry of the column's map.
func For(table *schema.Table, column *schema.Column, op cql.Operator, onEntry bool) (found *Index) {
	for i := range table.Indexes {
		if table.Indexes[i].Column != column.Name {
			continue
		}
		if x := New(table, &table.Indexes[i]); x.answers(op, onEntry) && (found == nil || x.IsSAI()) {
			found = x
		}
	}
	return found
}

func (x *Index) answers(op cql.Operator, onEntry bool) bool {
	switch op {
	case cql.Equal:
		return onEntry && x.Part == schema.Entries || !x.column.Type.IsMultiCell()
	case cql.Contains:
		return x.Part == schema.Values
	case cql.ContainsKey:
		return x.Part == schema.Keys
	case cql.Less, cql.LessOrEqual, cql.Greater, cql.GreaterOrEqual:
		return x.ordered
	}
	return false
}

// ValueType returns the type of the values that are looked up in x.
func (x *Index) ValueType() *types.Type { return x.valueType }

// Spec returns the spec of the table that has an index's entries. It has no
// grace: keys outlast values by that long, and these keys are values.
func Spec(base engine.TableSpec, x *schema.Index) engine.TableSpec {
	return engine.TableSpec{
		ID: engine.TableID(x.StorageID), Name: base.Name + "." + x.Name,
		Policy:     cell.Policy{Rules: base.Policy.Rules, Forgotten: base.Policy.Forgotten},
		Compaction: base.Compaction, Uncompressed: base.Uncompressed, PurgeWithin: base.PurgeWithin,
	}
}
