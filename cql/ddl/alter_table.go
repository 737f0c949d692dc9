package ddl

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// findTable returns a nil table if there is none and ifExists excuses that.
func (c *change) findTable(name cql.Name, ifExists bool) (*schema.Keyspace, *schema.Table, error) {
	keyspace, exists, err := c.keyspaceOf(name)
	if err != nil {
		return nil, nil, err
	}
	table := keyspace.Table(name.Name)
	if table != nil || ifExists {
		return keyspace, table, nil
	}
	hint := keyspace.SuggestTable(name.Name)
	if !exists {
		hint = c.catalog.SuggestKeyspace(keyspace.Name)
	}
	return nil, nil, cqlerr.Invalid.Errorf("Table '%s.%s' doesn't exist%s", keyspace.Name, name.Name, hint)
}

func (c *change) dropTable(s *cql.DropTable) error {
	keyspace, table, err := c.findTable(s.Table, s.IfExists)
	if table != nil {
		c.put(keyspace.WithoutTable(table.Name), dropped, tableTarget, table.Name)
	}
	return err
}

func (c *change) alterTable(s *cql.AlterTable) error {
	keyspace, old, err := c.findTable(s.Table, s.IfExists)
	if old == nil {
		return err
	}
	d := old.Definition()
	switch {
	case len(s.Add) > 0:
		err = addColumns(keyspace, old, &d, s)
	case len(s.Drop) > 0:
		err = c.dropColumns(old, &d, s)
	case len(s.Rename) > 0:
		err = renameColumns(old, &d, s)
	case slices.ContainsFunc(s.Options, isID):
		err = cqlerr.Config.Errorf("Cannot alter table id.")
	default:
		if err = c.setTableOptions(&d.Options, s.Options); err == nil {
			err = c.settleExpiryLog(&d, cell.InstantOf(time.UnixMicro(c.env.Timestamp)))
		}
	}
	if err != nil || reflect.DeepEqual(d, old.Definition()) {
		return err
	}
	table := schema.NewTable(d)
	if err := checkCounters(table); err != nil {
		return err
	}
	c.put(keyspace.WithTable(table), updated, tableTarget, table.Name)
	return nil
}

func addColumns(keyspace *schema.Keyspace, old *schema.Table, d *schema.Definition, s *cql.AlterTable) error {
	id := old.LastColumnID()
	if err := checkColumnCount(int(id) + len(s.Add)); err != nil {
		return err
	}
	added, size := map[string]bool{}, 0
	for _, definition := range s.Add {
		column, err := defineColumn(keyspace, definition, id+1)
		if err != nil {
			return err
		}
		if size += column.Type.SpelledSize(schema.MaxSize); size > schema.MaxSize {
			return schema.ErrTooLarge
		}
		if old.FindColumn(column.Name) != nil || added[column.Name] {
			if s.Lenient {
				continue
			}
			return cqlerr.Invalid.Errorf("Column with name '%s' already exists", column.Name)
		}
		if err := checkAddition(old, &column); err != nil {
			return err
		}
		d.Columns = append(d.Columns, column)
		id, added[column.Name] = column.ID, true
	}
	return nil
}

func checkAddition(table *schema.Table, column *schema.Column) error {
	if column.Kind == schema.Static && len(table.Clustering) == 0 {
		return errStaticNeedsClustering
	}
	for _, previous := range slices.Backward(table.Dropped) {
		if previous.Name == column.Name {
			if err := checkReturn(&previous.Column, column); err != nil {
				return err
			}
			break
		}
	}
	switch isCounter := column.Type == types.Counter; {
	case isCounter && !table.IsCounter():
		return cqlerr.Config.Errorf(`%s: Cannot have a counter column ("%s") in a non counter table`, table, column.Name)
	case !isCounter && table.IsCounter():
		return cqlerr.Config.Errorf(`%s: Cannot have a non counter column ("%s") in a counter table`, table, column.Name)
	}
	return nil
}

// checkReturn holds a column that takes a dropped one's name to Cassandra's
// rules. Its new ID would make any type safe here, but a migration that runs
// here must run on a cluster too.
func checkReturn(previous, column *schema.Column) error {
	switch {
	case !storedAlike(previous.Type, column.Type):
		return cqlerr.Invalid.Errorf("Cannot add a column '%s' of type %s, incompatible with previously dropped column '%[1]s' of type %[3]s",
			column.Name, column.Type, previous.Type)
	case previous.Kind != column.Kind:
		return cqlerr.Invalid.Errorf("Cannot re-add previously dropped column '%s' of kind %s, incompatible with previous kind %s",
			column.Name, strings.ToUpper(string(column.Kind)), strings.ToUpper(string(previous.Kind)))
	case previous.Type == types.Counter:
		return cqlerr.Invalid.Errorf("Cannot re-add previously dropped counter column %s", column.Name)
	}
	return nil
}

