package nodetool

import (
	"testing"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/inspect"
)

func TestAFirstPassIsNamedAsTheReason(t *testing.T) {
	report := admin.TombstoneReport{Held: true, Pending: true}
	report.Graveyard.Sources = []inspect.Holding{{Source: "000001.sst", Purgeable: 3}}
	if reasons := reasonsFor(report); len(reasons) != 1 || reasons[0].Name != "first_pass" || reasons[0].Tombstones != 3 {
		t.Errorf("got %+v", reasons)
	}
}
