// Package transfer has what dump, load and migrate share: reading and creating a
// [Schema], and reading and writing pages of cells, through a session on a store,
// a Mayfly server or a Cassandra cluster.
package transfer

import (
	"context"
	"fmt"
	"time"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cassandra"
)

// Patience is how long a request is sent again while its server, or too many of
// a cluster's replicas, are away.
const Patience = 3 * time.Minute

const (
	attemptTimeout = time.Minute
	// pause is as long as Cassandra gives any write by default, so that
	// one that failed is not still on its way.
	pause = 5 * time.Second
)

// Endpoint is one end of a transfer.
type Endpoint struct {
	session.Session
	// Warn, if set, is told of failures that are being waited out.
	Warn func(error)
}

// Cluster returns the session if it is on Cassandra, and otherwise nil.
func (e Endpoint) Cluster() *cassandra.Session {
	cluster, _ := e.Session.(*cassandra.Session)
	return cluster
}

// Persevere calls try until it succeeds, fails for good or outlasts [Patience].
func (e Endpoint) Persevere(ctx context.Context, try func(ctx context.Context, again bool) error) error {
	var giveUp time.Time
	for again := false; ; again = true {
		err := e.attempt(ctx, again, try)
		if !cassandra.IsTransient(ctx, err) {
			return err
		}
		if !again {
			giveUp = time.Now().Add(Patience)
		} else if time.Now().After(giveUp) {
			return fmt.Errorf("%w (for %s)", err, Patience)
		}
		if e.Warn != nil {
			e.Warn(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (e Endpoint) attempt(ctx context.Context, again bool, try func(context.Context, bool) error) error {
	if e.Cluster() == nil { // a store may rightly make a write wait for memory
		return try(ctx, again)
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return try(ctx, again)
}

func bulkTable(table *schema.Table) admin.BulkTable {
	return admin.BulkTable{Keyspace: table.Keyspace, Table: table.Name, Layout: bulk.LayoutOf(table)}
}

// Read visits the pages of a scan, in order of token. Table gives the columns.
func (e Endpoint) Read(ctx context.Context, table *schema.Table, scan bulk.Scan, visit func(bulk.Page) error) error {
	next := e.exporter(table, scan)
	if cluster := e.Cluster(); cluster != nil {
		reader := cluster.Scan(table, scan.First, scan.Last)
		next = func(ctx context.Context) (bulk.Page, bool, error) {
			page, err := reader.Next(ctx)
			return page, reader.Done(), err
		}
	}
	for done := false; !done; {
		var page bulk.Page
		err := e.Persevere(ctx, func(ctx context.Context, _ bool) (err error) {
			page, done, err = next(ctx)
			return err
		})
		if err != nil {
			return fmt.Errorf("read %s: %w", table, err)
		}
		if len(page) > 0 {
			if err := visit(page); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e Endpoint) exporter(table *schema.Table, scan bulk.Scan) func(context.Context) (page bulk.Page, done bool, err error) {
	args := admin.ExportArgs{BulkTable: bulkTable(table), First: scan.First, Last: scan.Last, WholeRows: scan.WholeRows, RulesAsTTLs: scan.RulesAsTTLs}
	return func(ctx context.Context) (bulk.Page, bool, error) {
		answer, err := admin.Export.Run(ctx, e.Session, args)
		if err != nil {
			return nil, false, err
		}
		if len(answer) != 1 {
			return nil, false, cqlerr.Protocol.Errorf("The server answered with %d pages of cells", len(answer))
		}
		args.Cursor = answer[0].Cursor
		return answer[0].Page, len(args.Cursor) == 0, nil
	}
}

// Import writes a page into a Mayfly store. Table gives the columns.
func (e Endpoint) Import(ctx context.Context, table *schema.Table, page bulk.Page) error {
	return e.Persevere(ctx, func(ctx context.Context, _ bool) error {
		_, err := admin.Import.Run(ctx, e.Session, admin.ImportArgs{BulkTable: bulkTable(table), Page: page})
		return err
	})
}
