package ddl

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// notInIndexName matches what an index's name may not have.
var notInIndexName = regexp.MustCompile(`\W`)

func (c *change) createIndex(s *cql.CreateIndex) error {
	keyspace, err := c.existingKeyspaceOf(s.Table)
	if err != nil {
		return err
	}
	table := keyspace.Table(s.Table.Name)
	if table == nil {
		return cqlerr.Invalid.Errorf("Table '%s' doesn't exist%s", s.Table.Name, keyspace.SuggestTable(s.Table.Name))
	}
	if _, taken := keyspace.Index(s.Index.Name); taken != nil {
		return unless(s.IfNotExists, cqlerr.Invalid.Errorf("Index '%s' already exists", s.Index.Name))
	}
	x, err := defineIndex(table, s)
	if err != nil {
		return err
	}
	if x.Name == "" {
		x.Name = defaultIndexName(keyspace, table.Name+"_"+x.Column+"_idx")
	}
	for _, other := range table.Indexes {
		switch {
		case other.Target() != x.Target() || other.IsSAI() != x.IsSAI():
		case other.Class == x.Class && maps.Equal(other.Options, x.Options):
			return unless(s.IfNotExists, cqlerr.Invalid.Errorf("Index %s is a duplicate of existing index %s", x.Name, other.Name))
		default:
			return cqlerr.Invalid.Errorf("Cannot create more than one storage-attached index on the same column: %s", x.Column)
		}
	}
	_, x.StorageID = c.env.NewTableIDs()
	d := table.Definition()
	d.Indexes = append(d.Indexes, x)
	slices.SortFunc(d.Indexes, func(a, b schema.Index) int { return strings.Compare(a.Name, b.Name) })
	c.put(keyspace.WithTable(schema.NewTable(d)), updated, tableTarget, table.Name)
	return nil
}

func defaultIndexName(keyspace *schema.Keyspace, stem string) string {
	stem = notInIndexName.ReplaceAllString(stem, "")
	for name, n := stem, 1; ; name, n = fmt.Sprintf("%s_%d", stem, n), n+1 {
		if _, taken := keyspace.Index(name); taken == nil {
			return name
		}
	}
}

func defineIndex(table *schema.Table, s *cql.CreateIndex) (x schema.Index, err error) {
	x.Name = s.Index.Name
	for _, option := range s.Options {
		if err := setOption([]schema.Option{{Name: "options", Field: &x.Options}}, option); err != nil {
			return x, err
		}
	}
	if x.Class, err = indexClass(s); err != nil {
		return x, err
	}
	switch {
	case !x.IsSAI() && len(s.Options) > 0:
		return x, cqlerr.Invalid.Errorf("Cannot specify options for a non-CUSTOM index")
	case notInIndexName.MatchString(x.Name):
		return x, cqlerr.Config.Errorf("Illegal index name %s: it may have only letters, digits and underscores", x.Name)
	case table.IsCounter():
		return x, cqlerr.Invalid.Errorf("Secondary indexes on counter tables aren't supported")
	}
	if err := checkOneTarget(s.Targets, x.IsSAI()); err != nil {
		return x, err
	}
	column, err := table.Column(s.Targets[0].Column)
	if err != nil {
		return x, err
	}
	x.Column, x.Part = column.Name, schema.IndexPart(s.Targets[0].Part)
	if x.Part == schema.WholeValue && column.Type.IsCollection() {
		x.Part = schema.Values
	}
	if err := checkIndexTarget(table, column, x.Part); err != nil || !x.IsSAI() {
		return x, err
	}
	return x, checkSAI(table, &x)
}

func checkOneTarget(targets []cql.IndexTarget, isSAI bool) error {
	switch {
	case len(targets) == 1:
		return nil
	case len(targets) == 0 && isSAI:
		return cqlerr.Invalid.Errorf("Missing target column")
	case len(targets) == 0:
		return cqlerr.Invalid.Errorf("Only CUSTOM indexes can be created without specifying a target column")
	case isSAI:
		return cqlerr.Invalid.Errorf("A storage-attached index cannot be created over multiple columns: %s",
			strings.Join(each(targets, func(t cql.IndexTarget) string { return t.Column }), ", "))
	}
	return cqlerr.Invalid.Errorf("Only CUSTOM indexes support multiple columns")
}

func checkIndexTarget(table *schema.Table, column *schema.Column, part schema.IndexPart) error {
	t, name := column.Type, types.QuoteName(column.Name)
	switch frozenCollection := t.IsCollection() && !t.IsMultiCell(); {
	case t.Contains(types.KindDuration):
		return cqlerr.Invalid.Errorf("Secondary indexes are not supported on %s", t.DurationHolders())
	case column.Kind == schema.PartitionKey && len(table.PartitionKey) == 1:
		return cqlerr.Invalid.Errorf("Cannot create secondary index on the only partition key column %s", name)
	case frozenCollection && part != schema.Full:
		return cqlerr.Invalid.Errorf("Cannot create %s() index on frozen column %s. Frozen collections are immutable "+
			"and must be fully indexed by using the 'full(%[2]s)' modifier", part, name)
	case !frozenCollection && part == schema.Full:
		return cqlerr.Invalid.Errorf("full() indexes can only be created on frozen collections")
	case !t.IsCollection() && part != schema.WholeValue:
		return cqlerr.Invalid.Errorf("Cannot create %s() index on %s. Non-collection columns only support simple indexes", part, name)
	case t.Kind != types.KindMap && (part == schema.Keys || part == schema.Entries):
		return cqlerr.Invalid.Errorf("Cannot create index on %s of column %s with non-map type", part, name)
	case t.Kind == types.KindUDT && t.IsMultiCell():
		return cqlerr.Invalid.Errorf("Cannot create index on non-frozen UDT column %s", name)
	}
	return nil
}

func (c *change) dropIndex(s *cql.DropIndex) error {
	keyspace, _, err := c.keyspaceOf(s.Index)
	if err != nil {
		return err
	}
	table, x := keyspace.Index(s.Index.Name)
	if x == nil {
		// The stray quote is Cassandra's.
		return unless(s.IfExists, cqlerr.Invalid.Errorf("Index '%s.%s' doesn't exist'%s",
			keyspace.Name, s.Index.Name, keyspace.SuggestIndex(s.Index.Name)))
	}
	d := table.Definition()
	d.Indexes = slices.DeleteFunc(d.Indexes, func(other schema.Index) bool { return other.Name == x.Name })
	c.put(keyspace.WithTable(schema.NewTable(d)), updated, tableTarget, table.Name)
	return nil
}

// checkNoIndex refuses to drop or rename a column that has an index.
func checkNoIndex(table *schema.Table, column, refusal string) error {
	var names []string
	for _, x := range table.Indexes {
		if x.Column == column {
			names = append(names, x.Name)
		}
	}
	return unless(names == nil, cqlerr.Invalid.Errorf("%s column %s because it has dependent secondary indexes (%s)",
		refusal, column, strings.Join(names, ", ")))
}

func (d *describer) addIndex(table *schema.Table, x *schema.Index) {
	d.add(table.Keyspace, "index", x.Name, func() string {
		text := fmt.Sprintf("INDEX %s ON %s (%s)", types.QuoteName(x.Name), table, x.Target())
		if x.IsSAI() {
			text = "CUSTOM " + text + " USING " + types.QuoteString(x.Class)
		}
		if len(x.Options) > 0 {
			text += " WITH OPTIONS = " + optionCQL(&x.Options)
		}
		return "CREATE " + text + ";"
	})
}
