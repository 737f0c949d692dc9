package admin

import (
	"context"
	"strings"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expiry"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/rules"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// ExpiryArgs are the arguments of [Expiry].
type ExpiryArgs struct {
	Selection

	// DryRun is a statement that changes a rule, to judge its table by. Its
	// unqualified names are in the keyspace of the selection.
	DryRun string `cql:"dry_run"`
}

// ExpiryReport is what makes a table's data expire, and how much is about to.
type ExpiryReport struct {
	TableName
	DefaultTTL int64          `cql:"default_time_to_live"`
	Rules      []RuleStatus   `cql:"rules" as:"json"`
	Forecast   rules.Forecast `cql:"forecast" as:"json"`
}

// RuleStatus describes an expiry rule.
type RuleStatus struct {
	Name       string `json:"name"`
	Definition string `json:"definition"`
	Paused     bool   `json:"paused"`

	// Pending says that the rows from before the rule are still being marked.
	Pending bool `json:"pending"`
}

func (r RuleStatus) String() string {
	if r.Paused {
		return r.Name + " " + r.Definition + " (paused)"
	}
	return r.Name + " " + r.Definition
}

// Expiry is CALL expiry, which reads the live rows of each table.
var Expiry = newAction("expiry", func(ctx context.Context, env Env, args ExpiryArgs) ([]ExpiryReport, error) {
	if args.DryRun != "" {
		return dryRun(ctx, env, args)
	}
	return forSelected(env, args.Selection, func(t target) (ExpiryReport, error) {
		return foresee(ctx, t.Table, t.schema, env.Store.Now())
	})
})

func foresee(ctx context.Context, stored *engine.Table, table *schema.Table, now cell.Instant) (ExpiryReport, error) {
	forecast, err := rules.Foresee(ctx, stored, table, now)
	return ExpiryReport{TableName{table.Keyspace, table.Name}, int64(table.Options.DefaultTTL), ruleStatuses(table), forecast}, err
}

func ruleStatuses(table *schema.Table) []RuleStatus {
	statuses := []RuleStatus{}
	for _, rule := range table.Expiry.Current() {
		statuses = append(statuses, RuleStatus{rule.Name, expiry.Definition(table, &rule), rule.Paused, rule.Pending})
	}
	return statuses
}

func describeRules(table *schema.Table) string {
	var texts []string
	for _, rule := range ruleStatuses(table) {
		texts = append(texts, rule.String())
	}
	return strings.Join(texts, "; ")
}

// dryRun returns no row if the statement would change nothing.
func dryRun(ctx context.Context, env Env, args ExpiryArgs) ([]ExpiryReport, error) {
	plan, err := planDryRun(env, args)
	if err != nil {
		return nil, err
	}
	change, err := plan.Decide(env.Catalog, &expr.Env{Clock: env.Store, TimeUUIDs: new(function.TimeUUIDs), MaxBytes: int(env.Store.MaxWriteSize())})
	if err != nil || change.Table == nil {
		return nil, err
	}
	stored, now := env.Store.Table(engine.TableID(change.Table.StorageID)), env.Store.Now()
	if stored == nil {
		return nil, engine.ErrDropped
	}
	report, err := foresee(ctx, stored, change.Table.WithRule(change.Rule, now), now)
	for i := range report.Rules {
		report.Rules[i].Pending = false
	}
	return []ExpiryReport{report}, err
}

func planDryRun(env Env, args ExpiryArgs) (*rules.Plan, error) {
	parsed, err := cql.Parse(args.DryRun)
	if err != nil {
		return nil, err
	}
	if parsed.Markers != nil {
		return nil, cqlerr.Invalid.Errorf("A dry run has no values for bind markers")
	}
	keyspaces, err := forSelected(env, args.Selection, func(t target) (string, error) { return t.name.Keyspace, nil })
	if err != nil {
		return nil, err
	}
	keyspace := ""
	if n := len(keyspaces); n > 0 && keyspaces[0] == keyspaces[n-1] {
		keyspace = keyspaces[0]
	}
	return rules.Compile(expr.NewCompiler(env.Catalog, keyspace, 0, false), parsed.Statement, keyspace)
}
