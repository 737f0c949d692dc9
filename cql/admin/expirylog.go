package admin

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
)

// LogPosition is a place in the expiry log.
type LogPosition struct {
	// Tables is as in [Selection]. With none, dropped tables count too.
	Tables []string `cql:"tables"`

	// After is the last sequence number that the caller has.
	After int64 `cql:"after"`
}

// ExpiryLog returns the next entries of the expiry log, in the order of their
// sequence whatever their tables. It returns none once the caller has them all.
var ExpiryLog = newAction(schema.ExpiryLogTable, func(ctx context.Context, env Env, from LogPosition) ([]expirylog.Entry, error) {
	// Entries outlast their table, so a name is unknown only if the log lacks it too.
	wanted, absent := map[TableName]bool{}, map[string]error{}
	for _, name := range from.Tables {
		tables, err := resolve(env.Catalog, name)
		if len(tables) == 0 {
			absent[name] = err
		}
		for _, table := range tables {
			if strings.Contains(name, ".") {
				wanted[TableName{table.Keyspace, table.Name}] = true
			} else {
				wanted[TableName{Keyspace: table.Keyspace}] = true
			}
		}
	}
	entries, err := expirylog.Read(ctx, env.Store, from.After, func(keyspace, table string) bool {
		logged := TableName{keyspace, table}
		for name := range absent {
			if logged.isNamedBy(name) {
				wanted[logged], absent[name] = true, nil
			}
		}
		return len(from.Tables) == 0 || wanted[logged] || wanted[TableName{Keyspace: keyspace}]
	})
	for _, name := range from.Tables {
		err = cmp.Or(err, absent[name])
	}
	return entries, err
})

// isNamedBy reports whether ks or ks.t would resolve to a table, were it in the schema.
func (n TableName) isNamedBy(name string) bool {
	keyspace, table, qualified := strings.Cut(name, ".")
	return slices.Contains(spellings(keyspace), n.Keyspace) && (!qualified || slices.Contains(spellings(table), n.Table))
}

// followInterval is how often a follower that has every entry asks for more.
const followInterval = 100 * time.Millisecond

// FollowExpiryLog yields the entries after a position, and then each new one. It
// ends with an error, which is ctx's once that is done.
func FollowExpiryLog(ctx context.Context, s session.Session, from LogPosition) iter.Seq2[expirylog.Entry, error] {
	return func(yield func(expirylog.Entry, error) bool) {
		for at := from; ; {
			entries, err := ExpiryLog.Run(ctx, s, at)
			if err != nil {
				yield(expirylog.Entry{}, err)
				return
			}
			for _, entry := range entries {
				if at.After = entry.Sequence; !yield(entry, nil) {
					return
				}
			}
			if len(entries) == 0 {
				select {
				case <-time.After(followInterval):
				case <-ctx.Done():
				}
			}
		}
	}
}
