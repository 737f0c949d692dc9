package ddl

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expiry"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// RuleChange is a new or changed expiry rule of a table, for [schema.Table.WithRule].
// With no Table, nothing changes.
type RuleChange struct {
	Table *schema.Table
	Rule  schema.Rule
}

// mendAtOnce is the size up to which a table's rows are marked for a new rule
// before the statement returns. That takes a few milliseconds.
const mendAtOnce = 256 << 10

// ChangeRule makes the change that decide picks, at one instant of the table's time.
func (r *Registry) ChangeRule(ctx context.Context, decide func(*schema.Catalog) (RuleChange, error)) (Outcome, error) {
	change, stored, err := r.changeRule(ctx, decide)
	if err != nil || change.Table == nil {
		return Outcome{}, err
	}
	if usage := stored.Usage(); usage.RawBytes+usage.MemtableBytes <= mendAtOnce && !r.store.Options().Foreground {
		_ = stored.Mend(ctx) // the rule stands, and the background tries again
	}
	r.wakeMender()
	return Outcome{Change: &session.SchemaChange{
		Change: updated, Target: tableTarget, Keyspace: change.Table.Keyspace, Name: change.Table.Name,
	}}, nil
}

func (r *Registry) changeRule(ctx context.Context, decide func(*schema.Catalog) (RuleChange, error)) (RuleChange, *engine.Table, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	change, err := decide(r.Catalog())
	if err != nil || change.Table == nil {
		return change, nil, err
	}
	if change.Rule.ID == 0 {
		if err := r.log.Adopt(ctx, change.Table); err != nil {
			return change, nil, err
		}
	}
	if err := r.dropUnnamed(); err != nil { // which AtOneInstant could not
		return change, nil, err
	}
	stored := r.store.Table(engine.TableID(change.Table.StorageID))
	return change, stored, stored.AtOneInstant(ctx, func(now cell.Instant) error {
		return r.replaceTable(change.Table.WithRule(change.Rule, now))
	})
}

// replaceTable stores a change that means nothing to the table's followers. The
// caller holds r.changing.
func (r *Registry) replaceTable(table *schema.Table) error {
	catalog := r.Catalog()
	catalog = catalog.With(catalog.FindKeyspace(table.Keyspace).WithTable(table))
	if err := r.save(catalog); err != nil {
		return err
	}
	r.log.Attach(catalog)
	r.current.Store(catalog)
	return nil
}

// rulesApplied records that every row of a table has its anchors.
func (r *Registry) rulesApplied(id engine.TableID, through cell.RuleID) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, keyspace := range r.Catalog().Keyspaces() {
		for _, table := range keyspace.Tables() {
			if engine.TableID(table.StorageID) == id {
				return r.replaceTable(table.WithRulesApplied(through))
			}
		}
	}
	return engine.ErrDropped
}

// awaitRules lets a rule that was dropped be done with the columns that stmt drops,
// and any rule be done before the expiry log is turned on.
func (r *Registry) awaitRules(ctx context.Context, stmt cql.Statement, keyspace string) error {
	s, ok := stmt.(*cql.AlterTable)
	if !ok || s.Drop == nil && !setsExpiryLog(s) {
		return nil
	}
	c := change{env: Env{Keyspace: keyspace}, catalog: r.Catalog()}
	_, table, err := c.findTable(s.Table, true)
	if table == nil || !slices.ContainsFunc(table.Expiry.Rules, func(r schema.Rule) bool { return r.Pending && (r.Dropped || s.Drop == nil) }) {
		return err
	}
	if stored := r.store.Table(engine.TableID(table.StorageID)); stored != nil {
		return stored.Mend(ctx)
	}
	return nil
}

func checkNoRule(table *schema.Table, column *schema.Column) error {
	for _, rule := range table.Expiry.Rules {
		if rule.Reads(column.ID) {
			return cqlerr.Invalid.Errorf("Cannot drop column %s because expiry rule %s uses it; drop the rule first", column.Name, rule.Name)
		}
	}
	return nil
}

// namesExpiries reports whether DESCRIBE EXPIRIES is standard CQL about something
// of that name.
func (d *describer) namesExpiries() bool {
	if d.catalog.FindKeyspace(expiries) != nil {
		return true
	}
	current := d.catalog.FindKeyspace(d.current)
	if current == nil {
		return false
	}
	table, _ := current.Index(expiries)
	return table != nil || current.Table(expiries) != nil
}

const expiries = "expiries"

func (d *describer) addRules(tables ...*schema.Table) {
	for _, table := range tables {
		for _, rule := range table.Expiry.Current() {
			d.addRule(table, &rule)
		}
	}
}

func (d *describer) addRule(table *schema.Table, rule *schema.Rule) {
	d.add(table.Keyspace, "expiry", rule.Name, func() string { return expiry.CQL(table, rule) })
}