// successors gives the other scalars that Cassandra can read a scalar's stored
// values as.
var successors = map[*types.Type][]*types.Type{
	types.ASCII:     {types.Text, types.Blob},
	types.BigInt:    {types.Timestamp},
	types.Date:      {types.Blob},
	types.Decimal:   {types.Blob},
	types.Duration:  {types.Blob},
	types.Inet:      {types.Blob},
	types.SmallInt:  {types.Blob},
	types.Text:      {types.Blob},
	types.Time:      {types.Blob},
	types.Timestamp: {types.BigInt},
	types.TimeUUID:  {types.UUID},
	types.TinyInt:   {types.Blob},
	types.VarInt:    {types.Blob},
}

// storedAlike reports whether Cassandra lets next take the place of previous,
// in which user types have become tuples. They do not turn back.
func storedAlike(previous, next *types.Type) bool {
	switch {
	case previous.IsScalar():
		return previous == next || slices.Contains(successors[previous], next)
	case next == types.Blob:
		return previous.Kind == types.KindTuple || previous.Kind == types.KindVector && storedAlike(previous.Elems[0], next)
	case previous.Kind != next.Kind || previous.Frozen != next.Frozen || len(previous.Elems) > len(next.Elems):
		return false
	case previous.Kind == types.KindVector:
		return previous.Equal(next)
	}
	for i, part := range previous.Elems {
		if !partAlike(previous.Kind, i, part, next.Elems[i]) {
			return false
		}
	}
	return true
}

// partAlike is storedAlike for part i of a collection or a tuple.
func partAlike(whole types.Kind, i int, previous, next *types.Type) bool {
	isKey := i == 0 && (whole == types.KindSet || whole == types.KindMap)
	if isKey && previous != types.ASCII && previous != types.Text {
		return previous.Equal(next) // only text keeps its order under another type
	}
	return storedAlike(previous, next) || whole == types.KindTuple && next == types.Blob
}

func (c *change) dropColumns(old *schema.Table, d *schema.Definition, s *cql.AlterTable) error {
	timestamp := c.env.Timestamp
	if s.DropTimestamp != nil {
		timestamp = *s.DropTimestamp
	}
	gone := map[string]bool{}
	for _, name := range s.Drop {
		switch column := old.FindColumn(name); {
		case gone[name], column == nil && s.Lenient:
		case column == nil:
			return cqlerr.Invalid.Errorf("Column %s was not found in table '%s'%s", name, old, old.SuggestColumn(name))
		case column.IsKey():
			return cqlerr.Invalid.Errorf("Cannot drop PRIMARY KEY column %s", name)
		case column.Type.Kind == types.KindUDT && column.Type.IsMultiCell():
			return cqlerr.Invalid.Errorf("Cannot drop non-frozen column %s of user type %s", name, column.Type)
		default:
			if err := checkNoIndex(old, name, "Cannot drop"); err != nil {
				return err
			}
			if err := checkNoRule(old, column); err != nil {
				return err
			}
			gone[name] = true
			record := schema.Column{Name: name, Kind: column.Kind, ID: column.ID, Type: withoutUserTypes(column.Type)}
			d.Dropped = append(d.Dropped, schema.DroppedColumn{Column: record, Timestamp: timestamp})
		}
	}
	d.Columns = slices.DeleteFunc(d.Columns, func(column schema.Column) bool { return gone[column.Name] })
	return nil
}

func renameColumns(old *schema.Table, d *schema.Definition, s *cql.AlterTable) error {
	for _, rename := range s.Rename {
		switch column, err := old.Column(rename.From); {
		case err != nil && s.Lenient:
		case err != nil:
			return err
		case !column.IsKey():
			return cqlerr.Invalid.Errorf("Cannot rename non PRIMARY KEY column %s", rename.From)
		case old.FindColumn(rename.To) != nil || indexOf(d.Columns, rename.To) >= 0:
			return cqlerr.Invalid.Errorf("Cannot rename column %s to %s in table '%s'; another column with that name already exists",
				rename.From, rename.To, old)
		default:
			if err := checkNoIndex(old, rename.From, "Can't rename"); err != nil {
				return err
			}
			d.Columns[column.Index].Name = rename.To
		}
	}
	return nil
}
