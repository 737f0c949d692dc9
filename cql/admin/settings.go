package admin

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Switches are the two ways to turn a table's automatic compaction off.
type Switches struct {
	Paused   bool `cql:"disabled_by_nodetool"`
	Disabled bool `cql:"disabled_by_schema"` // compaction = {'enabled': 'false'}
}

// Running reports whether automatic compaction is on.
func (s Switches) Running() bool { return !s.Paused && !s.Disabled }

func (t target) switches(store *engine.Store) Switches {
	return Switches{Paused: slices.Contains(store.Settings().Paused, t.ID()), Disabled: !compaction.Enabled(t.schema.Options.Compaction)}
}

// TableSwitches is the state of one table's automatic compaction.
type TableSwitches struct {
	TableName
	Switches
}

// AutoCompaction is CALL statusautocompaction.
var AutoCompaction = newAction("statusautocompaction", listSwitches)

func listSwitches(_ context.Context, env Env, selection Selection) ([]TableSwitches, error) {
	return forSelected(env, selection, func(t target) (TableSwitches, error) {
		return TableSwitches{t.name, t.switches(env.Store)}, nil
	})
}

// SwitchArgs are the arguments of [SetAutoCompaction].
type SwitchArgs struct {
	Selection
	Disable bool `cql:"disable"`
}

// SetAutoCompaction is CALL setautocompaction, which returns the new states.
var SetAutoCompaction = newAction("setautocompaction", func(ctx context.Context, env Env, args SwitchArgs) ([]TableSwitches, error) {
	ids, err := forSelected(env, args.Selection, func(t target) (engine.TableID, error) { return t.ID(), nil })
	if err != nil {
		return nil, err
	}
	err = env.Store.Configure(func(settings *engine.Settings) {
		for _, id := range ids {
			settings.Pause(id, args.Disable)
		}
	})
	if err != nil {
		return nil, err
	}
	return listSwitches(ctx, env, args.Selection)
})

// ThroughputArgs are the arguments of [SetThroughput].
type ThroughputArgs struct {
	MiB float64 `cql:"mib_per_second"` // 0 is no limit
}

const (
	mebibyte      = 1 << 20
	maxThroughput = math.MaxInt32
)

// SetThroughput is CALL setcompactionthroughput.
var SetThroughput = newAction("setcompactionthroughput", func(_ context.Context, env Env, args ThroughputArgs) ([]struct{}, error) {
	if inRange := args.MiB >= 0 && args.MiB <= maxThroughput; !inRange { // NaN too
		return nil, cqlerr.Invalid.Errorf("The throughput must be between 0, for no limit, and %d MiB/s, but is %v", maxThroughput, args.MiB)
	}
	return nil, env.Store.Configure(func(settings *engine.Settings) { settings.Throughput = int64(math.Ceil(args.MiB * mebibyte)) })
})

// WindowArgs are the arguments of [SetWindow].
type WindowArgs struct {
	Window string `cql:"window"` // as 01:00-05:00, in UTC, or NoWindow
}

// NoWindow is the window that lets automatic work run at any time.
const NoWindow = "off"

// SetWindow is CALL setcompactionwindow.
var SetWindow = newAction("setcompactionwindow", func(_ context.Context, env Env, args WindowArgs) ([]struct{}, error) {
	window, err := parseWindow(args.Window)
	if err != nil {
		return nil, err
	}
	return nil, env.Store.Configure(func(settings *engine.Settings) { settings.Window = window })
})

const timeOfDay = "15:04"

func parseWindow(text string) (engine.Window, error) {
	if strings.EqualFold(text, NoWindow) {
		return engine.Window{}, nil
	}
	from, to, _ := strings.Cut(text, "-")
	start, startErr := time.Parse(timeOfDay, from)
	end, endErr := time.Parse(timeOfDay, to)
	if startErr != nil || endErr != nil || start.Equal(end) {
		return engine.Window{}, cqlerr.Invalid.Errorf(
			"Invalid compaction window %.40q: give two different times of day in UTC, as 01:00-05:00 or 22:00-00:00, or %s", text, NoWindow)
	}
	midnight := start.Truncate(24 * time.Hour)
	return engine.Window{Start: start.Sub(midnight), End: end.Sub(midnight)}, nil
}

func formatWindow(w engine.Window) string {
	if w.Start == w.End {
		return NoWindow
	}
	return time.Time{}.Add(w.Start).Format(timeOfDay) + "-" + time.Time{}.Add(w.End).Format(timeOfDay)
}
