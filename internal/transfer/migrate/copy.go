package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/transfer"
)

// writesPerRange is how many rows of a range are on their way to a cluster at once.
const writesPerRange = 32

// Copy creates what the target lacks of the schema, copies the ranges that the
// journal does not have, and returns the number of rows in them.
func (m *Migration) Copy(ctx context.Context) (total int64, err error) {
	journal, err := openJournal(m.options.Journal)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, journal.close(err == nil)) }()
	if err := m.to.Create(ctx, m.schema, m.existing); err != nil {
		return 0, transfer.SuggestSkip(err)
	}
	targets, err := m.to.ReadTables(ctx, m.schema.Tables())
	if err != nil {
		return 0, err
	}
	for i, table := range m.tables {
		rows, err := m.copyTable(ctx, table, targets[i], journal)
		if total += rows; err != nil {
			return total, err
		}
	}
	return total, nil
}

func (m *Migration) copyTable(ctx context.Context, table, target *schema.Table, journal *journal) (int64, error) {
	existed := m.existing[transfer.TableObject(table)]
	write, err := m.pageWriter(ctx, table, existed)
	if err != nil {
		return 0, err
	}
	// With the ids, a line does not count for another migration or a table made anew.
	entry := func(i int) string { return fmt.Sprintf("%s %s %s %d %d\n", table, table.ID, target.ID, m.shift, i) }
	var done []int
	for i := range Ranges {
		if existed && journal.done[entry(i)] {
			done = append(done, i)
		}
	}
	if len(done) > 0 {
		m.notef("Resuming %s: %s says that %d of its %d ranges are done.", table, m.options.Journal, len(done), Ranges)
	}
	return m.eachRange(ctx, func(ctx context.Context, i int) (rows int64, err error) {
		if slices.Contains(done, i) {
			return 0, nil
		}
		err = m.readSource(ctx, table, m.scan(i), func(page bulk.Page) error {
			if err := page.Each(func(*bulk.Row) error { rows++; return nil }); err != nil {
				return err
			}
			if err := write(ctx, page); err != nil {
				return fmt.Errorf("write %s: %w", table, err)
			}
			return nil
		})
		if err != nil {
			return rows, err
		}
		return rows, journal.record(entry(i))
	})
}

// pageWriter is told whether the target's table may hold rows already.
func (m *Migration) pageWriter(ctx context.Context, table *schema.Table, existed bool) (func(context.Context, bulk.Page) error, error) {
	cluster := m.to.Cluster()
	if cluster == nil {
		return func(ctx context.Context, page bulk.Page) error { return m.to.Import(ctx, table, page) }, nil
	}
	writer, err := cluster.NewWriter(ctx, table)
	writeRow := func(ctx context.Context, row *bulk.Row) error {
		return m.to.Persevere(ctx, func(ctx context.Context, again bool) (err error) {
			rest := row
			if existed || again {
				if rest, err = writer.Subtract(ctx, row); err != nil {
					return err
				}
			}
			return writer.Write(ctx, rest)
		})
	}
	return func(ctx context.Context, page bulk.Page) (err error) {
		group, writing := errgroup.WithContext(ctx)
		group.SetLimit(writesPerRange)
		for len(page) > 0 && err == nil && writing.Err() == nil {
			row := new(bulk.Row)
			if err = page.Cut(row); err == nil {
				group.Go(func() error { return writeRow(writing, row) })
			}
		}
		return cmp.Or(group.Wait(), err, ctx.Err())
	}, err
}
