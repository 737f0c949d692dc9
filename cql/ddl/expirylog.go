package ddl

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// settleExpiryLog gives a table a schedule if it has the option, or takes it
// away. Since is zero if the table can have no rows yet.
func (c *change) settleExpiryLog(d *schema.Definition, since cell.Instant) error {
	switch {
	case d.Options.ExpiryLog == 0:
		d.ExpiryLog = schema.ExpiryLog{}
	case d.Options.PurgeWithin != 0:
		return cqlerr.Config.Errorf("expiry_log cannot be set together with purge_within: the log keeps the keys that purge_within erases")
	case d.ExpiryLog.StorageID == 0:
		_, d.ExpiryLog.StorageID = c.env.NewTableIDs()
		d.ExpiryLog.Since = since
	}
	return nil
}

func setsExpiryLog(s *cql.AlterTable) bool {
	return slices.ContainsFunc(s.Options, func(o cql.Option) bool { return o.Name == "expiry_log" })
}

// withLogTables adds the expiry log's tables to the admin keyspace, if there is one.
func (r *Registry) withLogTables(catalog *schema.Catalog) *schema.Catalog {
	if admin := catalog.FindKeyspace(schema.AdminKeyspace); admin != nil {
		return catalog.With(admin.WithTable(expirylog.Table).WithTable(r.log.StatusTable()))
	}
	return catalog
}
