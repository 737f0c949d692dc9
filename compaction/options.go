package compaction

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Options reads a table's compaction options for a strategy. A method that
// finds a bad value returns the default, and [New] then reports it.
type Options struct {
	// MinThreshold and MaxThreshold bound how many runs one task merges.
	MinThreshold, MaxThreshold int

	unread map[string]string
	err    error
}

func newOptions(values map[string]string) *Options {
	o := &Options{unread: maps.Clone(values)}
	delete(o.unread, "class")
	o.Bool("enabled", true)

	// These concern repair and logging on a cluster.
	o.Bool("only_purge_repaired_tombstones", false)
	o.Bool("log_all", false)
	o.Choice("provide_overlapping_tombstones", "NONE", "ROW", "CELL")

	o.MinThreshold, o.MaxThreshold = o.threshold("min_threshold", 4), o.threshold("max_threshold", 32)
	switch {
	case o.MinThreshold <= 0 || o.MaxThreshold <= 0:
		o.Refuse("Disabling compaction by setting compaction thresholds to 0 has been removed, set the compaction option 'enabled' to false instead.")
	case o.MinThreshold < 2:
		o.Refuse("Min compaction threshold cannot be less than 2 (got %d)", o.MinThreshold)
	case o.MinThreshold > o.MaxThreshold:
		o.Refuse("Min compaction threshold (got %d) cannot be greater than max compaction threshold (got %d)", o.MinThreshold, o.MaxThreshold)
	}
	return o
}

func (o *Options) threshold(name string, fallback int) int {
	if text, given := o.unread[name]; given {
		if _, err := strconv.ParseInt(text, 10, 32); err != nil {
			o.Refuse("Invalid value %s for '%s' compaction sub-option - must be an integer", text, name)
		}
	}
	return o.Int(name, fallback)
}

// Refuse makes the options invalid, unless they are already.
func (o *Options) Refuse(format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf(format, args...)
	}
}

// Text returns an option as it was given, and whether it was.
func (o *Options) Text(name string) (text string, given bool) {
	text, given = o.unread[name]
	delete(o.unread, name)
	return text, given
}

// Int returns a whole-number option.
func (o *Options) Int(name string, fallback int) int {
	text, given := o.Text(name)
	value, err := strconv.ParseInt(text, 10, 64)
	if err == nil && max(value, -value) < 1<<53 {
		return int(value)
	}
	if given {
		o.Refuse("%s is not a parsable int (base10) for %s", text, name)
	}
	return fallback
}

// Float returns a numeric option.
func (o *Options) Float(name string, fallback float64) float64 {
	text, given := o.Text(name)
	value, err := strconv.ParseFloat(text, 64)
	if err == nil && !math.IsNaN(value) {
		return value
	}
	if given {
		o.Refuse("%s is not a parsable float for %s", text, name)
	}
	return fallback
}

// Bool returns an option that is 'true' or 'false', in any letter case.
func (o *Options) Bool(name string, fallback bool) bool {
	text, given := o.Text(name)
	if !given {
		return fallback
	}
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		o.Refuse("%s should either be 'true' or 'false', not %s", name, text)
	}
	return strings.EqualFold(text, "true")
}

// Choice returns an option that is one of a few words, in any letter case. The
// first is the default.
func (o *Options) Choice(name string, choices ...string) string {
	text, given := o.Text(name)
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) }); i >= 0 {
		return choices[i]
	}
	if given {
		o.Refuse("%s is not valid for %s; the choices are %s", text, name, strings.Join(choices, ", "))
	}
	return choices[0]
}

// finish returns the first refusal, or else refuses the options that nobody read.
func (o *Options) finish(class string) error {
	if len(o.unread) > 0 {
		o.Refuse("Properties specified [%s] are not understood by %s", strings.Join(slices.Sorted(maps.Keys(o.unread)), ", "), class)
	}
	return o.err
}
