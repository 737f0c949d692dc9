package schema

import (
	"fmt"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// Expiry is a table's expiry rules and their past.
type Expiry struct {
	// Rules is in order of ID, and keeps a dropped rule while History names it.
	Rules []Rule `json:"rules"`

	// History and Forgotten are as in a [cell.Policy].
	History   []cell.RuleVersion `json:"history"`
	Forgotten int                `json:"forgotten,omitempty"`
}

// Rule ends a row a period after an instant that the row holds.
type Rule struct {
	// ID is the version of the rules that created this one.
	ID     cell.RuleID   `json:"id"`
	Name   string        `json:"name"`
	Column cell.ColumnID `json:"column"`
	After  time.Duration `json:"after"`
	Where  []Condition   `json:"where,omitempty"`

	Paused  bool `json:"paused,omitempty"`
	Dropped bool `json:"dropped,omitempty"`

	// Pending is set until the rows that were there before the rule are marked.
	Pending bool `json:"pending,omitempty"`
}

// Condition is one relation of a rule's WHERE clause.
type Condition struct {
	Column cell.ColumnID `json:"column"`
	Op     string        `json:"op"` // a cql.Operator
	Values [][]byte      `json:"values,omitempty"`
}

// Reads reports whether r has yet to be done with a column.
func (r *Rule) Reads(column cell.ColumnID) bool {
	return (!r.Dropped || r.Pending) &&
		(r.Column == column || slices.ContainsFunc(r.Where, func(c Condition) bool { return c.Column == column }))
}

// Version returns the number of the latest version of the rules.
func (e *Expiry) Version() int { return e.Forgotten + len(e.History) }

// Created returns when a pending rule was.
func (e *Expiry) Created(rule cell.RuleID) cell.Instant {
	return e.History[int(rule)-1-e.Forgotten].From
}

// HasPending reports whether some rows have yet to be marked for a rule.
func (e *Expiry) HasPending() bool {
	return slices.ContainsFunc(e.Rules, func(r Rule) bool { return r.Pending })
}

// Current returns the rules that have not been dropped.
func (e *Expiry) Current() []Rule {
	return slices.DeleteFunc(slices.Clone(e.Rules), func(r Rule) bool { return r.Dropped })
}

// RuleName returns the name of a rule, dropped or not.
func (e *Expiry) RuleName(id cell.RuleID) string {
	if i := e.indexOf(id); i >= 0 {
		return e.Rules[i].Name
	}
	return ""
}

func (e *Expiry) indexOf(id cell.RuleID) int {
	return slices.IndexFunc(e.Rules, func(r Rule) bool { return r.ID == id })
}

// WithRule returns t with a rule changed from now on, or added if its ID is zero.
func (t *Table) WithRule(rule Rule, now cell.Instant) *Table {
	d := t.Definition()
	e := &d.Expiry
	if e.Rules = slices.Clone(e.Rules); rule.ID == 0 {
		rule.ID, rule.Pending = cell.RuleID(e.Version()+1), true
		e.Rules = append(e.Rules, rule)
		if log := &d.ExpiryLog; log.Since != 0 && log.LaterRule == 0 {
			log.LaterRule = rule.ID
		}
	} else {
		e.Rules[e.indexOf(rule.ID)] = rule
	}
	version := cell.RuleVersion{From: now}
	for _, rule := range e.Current() {
		if !rule.Paused {
			version.Periods = append(version.Periods, cell.RulePeriod{Rule: rule.ID, After: rule.After})
		}
	}
	e.History = append(slices.Clip(e.History), version)
	return NewTable(d)
}

// WithRulesApplied returns t with none of the rules up to one pending.
func (t *Table) WithRulesApplied(through cell.RuleID) *Table {
	d := t.Definition()
	d.Expiry.Rules = slices.Clone(d.Expiry.Rules)
	for i := range d.Expiry.Rules {
		rule := &d.Expiry.Rules[i]
		rule.Pending = rule.Pending && rule.ID > through
	}
	return NewTable(d)
}

// WithRulesFrom returns t without the versions of its rules before one, and without
// the dropped rules that only those name. No rule from before it may be pending.
func (t *Table) WithRulesFrom(version int) *Table {
	d := t.Definition()
	e := &d.Expiry
	e.History, e.Forgotten = slices.Clone(e.History[version-1-e.Forgotten:]), version-1
	e.Rules = slices.DeleteFunc(slices.Clone(e.Rules), func(r Rule) bool {
		return r.Dropped && !r.Pending && !slices.ContainsFunc(e.History, func(v cell.RuleVersion) bool {
			return slices.ContainsFunc(v.Periods, func(p cell.RulePeriod) bool { return p.Rule == r.ID })
		})
	})
	return NewTable(d)
}

// ColumnByID returns the column that has an ID, or nil.
func (t *Table) ColumnByID(id cell.ColumnID) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.ID == id }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Rule returns the named expiry rule and its table, or nils.
func (k *Keyspace) Rule(name string) (*Table, *Rule) {
	for _, table := range k.tables {
		for i := range table.Expiry.Rules {
			if rule := &table.Expiry.Rules[i]; rule.Name == name && !rule.Dropped {
				return table, rule
			}
		}
	}
	return nil, nil
}

// SuggestRule returns a hint that names the rule nearest to name, if one is near.
func (k *Keyspace) SuggestRule(name string) string {
	all := map[string]bool{}
	for _, table := range k.tables {
		for _, rule := range table.Expiry.Current() {
			all[rule.Name] = true
		}
	}
	return suggest(name, all)
}

func (t *Table) checkRules() error {
	for _, rule := range t.Expiry.Rules {
		known := rule.ID > 0 && int(rule.ID) <= t.Expiry.Version() && (!rule.Pending || int(rule.ID) > t.Expiry.Forgotten)
		for _, c := range append([]Condition{{Column: rule.Column}}, rule.Where...) {
			known = known && (!rule.Reads(c.Column) || t.ColumnByID(c.Column) != nil)
		}
		if !known {
			return fmt.Errorf("expiry rule %s: unknown version or column", rule.Name)
		}
	}
	return nil
}
