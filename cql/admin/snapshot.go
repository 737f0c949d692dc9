package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// SavedTable is one table of a snapshot.
type SavedTable struct {
	Tag string `cql:"tag"`
	TableName

	// Bytes includes the table's indexes, and files that the store still shares.
	Bytes   int64     `cql:"bytes"`
	Created time.Time `cql:"created"`
	Expires time.Time `cql:"expires"`
}

// ownerName matches the table that a stored table is, or is hidden behind.
var ownerName = regexp.MustCompile(`^(\w+)\.(\w+)`)

func savedTables(snapshots ...engine.Snapshot) (rows []SavedTable) {
	for _, snapshot := range snapshots {
		sizes := map[TableName]int64{}
		for _, table := range snapshot.Tables {
			if match := ownerName.FindStringSubmatch(table.Name); match != nil {
				sizes[TableName{match[1], match[2]}] += table.Bytes
			}
		}
		row := SavedTable{Tag: snapshot.Tag, Created: snapshot.Created.Time(), Expires: inspect.TimeOf(snapshot.Expires)}
		for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b TableName) int { return strings.Compare(a.String(), b.String()) }) {
			row.TableName, row.Bytes = name, sizes[name]
			rows = append(rows, row)
		}
	}
	return rows
}

// SnapshotArgs are the arguments of [Snapshot].
type SnapshotArgs struct {
	Selection

	// Tag is by default the store's time in milliseconds.
	Tag string `cql:"tag"`

	// TTL, if set, is a duration such as 3d after which the snapshot is removed.
	TTL string `cql:"lifetime"`
}

// TakenTable is a table of a snapshot that has just been taken.
type TakenTable struct {
	SavedTable

	// OutlastsPurge says that the table has purge_within, which the snapshot escapes.
	OutlastsPurge bool `cql:"outlasts_purge_within"`
}

// Snapshot is CALL snapshot, which keeps tables as they are at one moment.
var Snapshot = newAction("snapshot", func(ctx context.Context, env Env, args SnapshotArgs) ([]TakenTable, error) {
	ttl, err := parseSnapshotTTL(args.TTL)
	if err != nil {
		return nil, err
	}
	tables, err := forSelected(env, args.Selection, func(t target) (*schema.Table, error) { return t.schema, nil })
	if err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		return nil, cqlerr.Invalid.Errorf("There are no tables to take a snapshot of")
	}
	taken, err := env.Registry.Snapshot(ctx, cmp.Or(args.Tag, fmt.Sprint(int64(env.Store.Now()))), ttl, tables)
	if err != nil {
		return nil, err
	}
	return collect(savedTables(taken), func(row SavedTable) (TakenTable, error) {
		table, err := env.Catalog.Table(row.Keyspace, row.Table)
		return TakenTable{row, err == nil && table.Options.PurgeWithin != 0}, err
	})
})

func parseSnapshotTTL(text string) (ttl time.Duration, err error) {
	if text == "" {
		return 0, nil
	}
	span, err := types.ParseSpan(text)
	if err == nil {
		ttl, err = span.Period()
	}
	if err == nil && ttl < time.Minute {
		err = errors.New("ttl for snapshot must be at least 60 seconds")
	}
	if err != nil {
		return 0, cqlerr.Invalid.Errorf("Invalid lifetime %s: %v", text, err)
	}
	return ttl, nil
}

// ListSnapshots is CALL listsnapshots. Its rows are in order of age.
var ListSnapshots = newAction("listsnapshots", func(_ context.Context, env Env, _ struct{}) ([]SavedTable, error) {
	snapshots, err := env.Store.Snapshots()
	if err != nil {
		return nil, fmt.Errorf("%w; nodetool clearsnapshot -t removes a damaged snapshot", err)
	}
	return savedTables(snapshots...), nil
})

// ClearArgs are the arguments of [ClearSnapshot]. They have either Tag or All.
type ClearArgs struct {
	Tag string `cql:"tag"`
	All bool   `cql:"all_tags"`

	// Keyspaces, if any, leaves alone the snapshots that have none of them.
	Keyspaces []string `cql:"keyspace_names"`
}

// Cleared names a snapshot that was removed.
type Cleared struct {
	Tag string `cql:"tag"`
}

// ClearSnapshot is CALL clearsnapshot, which removes snapshots whole.
var ClearSnapshot = newAction("clearsnapshot", func(_ context.Context, env Env, args ClearArgs) ([]Cleared, error) {
	tags, err := args.choose(env.Store)
	if err != nil {
		return nil, err
	}
	return collect(tags, func(tag string) (Cleared, error) { return Cleared{tag}, env.Store.ClearSnapshot(tag) })
})

func (a ClearArgs) choose(store *engine.Store) (tags []string, err error) {
	if a.All == (a.Tag != "") {
		return nil, cqlerr.Invalid.Errorf("Specify snapshot name or --all, and only one of them")
	}
	if !a.All && len(a.Keyspaces) == 0 {
		return []string{a.Tag}, nil // even one that cannot be read
	}
	snapshots, err := store.Snapshots()
	if !a.All {
		snapshots = make([]engine.Snapshot, 1)
		snapshots[0], err = findSnapshot(store, a.Tag)
	}
	if err != nil {
		return nil, err
	}
	for _, snapshot := range snapshots {
		tables := savedTables(snapshot)
		if !slices.ContainsFunc(tables, a.covers) {
			continue
		}
		if others := slices.DeleteFunc(tables, a.covers); len(others) > 0 {
			return nil, cqlerr.Invalid.Errorf("Snapshot %s also has keyspace %s, and can only be cleared whole", snapshot.Tag, others[0].Keyspace)
		}
		tags = append(tags, snapshot.Tag)
	}
	return tags, nil
}

func (a ClearArgs) covers(table SavedTable) bool {
	return len(a.Keyspaces) == 0 || slices.Contains(a.Keyspaces, table.Keyspace)
}

func findSnapshot(store *engine.Store, tag string) (engine.Snapshot, error) {
	snapshots, err := store.Snapshots()
	var tags []string
	for _, snapshot := range snapshots {
		if snapshot.Tag == tag {
			return snapshot, nil
		}
		tags = append(tags, snapshot.Tag)
	}
	return engine.Snapshot{}, errors.Join(fmt.Errorf("%w: %s%s", engine.ErrNoSnapshot, tag, cqlerr.Suggest(tag, tags)), err)
}
