// Package admin is the store's side of nodetool: the virtual tables of the
// system_mayfly keyspace, and the procedures that CALL runs.
//
// Each kind of row, and each procedure's argument list, is a struct whose
// fields carry their column names in `cql` tags. That struct is the only
// definition: the store encodes it, and a client gets it back through any
// session from [View.Read] or [Action.Run].
package admin

import (
	"github.com/mayfly-db/mayfly/cql/ddl"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// KeyspaceName names the keyspace of the virtual tables.
const KeyspaceName = schema.AdminKeyspace

// Env is what tables and procedures work on.
type Env struct {
	Store    *engine.Store
	Catalog  *schema.Catalog
	Registry *ddl.Registry

	// announce tells the caller of what a procedure did to the schema.
	announce func([]session.SchemaChange)
}

// Keyspace returns the virtual tables that describe store.
func Keyspace(store *engine.Store) *schema.Keyspace {
	return schema.NewVirtualKeyspace(KeyspaceName, Clock.table(store), Statistics.table(store),
		Tasks.table(store), History.table(store), Node.table(store))
}

var procedures = []*Procedure{
	&Compact.Procedure, &Flush.Procedure, &Measure.Procedure, &Settle.Procedure,
	&GarbageCollect.Procedure, &Stop.Procedure, &Drain.Procedure, &Backlog.Procedure,
	&AutoCompaction.Procedure, &SetAutoCompaction.Procedure, &SetThroughput.Procedure, &SetWindow.Procedure,
	&ListSSTables.Procedure, &Dump.Procedure, &Histograms.Procedure, &Tombstones.Procedure, &Explain.Procedure, &Expiry.Procedure,
	&ExpiryLog.Procedure, &Export.Procedure, &Import.Procedure,
	&Verify.Procedure, &Scrub.Procedure, &ResetClock.Procedure,
	&Snapshot.Procedure, &ListSnapshots.Procedure, &ClearSnapshot.Procedure, &Restore.Procedure,
}
