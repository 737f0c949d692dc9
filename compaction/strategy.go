package compaction

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/sstable"
)

// Strategy chooses the next compaction of one table. The engine asks after
// every flush and compaction, and as time passes, but never twice at once.
type Strategy interface {
	// Pick returns the most useful task, or nil if there is nothing to do.
	// Running its tasks must lead, in the end, to nil.
	Pick(table *Table) *Task
}

// Table is what a [Strategy] sees. It must change none of it.
type Table struct {
	Files  []*File // oldest first
	Policy *cell.Policy
	Now    cell.Instant
}

// File describes an SSTable.
type File struct {
	Number uint64
	Placement
	Size int64
	*sstable.Stats
}

// Placement is what the manifest remembers of how a file was made.
type Placement struct {
	// Run is shared by the files that one sorted output was cut into.
	Run uint64 `json:"run"`

	// Level is the strategy's to use. A flush gives 0.
	Level int `json:"level,omitempty"`
}

// Task is a compaction to run.
type Task struct {
	Files []*File

	// Level is given to the output.
	Level int

	// Reason says, in a few words, why the task is worth running.
	Reason string
}

// DefaultClass is the strategy of a table that names none.
const DefaultClass = "SizeTieredCompactionStrategy"

const cassandraPackage = "org.apache.cassandra.db.compaction."

var registry = struct {
	sync.RWMutex
	classes map[string]func(*Options) Strategy
}{classes: map[string]func(*Options) Strategy{
	"SizeTieredCompactionStrategy": newSizeTiered,
	"LeveledCompactionStrategy":    newSizeTiered,
	"TimeWindowCompactionStrategy": newSizeTiered,
	"UnifiedCompactionStrategy":    newSizeTiered,
}}

// Register lets tables name a strategy, as compaction = {'class': class}. Build
// reads the options that it knows; any other is refused. Register panics if
// the class is taken.
func Register(class string, build func(*Options) Strategy) {
	registry.Lock()
	defer registry.Unlock()
	if registry.classes[class] != nil {
		panic("compaction: class " + class + " is already registered")
	}
	registry.classes[class] = build
}

// Classes returns the names of the strategies, in order.
func Classes() []string {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Sorted(maps.Keys(registry.classes))
}

// New returns the strategy that a table's compaction options describe. No
// options at all give the default.
func New(values map[string]string) (Strategy, error) {
	class, named := values["class"]
	if len(values) == 0 {
		class = DefaultClass
	} else if !named {
		return nil, fmt.Errorf("Missing sub-option 'class' for the 'compaction' option")
	}
	short := strings.TrimPrefix(class, cassandraPackage)
	registry.RLock()
	build := registry.classes[short]
	registry.RUnlock()
	if build == nil {
		if !strings.Contains(class, ".") {
			class = cassandraPackage + class
		}
		return nil, fmt.Errorf("Unable to find compaction strategy class '%s'; the classes are %s", class, strings.Join(Classes(), ", "))
	}
	options := newOptions(values)
	strategy := build(options)
	if err := options.finish(short); err != nil {
		return nil, err
	}
	return strategy, nil
}

// Enabled reports whether valid options leave automatic compaction on.
func Enabled(values map[string]string) bool { return !strings.EqualFold(values["enabled"], "false") }

// Describe returns valid options as DESCRIBE shows them: with Cassandra's
// classes under their full names, and the thresholds filled in.
func Describe(values map[string]string) map[string]string {
	described := map[string]string{"class": DefaultClass, "min_threshold": "4", "max_threshold": "32"}
	maps.Copy(described, values)
	switch class := described["class"]; class {
	case "SizeTieredCompactionStrategy", "LeveledCompactionStrategy", "TimeWindowCompactionStrategy", "UnifiedCompactionStrategy":
		described["class"] = cassandraPackage + class
	}
	return described
}
