package access_test

import (
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

func TestDeadlinesAndTheLogNeedTheirPermissions(t *testing.T) {
	log := []string{"SELECT * FROM system_mayfly.expiry_log", "SELECT * FROM system_mayfly.expiry_log_status", "CALL expiry_log()"}
	retimings := []string{"EXPIRE FROM u USING TTL 1 WHERE k = 1", "PERSIST FROM u WHERE k = 1"}
	for _, c := range []struct {
		statements     []string
		partial, whole string
	}{
		{retimings, "SELECT ON u", "MODIFY ON u"},
		{retimings, "MODIFY ON u", "SELECT ON u"},
		{log, "ALL ON KEYSPACE ks", "SELECT ON ALL KEYSPACES"},
	} {
		s := populated(t, "")
		s.must(owner, "GRANT "+c.partial+" TO bob")
		for _, text := range c.statements {
			s.expect(cqlerr.Unauthorized, "bob", session.Request{CQL: text})
		}
		s.must(owner, "GRANT "+c.whole+" TO bob")
		s.must("bob", c.statements...)
	}
}
