package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

const (
	legacyClass = "legacy_local_table"
	saiClass    = "StorageAttachedIndex"
)

// indexClass returns the class of a storage-attached index, and nothing for a
// legacy one.
func indexClass(s *cql.CreateIndex) (string, error) {
	switch class := cmp.Or(s.Class, legacyClass); {
	case strings.EqualFold(class, "sai"), strings.EqualFold(class, saiClass), class == "org.apache.cassandra.index.sai."+saiClass:
		return class, nil
	case strings.EqualFold(class, legacyClass) && !s.Custom:
		return "", nil
	case strings.HasSuffix(class, "SASIIndex"):
		return "", cqlerr.Invalid.Errorf("SASI indexes are disabled. Mayfly does not support them: use USING 'sai'")
	default:
		return "", cqlerr.Config.Errorf("Unable to find custom indexer class '%s': use USING 'sai', or CREATE INDEX with no class", class)
	}
}

func checkSAI(table *schema.Table, x *schema.Index) error {
	column, t := table.FindColumn(x.Column), index.New(table, x).ValueType()
	switch {
	case t.Kind == types.KindVector:
		return cqlerr.Invalid.Errorf("Vector search is not supported, so vector column %s cannot have a storage-attached index", x.Column)
	case t == types.Blob && x.Part != schema.Entries:
		return cqlerr.Invalid.Errorf("Unsupported type: blob (an index with no class can have it)")
	case len(x.Options) == 0:
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(x.Options)) {
		if err := checkSAIOption(name, x.Options[name]); err != nil {
			return err
		}
	}
	switch {
	case column.IsKey():
		return cqlerr.Invalid.Errorf("Analysis options are not supported on primary key columns, but found %s", optionCQL(&x.Options))
	case x.Part == schema.Entries:
		return cqlerr.Invalid.Errorf("Analysis options are not supported on the entries of a map")
	case t != types.Text && t != types.ASCII:
		return cqlerr.Invalid.Errorf("CQL type %s cannot be analyzed.", t)
	}
	return nil
}

func checkSAIOption(name, value string) error {
	known := []string{index.CaseSensitive, index.Normalize, index.ASCII}
	switch {
	case name == "target" || name == "class_name":
		return cqlerr.Invalid.Errorf("Cannot specify %s as a CUSTOM option", name)
	case !slices.Contains(known, name):
		return cqlerr.Config.Errorf("Properties specified [%s] are not understood by %s%s", name, saiClass, cqlerr.Suggest(name, known))
	case value == "":
		return cqlerr.Invalid.Errorf("Empty value for boolean option '%s'", name)
	case !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false"):
		return cqlerr.Invalid.Errorf("Illegal value for boolean option '%s': %s", name, value)
	}
	return nil
}
