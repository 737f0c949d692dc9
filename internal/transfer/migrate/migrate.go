// Package migrate copies keyspaces between stores, Mayfly servers and Cassandra
// clusters.
//
// [Prepare] checks that the target can take everything, and changes nothing.
// [Migration.Copy] then creates the schema and copies each table, several ranges
// of tokens at a time, and [Migration.Verify] compares the two ends. Any range
// can be copied twice with no harm, so the journal of those that are done is
// only there to save time.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/transfer"
)

// Ranges is how many ranges of tokens a table is divided into.
const Ranges = 1 << rangeBits

const rangeBits = 8

// Options are the choices of a migration.
type Options struct {
	transfer.Selection
	// Replication, a number of replicas or a map in CQL, replaces that of the
	// keyspaces that are created.
	Replication string

	// These let through what Cassandra cannot express.
	RulesAsTTLs, DropOptions, CapTTLs bool

	// Journal is the file that records progress, if any.
	Journal string
	// Parallel is how many ranges are copied at a time. The default is 4.
	Parallel int

	// Note, if set, is told what the user should know.
	Note func(string)
	// Progress, if set, is called as each range is done, from any goroutine.
	Progress func(rows int64)
}

// Migration is a migration that has been checked.
type Migration struct {
	options  Options
	from, to transfer.Endpoint
	schema   transfer.Schema
	existing map[transfer.Object]bool
	tables   []*schema.Table // the source's

	// shift takes a deadline from the source's clock to the target's, and latest
	// is the last that the target can hold.
	shift, latest cell.Instant
}

// Prepare checks a migration.
func Prepare(ctx context.Context, from, to transfer.Endpoint, options Options) (m *Migration, err error) {
	m = &Migration{options: options, from: from, to: to, latest: cell.Never}
	if m.schema, err = from.ReadSchema(ctx, options.Selection); err != nil {
		return nil, err
	}
	if m.tables, err = from.ReadTables(ctx, m.schema.Tables()); err != nil {
		return nil, err
	}
	if m.existing, err = to.Existing(ctx, m.schema, m.tables); err != nil {
		return nil, err
	}
	if err := m.compareClocks(ctx); err != nil {
		return nil, err
	}
	if err := m.setReplication(); err != nil {
		return nil, err
	}
	if to.Cluster() != nil {
		return m, m.fitCluster(ctx)
	}
	_, err = m.schema.Rehearse(ctx)
	return m, transfer.SuggestSkip(err)
}

// Tables returns the number of tables to copy.
func (m *Migration) Tables() int { return len(m.tables) }

func (m *Migration) notef(format string, args ...any) {
	if m.options.Note != nil {
		m.options.Note(fmt.Sprintf(format, args...))
	}
}

// compareClocks keeps remaining lifetimes where a test clock makes that differ
// from keeping deadlines.
func (m *Migration) compareClocks(ctx context.Context) error {
	var times [2]cell.Instant
	var test bool
	for i, end := range []transfer.Endpoint{m.from, m.to} {
		times[i] = cell.InstantOf(time.Now())
		if end.Cluster() != nil {
			continue
		}
		clocks, err := admin.Clock.Read(ctx, end)
		if err != nil {
			return err
		}
		times[i], test = cell.InstantOf(clocks[0].Now), test || clocks[0].Test
	}
	if test && times[0] != times[1] {
		m.shift = times[1] - times[0]
		m.notef("The two clocks differ, so each TTL keeps the time that it has left, and not its deadline.")
	}
	return nil
}

// scan returns the scan of the i-th range.
func (m *Migration) scan(i int) bulk.Scan {
	const width = 1 << (64 - rangeBits)
	first := math.MinInt64 + int64(i)*width
	toCluster := m.to.Cluster() != nil
	return bulk.Scan{First: first, Last: first + width - 1, WholeRows: toCluster, RulesAsTTLs: toCluster}
}

// readSource visits the source's pages, with deadlines as the target is to have them.
func (m *Migration) readSource(ctx context.Context, table *schema.Table, scan bulk.Scan, visit func(bulk.Page) error) error {
	if m.shift == 0 && !m.options.CapTTLs {
		return m.from.Read(ctx, table, scan, visit)
	}
	return m.from.Read(ctx, table, scan, func(page bulk.Page) error {
		var adjusted bulk.Builder
		err := page.Each(func(row *bulk.Row) error {
			for i := range row.Cells {
				row.Cells[i].Expiry = m.adjust(row.Cells[i].Expiry)
			}
			adjusted.AddRow(row)
			return nil
		})
		if err != nil {
			return err
		}
		return visit(adjusted.Page)
	})
}

func (m *Migration) adjust(deadline cell.Instant) cell.Instant {
	if deadline == cell.Never {
		return deadline
	}
	if deadline += m.shift; deadline > m.latest && m.options.CapTTLs {
		// The start of that day, so that a run that resumes agrees with this one.
		return cell.InstantOf(m.latest.Time().Truncate(24 * time.Hour))
	}
	return deadline
}

// eachRange calls work for the ranges of a table, and returns the sum of their rows.
func (m *Migration) eachRange(ctx context.Context, work func(ctx context.Context, i int) (rows int64, err error)) (total int64, err error) {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(m.options.Parallel, 4))
	var counts [Ranges]int64
	for i := 0; i < Ranges && working.Err() == nil; i++ {
		group.Go(func() (err error) {
			if counts[i], err = work(working, i); err == nil && m.options.Progress != nil {
				m.options.Progress(counts[i])
			}
			return err
		})
	}
	err = cmp.Or(group.Wait(), ctx.Err())
	for _, count := range counts {
		total += count
	}
	return total, err
}
