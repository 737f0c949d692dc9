package nodetool

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// sortOrder is the -s and -t of tablestats.
type sortOrder struct {
	key string
	top int
}

// otherSortKeys are Cassandra's keys that are not the name of a figure here.
var otherSortKeys = map[string]string{
	"reads": "local_read_count", "read_latency": "local_read_latency_ms",
	"writes": "local_write_count", "write_latency": "local_write_latency_ms",
	"space_used_total": "space_used_live",
}

const fullName = "full_name"

func (o *sortOrder) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.key, "sort", "s", "", "put first the tables with the most of `KEY`, a figure as -F json names it")
	cmd.Flags().IntVarP(&o.top, "top", "t", 0, "with -s, print only the first `N` tables")
}

func (o *sortOrder) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("top") && (o.key == "" || o.top <= 0) {
		return errors.New("-t takes a positive number, and needs a sort key in -s")
	}
	o.key = cmp.Or(otherSortKeys[o.key], strings.TrimSuffix(o.key, "_last_five_minutes"))
	keys := []string{fullName}
	for _, field := range admin.Fields(admin.TableStats{}) {
		switch field.Value.(type) {
		case int64, float64, string:
			keys = append(keys, field.Column)
		}
	}
	if o.key != "" && !slices.Contains(keys, o.key) {
		return fmt.Errorf("unknown sort key %s%s; the keys are %s", o.key, cqlerr.Suggest(o.key, keys), strings.Join(keys, ", "))
	}
	return nil
}

// apply sorts tables, which come in order of full name: figures from the
// greatest down, and names from A up.
func (o *sortOrder) apply(tables []admin.TableStats) []admin.TableStats {
	values := make(map[admin.TableName]any, len(tables))
	for _, table := range tables {
		values[table.TableName] = document(admin.Fields(table))[o.key]
	}
	slices.SortStableFunc(tables, func(a, b admin.TableStats) int {
		switch other := values[b.TableName]; value := values[a.TableName].(type) {
		case int64:
			return cmp.Compare(other.(int64), value)
		case float64:
			return cmp.Compare(other.(float64), value)
		case string:
			return cmp.Compare(value, other.(string))
		}
		return 0
	})
	return tables[:min(len(tables), cmp.Or(o.top, len(tables)))]
}
