package compaction

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// The built-in strategies.
const (
	Expiry     = "ExpiryCompactionStrategy" // for a table that names none
	SizeTiered = "SizeTieredCompactionStrategy"
	Leveled    = "LeveledCompactionStrategy"
	TimeWindow = "TimeWindowCompactionStrategy"
	Unified    = "UnifiedCompactionStrategy"
)

const cassandraPackage = "org.apache.cassandra.db.compaction."

var registry = struct {
	sync.RWMutex
	classes map[string]func(*Options) Strategy
}{classes: map[string]func(*Options) Strategy{
	Expiry: newExpiry, SizeTiered: newSizeTiered, Leveled: newLeveled, TimeWindow: newTimeWindow, Unified: newUnified,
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

// Class returns the short name of the strategy in a table's compaction options.
func Class(values map[string]string) string {
	if len(values) == 0 {
		return Expiry
	}
	return strings.TrimPrefix(values["class"], cassandraPackage)
}

// New returns the strategy that a table's compaction options describe.
func New(values map[string]string) (Strategy, error) {
	if _, named := values["class"]; !named && len(values) > 0 {
		return nil, errors.New("Missing sub-option 'class' for the 'compaction' option")
	}
	class := Class(values)
	registry.RLock()
	build := registry.classes[class]
	registry.RUnlock()
	if build == nil {
		if !strings.Contains(class, ".") {
			class = cassandraPackage + class
		}
		return nil, fmt.Errorf("Unable to find compaction strategy class '%s'; the classes are %s", class, strings.Join(Classes(), ", "))
	}
	options := newOptions(values)
	strategy := build(options)
	if err := options.finish(class); err != nil {
		return nil, err
	}
	return strategy, nil
}

// Enabled reports whether valid options leave automatic compaction on.
func Enabled(values map[string]string) bool { return !strings.EqualFold(values["enabled"], "false") }

// Describe returns valid options as DESCRIBE shows them: as in Cassandra, its
// classes have their full names, and all but one their thresholds.
func Describe(values map[string]string) map[string]string {
	class, described := Class(values), map[string]string{}
	if class == SizeTiered || class == Leveled || class == TimeWindow {
		described["min_threshold"], described["max_threshold"] = "4", "32"
	}
	if len(described) > 0 || class == Unified {
		class = cassandraPackage + class
	}
	maps.Copy(described, values)
	described["class"] = class
	return described
}
