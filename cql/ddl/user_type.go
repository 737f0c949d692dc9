package ddl

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

func (c *change) createType(s *cql.CreateType) error {
	keyspace, err := c.existingKeyspaceOf(s.Type)
	if err != nil {
		return err
	}
	name := s.Type.Name
	// DESCRIBE and system_schema would give its columns the native type.
	if types.Scalar(name) != nil {
		return cqlerr.Invalid.Errorf("Invalid (reserved) user type name %s", name)
	}
	if keyspace.Type(name) != nil {
		return unless(s.IfNotExists, cqlerr.Invalid.Errorf("A user type with name '%s' already exists", name))
	}
	if field, found := firstDuplicate(s.Fields, func(f cql.ColumnDefinition) string { return f.Name }); found {
		return cqlerr.Invalid.Errorf("Duplicate field name '%s' in type '%s'", field, name)
	}
	names, fields := make([]string, len(s.Fields)), make([]*types.Type, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
		if fields[i], err = resolveField(keyspace, field.Type); err != nil {
			return err
		}
	}
	userType := types.UserType(keyspace.Name, name, names, fields)
	if err := checkTypeSize(userType); err != nil {
		return err
	}
	c.put(keyspace.WithType(userType), created, typeTarget, name)
	return nil
}

func resolveField(keyspace *schema.Keyspace, name *cql.TypeName) (*types.Type, error) {
	switch t, err := resolveType(keyspace, name); {
	case err != nil:
		return nil, err
	case t == types.Counter:
		return nil, cqlerr.Invalid.Errorf("A user type cannot contain counters")
	case t.Kind == types.KindUDT && !t.Frozen:
		return nil, cqlerr.Invalid.Errorf("A user type cannot contain non-frozen UDTs")
	default:
		return t, checkTypeSize(t)
	}
}

func (c *change) alterType(s *cql.AlterType) error {
	keyspace, _, err := c.keyspaceOf(s.Type)
	if err != nil {
		return err
	}
	name := s.Type.Name
	old := keyspace.Type(name)
	if old == nil {
		return unless(s.IfExists, cqlerr.Invalid.Errorf("Type %s.%s doesn't exist%s", keyspace.Name, name, keyspace.SuggestType(name)))
	}
	var altered *types.Type
	if s.Add != nil {
		altered, err = addField(keyspace, old, s)
	} else {
		altered, err = renameFields(old, s)
	}
	if err != nil || altered.Equal(old) {
		return err
	}
	if keyspace, err = replaceType(keyspace, altered); err != nil {
		return err
	}
	c.put(keyspace, updated, typeTarget, name)
	return nil
}

func addField(keyspace *schema.Keyspace, old *types.Type, s *cql.AlterType) (*types.Type, error) {
	name := s.Add.Name
	field, err := resolveField(keyspace, s.Add.Type)
	if err != nil {
		return nil, err
	}
	if slices.Contains(old.FieldNames, name) {
		return old, unless(s.Lenient, cqlerr.Invalid.Errorf(
			"Cannot add field %s to type %s: a field with name %s already exists", name, qualified(old), name))
	}
	if uses(field, old.Name) {
		return nil, cqlerr.Invalid.Errorf(
			"Cannot add new field %s of type %s to user type %s as it would create a circular reference",
			name, qualified(field), qualified(old))
	}
	// The same key would then have two serializations, and so two tokens.
	if tables := tablesUsing(keyspace, old.Name, func(t *schema.Table) []*schema.Column { return t.PartitionKey }); tables != nil {
		list := strings.Join(each(tables, (*schema.Table).String), ", ")
		return nil, cqlerr.Invalid.Errorf("Cannot add new field %s of type %s to user type %s "+
			"as the type is being used in partition key by the following tables: %s", name, qualified(field), qualified(old), list)
	}
	return types.UserType(old.Keyspace, old.Name,
		append(slices.Clip(old.FieldNames), name), append(slices.Clip(old.Elems), field)), nil
}

