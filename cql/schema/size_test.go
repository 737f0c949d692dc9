package schema

import (
	"strconv"
	"strings"
	"testing"
)

func TestACatalogPastTheLimitOnTablesMayOnlyShrink(t *testing.T) {
	catalogOf := func(count int) *Catalog {
		k := &Keyspace{Name: "ks", Kind: UserKeyspace, tables: map[string]*Table{}}
		for i := range count {
			k.tables[strconv.Itoa(i)] = NewTable(Definition{})
		}
		return new(Catalog).With(k)
	}
	empty, full, past, further := catalogOf(0), catalogOf(MaxTables), catalogOf(MaxTables+1), catalogOf(MaxTables+2)
	if full.CheckGrowth(empty) != nil || past.CheckGrowth(further) != nil {
		t.Error("a change within the limit was refused")
	}
	for _, err := range []error{past.CheckGrowth(full), further.CheckGrowth(past)} {
		if err == nil || !strings.Contains(err.Error(), "5000 tables") {
			t.Errorf("got %v", err)
		}
	}
}
