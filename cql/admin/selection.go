package admin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Selection chooses the tables that a procedure works on.
type Selection struct {
	// Tables holds names of the form ks.t, or ks for all of a keyspace. With
	// none, every table is chosen. A name matches as written, else in lower
	// case; in double quotes, only as written.
	Tables []string `cql:"tables"`

	// Invert chooses the tables that Tables does not name.
	Invert bool `cql:"invert"`
}

// TableName is the key of a row about a table.
type TableName struct {
	Keyspace string `cql:"keyspace_name"`
	Table    string `cql:"table_name"`
}

// String returns the name as nodetool takes it.
func (n TableName) String() string { return n.Keyspace + "." + n.Table }

// target is a stored table, as the schema and the engine know it.
type target struct {
	*engine.Table
	name   TableName
	schema *schema.Table
}

// forSelected checks every name in the selection, and only then makes a row of
// each table.
func forSelected[R any](env Env, selection Selection, row func(target) (R, error)) ([]R, error) {
	wanted, err := selection.matcher(env.Catalog)
	if err != nil {
		return nil, err
	}
	return forTables(env, wanted, row)
}

// matcher returns the test of whether a table of catalog is chosen.
func (s Selection) matcher(catalog *schema.Catalog) (func(*schema.Table) bool, error) {
	chosen := make(map[*schema.Table]bool)
	for _, name := range s.Tables {
		tables, err := resolve(catalog, name)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			chosen[table] = true
		}
	}
	return func(t *schema.Table) bool { return len(s.Tables) == 0 || chosen[t] != s.Invert }, nil
}

// only returns the table of a selection that must name just one.
func only(env Env, selection Selection) (target, error) {
	targets, err := forSelected(env, selection, func(t target) (target, error) { return t, nil })
	if err != nil {
		return target{}, err
	}
	if len(targets) != 1 || len(selection.Tables) != 1 || !strings.Contains(selection.Tables[0], ".") {
		return target{}, cqlerr.Invalid.Errorf("Name exactly one table, as keyspace.table")
	}
	return targets[0], nil
}

// forTables makes a row of each wanted table, in order of name. It passes over
// those that are dropped meanwhile.
func forTables[R any](env Env, wanted func(*schema.Table) bool, row func(target) (R, error)) ([]R, error) {
	var rows []R
	for _, table := range storedTables(env.Catalog) {
		stored := env.Store.Table(engine.TableID(table.StorageID))
		if stored == nil || !wanted(table) {
			continue
		}
		r, err := row(target{stored, TableName{table.Keyspace, table.Name}, table})
		if errors.Is(err, engine.ErrDropped) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", table, err)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func storedTables(catalog *schema.Catalog) []*schema.Table {
	var tables []*schema.Table
	for _, keyspace := range catalog.Keyspaces() {
		tables = append(tables, keyspace.Tables()...)
	}
	return slices.DeleteFunc(tables, func(t *schema.Table) bool { return t.Source != nil || t.Keyspace == KeyspaceName })
}

// resolve returns the tables that ks or ks.t names.
func resolve(catalog *schema.Catalog, name string) ([]*schema.Table, error) {
	keyspaceName, tableName, qualified := strings.Cut(name, ".")
	keyspace := find(keyspaceName, catalog.FindKeyspace)
	if keyspace == nil {
		return nil, cqlerr.Invalid.Errorf("Unknown keyspace: %s%s", keyspaceName, suggestKeyspace(catalog, keyspaceName))
	}
	if !qualified {
		return keyspace.Tables(), nil
	}
	switch table := find(tableName, keyspace.Table); {
	case table == nil:
		return nil, cqlerr.Invalid.Errorf("Unknown table: %s.%s%s", keyspace.Name, tableName, keyspace.SuggestTable(tableName))
	case table.Source != nil || table.Keyspace == KeyspaceName:
		return nil, cqlerr.Invalid.Errorf("%s is computed when it is read, and stores nothing", table)
	default:
		return []*schema.Table{table}, nil
	}
}

func find[T any](name string, lookup func(string) *T) *T {
	for _, spelling := range spellings(name) {
		if found := lookup(spelling); found != nil {
			return found
		}
	}
	return nil
}

// spellings returns what a name may stand for, in order of preference.
func spellings(name string) []string { return []string{strings.Trim(name, `"`), strings.ToLower(name)} }

// suggestKeyspace also catches a table's name given without its keyspace.
func suggestKeyspace(catalog *schema.Catalog, name string) string {
	for _, table := range storedTables(catalog) {
		if strings.EqualFold(table.Name, name) {
			return fmt.Sprintf(" (did you mean %s?)", table)
		}
	}
	return catalog.SuggestKeyspace(name)
}
