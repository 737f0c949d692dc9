package schema

import (
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql/types"
)

// IndexPart says what an index holds of its column, in the words of CQL.
type IndexPart string

// The parts of a column.
const (
	WholeValue IndexPart = ""
	Full       IndexPart = "full" // the whole of a frozen collection
	Keys       IndexPart = "keys"
	Values     IndexPart = "values"
	Entries    IndexPart = "entries"
)

// Index is a secondary index of a table.
type Index struct {
	Name string `json:"name"`

	// StorageID is the engine's id for the table that has the entries.
	StorageID uint32 `json:"storage_id"`

	// Column is a name, since a column with an index cannot be renamed.
	Column string    `json:"column"`
	Part   IndexPart `json:"part,omitempty"`

	// Class is the name of the storage-attached kind as the user spelled it,
	// and is empty in a legacy index. Only the first kind has Options.
	Class   string            `json:"class,omitempty"`
	Options map[string]string `json:"options,omitempty"`
}

// IsSAI reports whether the rules of a storage-attached index apply to x.
func (x *Index) IsSAI() bool { return x.Class != "" }

// Target returns what is in parentheses in CREATE INDEX.
func (x *Index) Target() string {
	if x.Part == WholeValue {
		return types.QuoteName(x.Column)
	}
	return string(x.Part) + "(" + types.QuoteName(x.Column) + ")"
}

// Index returns the named index and its table, or nils.
func (k *Keyspace) Index(name string) (*Table, *Index) {
	for _, table := range k.tables {
		for i := range table.Indexes {
			if table.Indexes[i].Name == name {
				return table, &table.Indexes[i]
			}
		}
	}
	return nil, nil
}

// SuggestIndex returns a hint that names the index nearest to name, if one is
// near.
func (k *Keyspace) SuggestIndex(name string) string {
	all := map[string]bool{}
	for _, table := range k.tables {
		for _, x := range table.Indexes {
			all[x.Name] = true
		}
	}
	return suggest(name, all)
}

func (t *Table) checkIndexes() error {
	for _, x := range t.Indexes {
		if t.FindColumn(x.Column) == nil || !slices.Contains([]IndexPart{WholeValue, Full, Keys, Values, Entries}, x.Part) {
			return fmt.Errorf("index %s: unknown target %s", x.Name, x.Target())
		}
	}
	return nil
}
