package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

const longestTableName = 222

var errStaticNeedsClustering = cqlerr.Invalid.Errorf(
	"Static columns are only useful (and thus allowed) if the table has at least one clustering column")

func (c *change) createTable(s *cql.CreateTable) error {
	if err := checkDeclarations(s); err != nil {
		return err
	}
	keyspace, err := c.existingKeyspaceOf(s.Table)
	if err != nil {
		return err
	}
	name := s.Table.Name
	if keyspace.Table(name) != nil {
		return unless(s.IfNotExists, tableExists(keyspace.Name, name,
			fmt.Sprintf(`Cannot add already existing table "%s" to keyspace "%s"`, name, keyspace.Name)))
	}
	if !wordPattern.MatchString(name) {
		return cqlerr.Config.Errorf(`%s.%s: Table name must not be empty or not contain non-alphanumeric-underscore characters (got "%[2]s")`,
			keyspace.Name, name)
	}
	if len(name) > longestTableName {
		return cqlerr.Invalid.Errorf(`Table name must not be more than %d characters long (got %d characters for "%s")`,
			longestTableName, len(name), name)
	}
	d := schema.Definition{Keyspace: keyspace.Name, Name: name}
	if d.Options, err = c.newTableOptions(slices.DeleteFunc(slices.Clone(s.Options), isID)); err != nil {
		return err
	}
	if d.Columns, err = defineColumns(keyspace, s); err != nil {
		return err
	}
	d.ID, d.StorageID = c.env.NewTableIDs()
	if i := slices.IndexFunc(s.Options, isID); i >= 0 {
		if d.ID, err = c.unusedID(s.Options[i].Value); err != nil {
			return err
		}
	}
	if err := c.settleExpiryLog(&d, 0); err != nil {
		return err
	}
	table := schema.NewTable(d)
	if err := checkCounters(table); err != nil {
		return err
	}
	c.put(keyspace.WithTable(table), created, tableTarget, name)
	return nil
}

func tableExists(keyspace, table, message string) error {
	return &cqlerr.Error{Code: cqlerr.AlreadyExists, Keyspace: keyspace, Table: table, Message: message}
}

func isID(option cql.Option) bool { return option.Name == "id" }

func (c *change) unusedID(text string) (uuid.UUID, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return id, cqlerr.Config.Errorf("Invalid table id: '%s' is not a UUID", text)
	}
	for _, keyspace := range c.catalog.Keyspaces() {
		for _, table := range keyspace.Tables() {
			if table.ID == id {
				return id, tableExists(table.Keyspace, table.Name, fmt.Sprintf("ID %s used in existing table %s", id, table))
			}
		}
	}
	return id, nil
}

// checkDeclarations refuses what is wrong even if the table exists already.
func checkDeclarations(s *cql.CreateTable) error {
	if name, found := firstDuplicate(s.Columns, func(c cql.ColumnDefinition) string { return c.Name }); found {
		return cqlerr.Invalid.Errorf("Duplicate column '%s' declaration for table '%s'", name, s.Table)
	}
	if name, found := firstDuplicate(s.ClusteringOrder, func(o cql.Ordering) string { return o.Column }); found {
		return cqlerr.Invalid.Errorf("Duplicate column '%s' in CLUSTERING ORDER BY clause for table '%s'", name, s.Table)
	}
	switch len(s.PrimaryKeys) {
	case 0:
		//nolint:misspell // Applications match on Cassandra's spelling.
		return cqlerr.Invalid.Errorf("No PRIMARY KEY specifed for table '%s' (exactly one required)", s.Table)
	case 1:
		return nil
	default:
		return cqlerr.Invalid.Errorf("Multiple PRIMARY KEY specified for table '%s' (exactly one required)", s.Table)
	}
}

func firstDuplicate[T any](items []T, nameOf func(T) string) (name string, found bool) {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		if name = nameOf(item); seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}

// defineColumns returns the columns of s, the key first.
func defineColumns(keyspace *schema.Keyspace, s *cql.CreateTable) ([]schema.Column, error) {
	if err := checkColumnCount(len(s.Columns)); err != nil {
		return nil, err
	}
	declared, size := make([]schema.Column, len(s.Columns)), 0
	for i, definition := range s.Columns {
		var err error
		if declared[i], err = defineColumn(keyspace, definition, cell.ColumnID(i+1)); err != nil {
			return nil, err
		}
		if size += declared[i].Type.SpelledSize(schema.MaxSize); size > schema.MaxSize {
			return nil, schema.ErrTooLarge
		}
	}
	key, err := defineKey(declared, s)
	if err != nil {
		return nil, err
	}
	clustering := key[len(s.PrimaryKeys[0].Partition):]
	if err := setClusteringOrder(clustering, s.ClusteringOrder); err != nil {
		return nil, err
	}
	if len(clustering) == 0 && slices.ContainsFunc(declared, func(c schema.Column) bool { return c.Kind == schema.Static }) {
		return nil, errStaticNeedsClustering
	}
	return append(key, slices.DeleteFunc(declared, func(c schema.Column) bool { return c.IsKey() })...), nil
}

// maxColumns counts dropped columns too, whose IDs stay taken.
const maxColumns = 1<<16 - 1

