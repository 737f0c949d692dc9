// Package rules runs the statements that change expiry rules, and foresees what
// rules and TTLs will remove.
//
// A [Plan] is immutable. It decides on a change, which a [ddl.Registry] makes.
package rules

import (
	"cmp"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/ddl"
	"github.com/mayfly-db/mayfly/cql/expiry"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// maxRules bounds a table's rules, each of which takes room in every row.
const maxRules = 32

// Plan is a checked CREATE, ALTER, DROP, PAUSE or RESUME EXPIRY.
type Plan struct {
	// Either create or change is set.
	create *cql.CreateExpiry
	change *cql.ChangeExpiry

	keyspace string
	after    expr.Period

	// These are of a CREATE.
	table      *schema.Table
	column     *schema.Column
	conditions []condition
}

// Compile checks a [cql.CreateExpiry] or a [cql.ChangeExpiry], whose unqualified
// names are in keyspace.
func Compile(c *expr.Compiler, written cql.Statement, keyspace string) (_ *Plan, err error) {
	p := new(Plan)
	switch s := written.(type) {
	case *cql.CreateExpiry:
		p.create = s
		return p, p.compileCreate(c)
	case *cql.ChangeExpiry:
		if p.change, p.keyspace = s, cmp.Or(s.Rule.Keyspace, keyspace); p.keyspace == "" {
			return nil, schema.ErrNoKeyspace
		}
		if s.After != nil {
			p.after, err = c.Period(s.After, "[after]")
		}
		return p, err
	}
	return nil, invalid("Expected CREATE, ALTER, DROP, PAUSE or RESUME EXPIRY")
}

func (p *Plan) compileCreate(c *expr.Compiler) (err error) {
	if err := c.From(p.create.Table); err != nil {
		return err
	}
	p.table, p.keyspace = c.Table, c.Table.Keyspace
	if err := c.Catalog.FindKeyspace(p.keyspace).CheckModifiable(); err != nil {
		return err
	}
	if p.column, err = rowColumn(p.table, p.create.Column); err != nil {
		return err
	}
	if !expiry.HoldsInstants(p.column.Type) {
		return invalid("An expiry rule cannot run from column %s of type %s: "+
			"it needs a timestamp, a date, a timeuuid, or a collection of them", p.column.Name, p.column.Type)
	}
	if p.after, err = c.Period(p.create.After, "[after]"); err != nil {
		return err
	}
	p.conditions, err = compileConditions(c, p.create.Where)
	return err
}

func rowColumn(table *schema.Table, name string) (*schema.Column, error) {
	column, err := table.Column(name)
	if err == nil && column.Kind == schema.Static {
		err = invalid("An expiry rule cannot use static column %s, which belongs to no one row", name)
	}
	return column, err
}

// Decide returns the change that p makes to a catalog, which may be newer than
// the one that it was compiled with.
func (p *Plan) Decide(catalog *schema.Catalog, env *expr.Env) (change ddl.RuleChange, err error) {
	var after time.Duration
	if p.after.Expr != nil {
		if after, err = p.after.Eval(env); err != nil {
			return change, err
		}
		if after%time.Millisecond != 0 {
			return change, invalid("The period of an expiry rule must be a whole number of milliseconds")
		}
	}
	if p.create != nil {
		return p.decideCreate(catalog, env, after)
	}
	return p.decideChange(catalog, after)
}

func (p *Plan) decideCreate(catalog *schema.Catalog, env *expr.Env, after time.Duration) (none ddl.RuleChange, err error) {
	table, err := catalog.Table(p.keyspace, p.table.Name)
	if err != nil {
		return none, err
	}
	switch other, _ := catalog.FindKeyspace(p.keyspace).Rule(p.create.Rule); {
	case other != nil && p.create.IfNotExists:
		return none, nil
	case other != nil:
		return none, invalid("Expiry rule '%s' already exists, on table %s", p.create.Rule, other)
	case len(table.Expiry.Current()) == maxRules:
		return none, invalid("Table %s has %d expiry rules, which is the limit", table, maxRules)
	}
	rule := schema.Rule{Name: p.create.Rule, Column: p.column.ID, After: after}
	if rule.Where, err = bindConditions(p.conditions, env); err != nil {
		return none, err
	}
	for _, column := range p.table.Columns {
		if rule.Reads(column.ID) && (table.StorageID != p.table.StorageID || table.ColumnByID(column.ID) == nil) {
			return none, invalid("Column %s was dropped while the expiry rule was being created", column.Name)
		}
	}
	return ddl.RuleChange{Table: table, Rule: rule}, nil
}

func (p *Plan) decideChange(catalog *schema.Catalog, after time.Duration) (change ddl.RuleChange, err error) {
	name, hint := p.change.Rule.Name, catalog.SuggestKeyspace(p.keyspace)
	var old *schema.Rule
	if keyspace := catalog.FindKeyspace(p.keyspace); keyspace != nil {
		change.Table, old = keyspace.Rule(name)
		hint = keyspace.SuggestRule(name)
	}
	if old == nil {
		if !p.change.IfExists {
			err = invalid("Expiry rule '%s.%s' doesn't exist%s", p.keyspace, name, hint)
		}
		return change, err
	}
	rule := &change.Rule
	switch *rule = *old; p.change.Change {
	case cql.AlterExpiry:
		rule.After = after
	case cql.DropExpiry:
		rule.Dropped = true
	case cql.PauseExpiry, cql.ResumeExpiry:
		rule.Paused = p.change.Change == cql.PauseExpiry
	}
	if rule.After == old.After && rule.Paused == old.Paused && !rule.Dropped {
		change.Table = nil
	}
	return change, nil
}

func invalid(format string, args ...any) error { return cqlerr.Invalid.Errorf(format, args...) }
