package shell

import (
	"context"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// beforeTable are the words that a table's name follows.
var beforeTable = []string{"FROM", "INTO", "UPDATE", "TABLE", "COLUMNFAMILY", "TRUNCATE", "ON", "COPY"}

// names returns the choices where the grammar takes a name.
func (c *completion) names(ctx context.Context) []string {
	switch creates := c.word(0) == "CREATE"; {
	case c.word(-1) == ".":
		keyspace := readName(c.before[len(c.before)-2].Text)
		if c.word(-3) == "TYPE" {
			return c.list(ctx, "type_name", "types", keyspace)
		}
		return c.list(ctx, "table_name", "tables", keyspace)
	case c.follows("WITH", "AND") && c.has("WITH"):
		return c.options()
	case creates && !c.has("ON"), c.follows("ROLE", "USER", "TO", "OF", "AS", "ADD", "EXPIRY", "="):
		return nil // a new name, a value, or one that the schema tables do not hold
	case c.follows("USE", "KEYSPACE"):
		return c.list(ctx, "keyspace_name", "keyspaces")
	case c.follows("TYPE"):
		return c.list(ctx, "type_name", "types", c.sh.keyspace)
	case c.follows("INDEX"):
		return c.list(ctx, "index_name", "indexes", c.sh.keyspace)
	case c.follows("DESC", "DESCRIBE"):
		return append(c.tables(ctx), spaced("CLUSTER", "EXPIRIES", "EXPIRY", "INDEX", "KEYSPACE", "KEYSPACES", "SCHEMA", "TABLE", "TABLES", "TYPE", "TYPES")...)
	case c.follows(beforeTable...):
		return c.tables(ctx)
	case c.follows("SELECT", ",") && c.word(0) == "SELECT" && !c.has("FROM") && c.partial != "":
		return append(c.columns(ctx), "DISTINCT ", "JSON ", "COUNT(", "EXPIRY(", "PTTL(", "TTL(", "WRITETIME(")
	case c.word(0) == "INSERT" && c.has("VALUES"):
		return nil
	}
	return c.columns(ctx)
}

// list returns the names in a column of a schema table, in the rows that start
// with key. Completion has nowhere to report an error, so it offers less.
func (c *completion) list(ctx context.Context, column, table string, key ...string) (names []string) {
	where := []string{"", " WHERE keyspace_name = ?", " WHERE keyspace_name = ? AND table_name = ?"}[len(key)]
	_ = c.sh.eachRow(ctx, "SELECT "+column+" FROM system_schema."+table+where, key, func(row [][]byte) error {
		names = append(names, types.QuoteName(string(row[0])))
		return nil
	})
	if column == "column_name" { // a comma or a bracket is as likely as a space
		return names
	}
	return spaced(names...)
}

// tables returns the tables of the keyspace in use, and the ways into the others.
func (c *completion) tables(ctx context.Context) []string {
	names := c.list(ctx, "table_name", "tables", c.sh.keyspace)
	if c.partial == "" && len(names) > 0 {
		return names
	}
	for _, keyspace := range c.list(ctx, "keyspace_name", "keyspaces") {
		names = append(names, strings.TrimSuffix(keyspace, " ")+".")
	}
	return names
}

// columns returns those of the statement's table, which may be named after the cursor.
func (c *completion) columns(ctx context.Context) []string {
	at := slices.IndexFunc(c.all, func(w cql.Word) bool { return slices.Contains(beforeTable, strings.ToUpper(w.Text)) })
	name := c.all[at+1:]
	if len(name) > 2 && strings.EqualFold(name[0].Text, "IF") {
		name = name[2:]
	}
	switch {
	case at < 0 || len(name) == 0:
		return nil
	case len(name) > 2 && name[1].Text == ".":
		return c.list(ctx, "column_name", "columns", readName(name[0].Text), readName(name[2].Text))
	}
	return c.list(ctx, "column_name", "columns", c.sh.keyspace, readName(name[0].Text))
}

func (c *completion) options() (choices []string) {
	if c.word(1) == "KEYSPACE" {
		return spaced("replication =", "durable_writes =")
	}
	if c.word(1) != "TABLE" {
		return nil
	}
	var options schema.Options
	for _, option := range append(options.Standard(), options.Own()...) {
		choices = append(choices, option.Name+" = ")
	}
	if c.word(0) == "CREATE" {
		choices = append(choices, "CLUSTERING ORDER BY (")
	}
	return choices
}

// mapOptions gives the usual keys of the options that are maps, and their classes.
var mapOptions = map[string]struct{ keys, classes []string }{
	"REPLICATION": {[]string{"class", "replication_factor"}, []string{"SimpleStrategy", "NetworkTopologyStrategy"}},
	"COMPACTION": {[]string{"class", "enabled"}, []string{
		compaction.Expiry, compaction.SizeTiered, compaction.Leveled, compaction.TimeWindow, compaction.Unified,
	}},
	"COMPRESSION": {keys: []string{"enabled"}},
	"CACHING":     {keys: []string{"keys", "rows_per_partition"}},
}

// optionEntries returns the choices inside an option's braces.
func (c *completion) optionEntries() (choices []string) {
	open := len(c.before) - 1
	for open > 0 && c.word(open) != "{" {
		open--
	}
	option := mapOptions[c.word(open-2)]
	if !c.follows(":") {
		for _, key := range option.keys {
			choices = append(choices, types.QuoteString(key)+": ")
		}
	} else if c.word(-2) == "'CLASS'" {
		for _, class := range option.classes {
			choices = append(choices, types.QuoteString(class))
		}
	}
	return choices
}
