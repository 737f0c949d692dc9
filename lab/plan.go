package lab

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

const maxRuns = 200

// plan returns the runs to make: every strategy under one variant of the
// options, then under the next.
func (e *Experiment) plan() (runs []*Run, err error) {
	classes, err := resolveClasses(e.Strategies)
	if err != nil {
		return nil, err
	}
	variants := []Run{{Options: map[string]string{}}}
	for i, sweep := range e.Vary {
		if err := sweep.check(e.Vary[:i]); err != nil {
			return nil, err
		}
		if len(classes)*len(variants)*len(sweep.Values) > maxRuns {
			return nil, fmt.Errorf("an experiment has at most %d runs", maxRuns)
		}
		variants = sweep.multiply(variants)
	}
	for _, variant := range variants {
		for _, class := range classes {
			run := variant
			run.Strategy, run.Name = class, shortName(class)+variant.variant
			runs = append(runs, &run)
		}
	}
	return runs, nil
}

func (s Sweep) check(earlier []Sweep) error {
	option, _, _ := strings.Cut(s.Option, ".")
	switch {
	case s.Option == "compaction" || s.Option == "compaction.class":
		return errors.New("the class is chosen as the strategy; vary its options as compaction.NAME")
	case option == "" || len(s.Values) == 0:
		return errors.New("a sweep needs an option and values, as in gc_grace_seconds=0,3600")
	case len(slices.Compact(slices.Sorted(slices.Values(s.Values)))) < len(s.Values),
		slices.ContainsFunc(earlier, func(other Sweep) bool { return other.Option == s.Option || other.Option == option }):
		return fmt.Errorf("%s, or one of its values, is given twice", s.Option)
	}
	return nil
}

func (s Sweep) multiply(variants []Run) (more []Run) {
	for _, variant := range variants {
		for _, value := range s.Values {
			run := Run{Options: maps.Clone(variant.Options), variant: variant.variant + " " + s.Option + "=" + value}
			run.Options[s.Option] = value
			more = append(more, run)
		}
	}
	return more
}

func shortName(class string) string {
	if short := strings.TrimSuffix(class, "CompactionStrategy"); short != "" {
		return short
	}
	return class
}

var acronyms = map[string]string{
	"stcs": compaction.SizeTiered, "lcs": compaction.Leveled, "twcs": compaction.TimeWindow, "ucs": compaction.Unified,
}

func resolveClasses(names []string) (classes []string, err error) {
	if len(names) == 0 {
		return compaction.Classes(), nil
	}
	fold := func(name string) string {
		return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(shortName(name)))
	}
	for _, name := range names {
		var short []string
		found := slices.DeleteFunc(compaction.Classes(), func(class string) bool {
			short = append(short, shortName(class))
			return fold(name) != "all" && fold(name) != fold(class) && acronyms[fold(name)] != class
		})
		if len(found) == 0 {
			return nil, fmt.Errorf("unknown strategy %s%s; the choices are %s and all", name, cqlerr.Suggest(name, short), strings.Join(short, ", "))
		}
		classes = append(classes, slices.DeleteFunc(found, func(class string) bool { return slices.Contains(classes, class) })...)
	}
	return classes, nil
}

// tableOptions returns the WITH clause that puts a table under r's strategy and
// options. The compaction options that it was created with count for their own class.
func (r *Run) tableOptions(created map[string]string, scale int) (string, error) {
	entries := map[string]map[string]string{"compaction": {"class": r.Strategy}}
	if compaction.Class(created) == r.Strategy {
		maps.Copy(entries["compaction"], created)
	}
	var clauses []string
	for name, value := range r.Options {
		option, entry, isEntry := strings.Cut(name, ".")
		if !isEntry {
			clauses = append(clauses, types.QuoteName(option)+" = "+types.QuoteString(value))
			continue
		}
		if entries[option] == nil {
			entries[option] = map[string]string{}
		}
		entries[option][entry] = value
	}
	if _, err := compaction.New(entries["compaction"]); err != nil {
		return "", err
	}
	entries["compaction"] = compaction.Shrink(entries["compaction"], scale)
	for option, values := range entries {
		clauses = append(clauses, types.QuoteName(option)+" = "+types.QuoteMap(values))
	}
	slices.Sort(clauses)
	return " WITH " + strings.Join(clauses, " AND "), nil
}