func renameFields(old *types.Type, s *cql.AlterType) (*types.Type, error) {
	names := slices.Clone(old.FieldNames)
	for _, rename := range s.Rename {
		if i := slices.Index(old.FieldNames, rename.From); i >= 0 {
			names[i] = rename.To
		} else if !s.Lenient {
			//nolint:misspell // Applications match on Cassandra's spelling.
			return nil, cqlerr.Invalid.Errorf("Unkown field %s in user type %s%s",
				rename.From, qualified(old), cqlerr.Suggest(rename.From, old.FieldNames))
		}
	}
	if name, found := firstDuplicate(names, func(name string) string { return name }); found {
		return nil, cqlerr.Invalid.Errorf("Duplicate field name %s in type %s", name, qualified(old))
	}
	return types.UserType(old.Keyspace, old.Name, names, old.Elems), nil
}

// replaceType puts altered in place of its namesake, wherever that is used.
func replaceType(keyspace *schema.Keyspace, altered *types.Type) (*schema.Keyspace, error) {
	frozen := altered.Freeze()
	replace := func(t *types.Type) *types.Type {
		switch {
		case t.Kind != types.KindUDT || t.Name != altered.Name:
			return t
		case t.Frozen:
			return frozen
		default:
			return altered
		}
	}
	for _, old := range keyspace.Types() {
		if t := rewriteType(old, replace); t != old {
			if err := checkTypeSize(t); err != nil {
				return nil, err
			}
			keyspace = keyspace.WithType(t)
		}
	}
	for _, old := range keyspace.Tables() {
		if !anyUses(old.Columns, altered.Name) {
			continue
		}
		d := old.Definition()
		for i := range d.Columns {
			if err := retype(&d.Columns[i], replace); err != nil {
				return nil, err
			}
		}
		keyspace = keyspace.WithTable(schema.NewTable(d))
	}
	return keyspace, nil
}

// retype keeps the column one that CREATE TABLE accepts, so that DESCRIBE's
// output still runs.
func retype(column *schema.Column, replace func(*types.Type) *types.Type) error {
	column.Type = rewriteType(column.Type, replace)
	if err := checkColumnType(column.Type); err != nil || !column.IsKey() {
		return err
	}
	return checkKeyColumn(column)
}

func (c *change) dropType(s *cql.DropType) error {
	keyspace, _, err := c.keyspaceOf(s.Type)
	if err != nil {
		return err
	}
	name := s.Type.Name
	if keyspace.Type(name) == nil {
		return unless(s.IfExists, cqlerr.Invalid.Errorf("Type '%s.%s' doesn't exist%s", keyspace.Name, name, keyspace.SuggestType(name)))
	}
	var users []string
	for _, other := range keyspace.Types() {
		if other.Name != name && uses(other, name) {
			users = append(users, other.Name)
		}
	}
	const stillUsed = "Cannot drop user type '%s.%s' as it is still used by %s %s"
	if users != nil {
		return cqlerr.Invalid.Errorf(stillUsed, keyspace.Name, name, "user types", strings.Join(users, ", "))
	}
	if tables := tablesUsing(keyspace, name, func(t *schema.Table) []*schema.Column { return t.Columns }); tables != nil {
		names := each(tables, func(t *schema.Table) string { return t.Name })
		return cqlerr.Invalid.Errorf(stillUsed, keyspace.Name, name, "tables", strings.Join(names, ", "))
	}
	c.put(keyspace.WithoutType(name), dropped, typeTarget, name)
	return nil
}

// tablesUsing returns the tables that use a type in the chosen columns.
func tablesUsing(keyspace *schema.Keyspace, userType string, choose func(*schema.Table) []*schema.Column) (tables []*schema.Table) {
	for _, table := range keyspace.Tables() {
		if anyUses(choose(table), userType) {
			tables = append(tables, table)
		}
	}
	return tables
}

// qualified names a user type with its keyspace, as Cassandra's messages do.
func qualified(t *types.Type) string {
	if t.Kind != types.KindUDT {
		return t.String()
	}
	if t.Frozen {
		return "frozen<" + t.Keyspace + "." + t.Name + ">"
	}
	return t.Keyspace + "." + t.Name
}

func anyUses(columns []*schema.Column, userType string) bool {
	return slices.ContainsFunc(columns, func(c *schema.Column) bool { return uses(c.Type, userType) })
}
