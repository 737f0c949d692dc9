package admin

import (
	"context"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Task is work in progress on a table's files.
type Task struct {
	ID int64 `cql:"id"`
	TableName
	Kind    string    `cql:"kind"`
	Reason  string    `cql:"reason"`
	Started time.Time `cql:"started"`

	// Done and Total are bytes of input, before compression.
	Done  int64 `cql:"completed"`
	Total int64 `cql:"total"`
}

// The kinds of [Task]. A survey only reads, for a report.
const (
	CompactionTask = "Compaction"
	SurveyTask     = "Survey"
)

// Tasks is the table system_mayfly.tasks.
var Tasks = &View[Task]{
	name: "tasks", comment: "the compactions and surveys in progress",
	list: func(_ context.Context, store *engine.Store, _ schema.Scan) ([]Task, error) {
		return append(tasksOf(store, CompactionTask, store.Activities()), tasksOf(store, SurveyTask, store.Surveys())...), nil
	},
}

func tasksOf(store *engine.Store, kind string, activities []engine.Activity) (tasks []Task) {
	for _, a := range activities {
		tasks = append(tasks, Task{int64(a.ID), nameOf(store, a.Table), kind, a.Reason, a.Started.Time(), min(a.Done, a.Total), a.Total})
	}
	return tasks
}

// nameOf goes by the engine's names, as it also stores tables that CQL cannot name.
func nameOf(store *engine.Store, id engine.TableID) TableName {
	table := store.Table(id)
	if table == nil {
		return TableName{Table: "(dropped)"}
	}
	keyspace, name, _ := strings.Cut(strings.ReplaceAll(table.Name(), `"`, ""), ".")
	return TableName{keyspace, name}
}

// Stop is CALL stop, which stops the compactions in progress and lists them.
// Those that keep a purge_within deadline go on.
var Stop = newAction("stop", func(_ context.Context, env Env, _ struct{}) ([]Task, error) {
	defer env.Store.StopCompactions()
	return tasksOf(env.Store, CompactionTask, env.Store.Activities()), nil
})

// Backlog is CALL pendingcompactions, which lists the tables whose strategies
// have a compaction to run, whether or not it may run now.
var Backlog = newAction("pendingcompactions", func(ctx context.Context, env Env, selection Selection) ([]TableSwitches, error) {
	var pending []TableSwitches
	_, err := forSelected(env, selection, func(t target) (bool, error) {
		due, err := t.Pending(ctx)
		if due {
			pending = append(pending, TableSwitches{t.name, t.switches(env.Store)})
		}
		return due, err
	})
	return pending, err
})

// Compaction is a finished compaction, under Cassandra's names.
type Compaction struct {
	ID       int64     `cql:"id"` // counts all the store's compactions
	Keyspace string    `cql:"keyspace_name"`
	Table    string    `cql:"columnfamily_name"`
	At       time.Time `cql:"compacted_at"`
	BytesIn  int64     `cql:"bytes_in"`
	BytesOut int64     `cql:"bytes_out"`
	FilesIn  int64     `cql:"sstables_in"`
	FilesOut int64     `cql:"sstables_out"`
	Expired  int64     `cql:"expired"`
	Shadowed int64     `cql:"shadowed"`
	Purged   int64     `cql:"purged"`
	Reason   string    `cql:"reason"`
}

// History is the table system_mayfly.compaction_history.
var History = &View[Compaction]{
	name: "compaction_history", comment: "the latest compactions",
	list: func(_ context.Context, store *engine.Store, _ schema.Scan) ([]Compaction, error) {
		return collect(store.History(), func(c engine.Compaction) (Compaction, error) {
			name := nameOf(store, c.Table)
			return Compaction{
				ID: int64(c.Sequence), Keyspace: name.Keyspace, Table: name.Table, At: c.At.Time(),
				BytesIn: c.BytesIn, BytesOut: c.BytesOut, FilesIn: int64(c.FilesIn), FilesOut: int64(c.FilesOut),
				Expired: c.Expired, Shadowed: c.Shadowed, Purged: c.Purged, Reason: c.Reason,
			}, nil
		})
	},
}
