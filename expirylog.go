package mayfly

import (
	"context"
	"iter"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/expirylog"
)

// Expiry is an entry of the expiry log: some columns of one row expired.
type Expiry = expirylog.Entry

// Expiries yields, in order, the entries of the expiry log whose Sequence is
// greater than after, and then waits for more. Tables are named as "ks.t", or
// "ks" for all of a keyspace; none means all. The sequence ends only with an
// error: that of ctx, once it is done, or [ErrClosed].
func (db *DB) Expiries(ctx context.Context, after int64, tables ...string) iter.Seq2[Expiry, error] {
	return admin.FollowExpiryLog(ctx, db.session, admin.LogPosition{Tables: tables, After: after})
}