func checkColumnCount(count int) error {
	if count > maxColumns {
		return cqlerr.Invalid.Errorf("A table cannot have more than %d columns, dropped ones included", maxColumns)
	}
	return nil
}

// defineColumn returns a static or regular column.
func defineColumn(keyspace *schema.Keyspace, definition cql.ColumnDefinition, id cell.ColumnID) (schema.Column, error) {
	column := schema.Column{Name: definition.Name, Kind: schema.Regular, ID: id}
	if definition.Static {
		column.Kind = schema.Static
	}
	var err error
	if column.Type, err = resolveType(keyspace, definition.Type); err != nil {
		return column, err
	}
	return column, checkColumnType(column.Type)
}

func checkColumnType(t *types.Type) error {
	if t.IsMultiCell() && slices.ContainsFunc(t.Elems, (*types.Type).IsMultiCell) {
		return cqlerr.Invalid.Errorf("Non-frozen UDTs with nested non-frozen collections are not supported: use frozen<%s>", t)
	}
	return checkTypeSize(t)
}

// maxKeyColumns leaves a WHERE clause room for two bounds on each, and more.
const maxKeyColumns = 256

// defineKey gives the key columns among declared their kinds, and returns them
// in the key's order.
func defineKey(declared []schema.Column, s *cql.CreateTable) ([]schema.Column, error) {
	var key []schema.Column
	primary := s.PrimaryKeys[0]
	if len(primary.Partition)+len(primary.Clustering) > maxKeyColumns {
		return nil, cqlerr.Invalid.Errorf("A PRIMARY KEY cannot have more than %d columns", maxKeyColumns)
	}
	for position, name := range slices.Concat(primary.Partition, primary.Clustering) {
		i := indexOf(declared, name)
		if i < 0 {
			return nil, cqlerr.Invalid.Errorf("Unknown column '%s' referenced in PRIMARY KEY for table '%s'%s",
				name, s.Table.Name, cqlerr.Suggest(name, namesOf(declared)))
		}
		column := &declared[i]
		if column.IsKey() {
			return nil, cqlerr.Invalid.Errorf("Duplicate column '%s' in PRIMARY KEY clause for table '%s'", name, s.Table.Name)
		}
		if err := checkKeyColumn(column); err != nil {
			return nil, err
		}
		column.Kind = schema.Clustering
		if position < len(primary.Partition) {
			column.Kind = schema.PartitionKey
		}
		key = append(key, *column)
	}
	return key, nil
}

func checkKeyColumn(column *schema.Column) error {
	switch t := column.Type; {
	case t.IsMultiCell() && t.IsCollection():
		return cqlerr.Invalid.Errorf("Invalid non-frozen collection type %s for PRIMARY KEY column '%s'", t, column.Name)
	case t.IsMultiCell():
		return cqlerr.Invalid.Errorf(`Invalid non-frozen user-defined type "%s.%s" for PRIMARY KEY column '%s'`, t.Keyspace, t.Name, column.Name)
	case t == types.Counter:
		return cqlerr.Invalid.Errorf("counter type is not supported for PRIMARY KEY column '%s'", column.Name)
	case t.Contains(types.KindDuration):
		return cqlerr.Invalid.Errorf("duration type is not supported for PRIMARY KEY column '%s'", column.Name)
	case column.Kind == schema.Static:
		return cqlerr.Invalid.Errorf("Static column '%s' cannot be part of the PRIMARY KEY", column.Name)
	}
	return nil
}

// setClusteringOrder applies an order that names a prefix of the clustering
// columns. It names none twice.
func setClusteringOrder(clustering []schema.Column, order []cql.Ordering) error {
	var strangers []string
	for _, item := range order {
		if indexOf(clustering, item.Column) < 0 {
			strangers = append(strangers, item.Column)
		}
	}
	if strangers != nil {
		return cqlerr.Invalid.Errorf("Only clustering key columns can be defined in CLUSTERING ORDER directive: "+
			"[%s] are not clustering columns%s", strings.Join(strangers, ", "), cqlerr.Suggest(strangers[0], namesOf(clustering)))
	}
	for i, item := range order {
		switch due := clustering[i].Name; {
		case item.Column == due:
			clustering[i].Descending = item.Descending
		case slices.ContainsFunc(order, func(o cql.Ordering) bool { return o.Column == due }):
			return cqlerr.Invalid.Errorf("The order of columns in the CLUSTERING ORDER directive must match "+
				"that of the clustering columns (%s must appear before %s)", due, item.Column)
		default:
			return cqlerr.Invalid.Errorf("Missing CLUSTERING ORDER for column %s", due)
		}
	}
	return nil
}

func checkCounters(table *schema.Table) error {
	for _, column := range table.Columns[len(table.PrimaryKey()):] {
		if (column.Type == types.Counter) != table.IsCounter() {
			return cqlerr.Invalid.Errorf("Cannot mix counter and non counter columns in the same table")
		}
	}
	if table.IsCounter() && table.Options.DefaultTTL > 0 {
		return cqlerr.Invalid.Errorf("Cannot set default_time_to_live on a table with counters")
	}
	return nil
}

func indexOf(columns []schema.Column, name string) int {
	return slices.IndexFunc(columns, func(c schema.Column) bool { return c.Name == name })
}

func namesOf(columns []schema.Column) []string {
	return each(columns, func(c schema.Column) string { return c.Name })
}
