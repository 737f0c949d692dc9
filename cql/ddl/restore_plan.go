package ddl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// restorePlan works out the schema after a restore.
type restorePlan struct {
	store          *engine.Store
	saved, catalog *schema.Catalog

	// from maps the new storage ids to the snapshot's.
	from map[engine.TableID]engine.TableID
}

func (p *restorePlan) renumber(id *uint32) {
	next := p.store.NewTableID()
	p.from[next], *id = engine.TableID(*id), uint32(next)
}

// add puts a saved table in the catalog, with the keyspace and types that it needs.
func (p *restorePlan) add(table *schema.Table) (*schema.Table, error) {
	saved := p.saved.FindKeyspace(table.Keyspace)
	keyspace := p.catalog.FindKeyspace(table.Keyspace)
	if keyspace == nil {
		keyspace = saved
		for _, other := range saved.Tables() {
			keyspace = keyspace.WithoutTable(other.Name)
		}
	}
	if err := checkNamesFree(keyspace, table); err != nil {
		return nil, err
	}
	d := table.Definition()
	merger := typeMerger{saved: saved, live: keyspace, merged: map[string]bool{}}
	for i := range d.Columns {
		if err := merger.retype(&d.Columns[i]); err != nil {
			return nil, cqlerr.Invalid.Errorf("Cannot restore %s: %v", table, err)
		}
	}
	d.ID = uuid.New()
	p.renumber(&d.StorageID)
	for i := range d.Indexes {
		p.renumber(&d.Indexes[i].StorageID)
	}
	if d.ExpiryLog.StorageID != 0 {
		p.renumber(&d.ExpiryLog.StorageID)
	}
	restored := schema.NewTable(d)
	p.catalog = p.catalog.With(merger.live.WithTable(restored))
	return restored, nil
}

// checkNamesFree refuses a table whose index or rule has a name that is now another's.
func checkNamesFree(keyspace *schema.Keyspace, table *schema.Table) error {
	const taken = "Cannot restore %s: %s now has an %s named %s; drop that first"
	for _, x := range table.Indexes {
		if owner, _ := keyspace.Index(x.Name); owner != nil {
			return cqlerr.Invalid.Errorf(taken, table, owner, "index", x.Name)
		}
	}
	for _, rule := range table.Expiry.Current() {
		if owner, _ := keyspace.Rule(rule.Name); owner != nil {
			return cqlerr.Invalid.Errorf(taken, table, owner, "expiry rule", rule.Name)
		}
	}
	return nil
}

// typeMerger gives a live keyspace the saved user types that it lacks. One that
// it has stays, if ALTER TYPE could have made it of the saved one.
type typeMerger struct {
	saved, live *schema.Keyspace
	merged      map[string]bool
	err         error
}

func (m *typeMerger) retype(column *schema.Column) error {
	before := column.Type
	if err := retype(column, m.replace); err != nil || m.err != nil {
		return cmp.Or(m.err, err)
	}
	// The same key would have two serializations, and so two tokens.
	if column.Kind == schema.PartitionKey && !withoutUserTypes(before).Equal(withoutUserTypes(column.Type)) {
		return fmt.Errorf("the type of its partition key column %s has gained a field", column.Name)
	}
	return nil
}

// replace returns the live form of t, if that is a user type.
func (m *typeMerger) replace(t *types.Type) *types.Type {
	if t.Kind != types.KindUDT {
		return t
	}
	if !m.merged[t.Name] {
		m.merged[t.Name] = true
		m.merge(m.saved.Type(t.Name))
	}
	if t.Frozen {
		return m.live.Type(t.Name).Freeze()
	}
	return m.live.Type(t.Name)
}

func (m *typeMerger) merge(saved *types.Type) {
	fields := make([]*types.Type, len(saved.Elems))
	for i, field := range saved.Elems {
		fields[i] = rewriteType(field, m.replace)
	}
	switch live := m.live.Type(saved.Name); {
	case live == nil:
		m.live = m.live.WithType(types.UserType(saved.Keyspace, saved.Name, saved.FieldNames, fields))
	case len(live.Elems) < len(fields) || !slices.EqualFunc(live.Elems[:len(fields)], fields, (*types.Type).Equal):
		m.err = fmt.Errorf("the type %s now has other fields; drop it first", qualified(live))
	}
}
