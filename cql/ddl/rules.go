package ddl

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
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

// ChangeRule makes the change that decide picks, at one instant of the table's time.
func (r *Registry) ChangeRule(ctx context.Context, decide func(*schema.Catalog) (RuleChange, error)) (Outcome, error) {
	change, stored, err := r.changeRule(ctx, decide)
	if err != nil || change.Table == nil {
		return Outcome{}, err
	}
	if stored.MendsQuickly() && !r.store.Options().Foreground {
		_ = stored.Mend(ctx) // the rule stands, and the background tries again
	}
	r.wakeMender()
	return Outcome{Change: &session.SchemaChange{
		Change: updated, Target: tableTarget, Keyspace: change.Table.Keyspace, Name: change.Table.Name,
	}}, nil
}

func (r *Registry) changeRule(ctx context.Context, decide func(*schema.Catalog) (RuleChange, error)) (RuleChange, *engine.Table, error) {
	r.storing.Lock()
	defer r.storing.Unlock()
	change, err := decide(r.Catalog())
	if err != nil || change.Table == nil {
		return change, nil, err
	}
	if change.Rule.ID != 0 {
		if err := r.log.LeaveStart(ctx, change.Table); err != nil {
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
// caller holds r.storing.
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
	return r.tidyRules(id, func(table *schema.Table) *schema.Table { return table.WithRulesApplied(through) })
}

// tidyRules stores a change to a table's rules that moves no deadline.
func (r *Registry) tidyRules(id engine.TableID, change func(*schema.Table) *schema.Table) error {
	r.storing.Lock()
	defer r.storing.Unlock()
	for _, table := range userTables(r.Catalog()) {
		if engine.TableID(table.StorageID) == id {
			return r.replaceTable(change(table))
		}
	}
	return engine.ErrDropped
}

const forgetInterval = time.Minute

// forgetRules removes the versions of rules that no stored row needs.
func (r *Registry) forgetRules(ctx context.Context) (failure error) {
	for _, table := range userTables(r.Catalog()) {
		stored := r.store.Table(engine.TableID(table.StorageID))
		if len(table.Expiry.History) < 2 || stored == nil {
			continue
		}
		oldest := stored.OldestRulesNeeded()
		if oldest <= table.Expiry.Forgotten+1 {
			continue
		}
		err := r.log.ForgetEnded(ctx, table)
		if err == nil {
			err = r.tidyRules(stored.ID(), func(table *schema.Table) *schema.Table { return table.WithRulesFrom(oldest) })
		}
		if !errors.Is(err, engine.ErrDropped) {
			failure = errors.Join(failure, err)
		}
	}
	return failure
}

// errRulePending has a statement start again, after a new rule's rows are marked.
var errRulePending = errors.New("an expiry rule is being applied to existing rows")

// carryRules returns next, which was made of old, with what has happened to expiry
// rules since. The caller holds r.storing.
func (r *Registry) carryRules(old, next *schema.Catalog) (*schema.Catalog, error) {
	for _, current := range userTables(r.Catalog()) {
		table := findTable(next, current)
		if table == nil || table.StorageID != current.StorageID {
			continue
		}
		if table.ExpiryLog.StorageID != 0 && current.ExpiryLog.StorageID == 0 && current.Expiry.HasPending() {
			return nil, errRulePending
		}
		if findTable(old, current) == current {
			continue
		}
		keyspace, d := next.FindKeyspace(table.Keyspace), table.Definition()
		if err := checkRulesFit(keyspace.WithoutTable(table.Name), current, table); err != nil {
			return nil, err
		}
		if d.Expiry = current.Expiry; d.ExpiryLog.Since != 0 && d.ExpiryLog.StorageID == current.ExpiryLog.StorageID {
			d.ExpiryLog = current.ExpiryLog
		}
		next = next.With(keyspace.WithTable(schema.NewTable(d)))
	}
	return next, nil
}

// checkRulesFit refuses a table's next definition, or the others in its keyspace,
// if they conflict with the rules that it has now.
func checkRulesFit(others *schema.Keyspace, current, next *schema.Table) error {
	for _, column := range current.Columns {
		if next.ColumnByID(column.ID) == nil {
			if err := checkNoRule(current, column); err != nil {
				return err
			}
		}
	}
	for _, rule := range current.Expiry.Current() {
		if owner, _ := others.Rule(rule.Name); owner != nil {
			return cqlerr.Invalid.Errorf("Expiry rule '%s' has just been created on table %s, so %s cannot have it", rule.Name, current, owner)
		}
	}
	return nil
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
