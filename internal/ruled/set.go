// Package ruled keeps the rows of a table that has had an expiry rule in the
// form that lets storage judge each entry alone: see [cell.Generation].
//
// A [Set] says how to read a table's rules off a row, and is all that this
// package knows of the schema. A [Rewriter] turns the mutations of a write into
// generations. A new rule finds rows that have no anchor for it: a [Judge] works
// that out when asked, until [Rewriter.Mend] has stored it.
//
// The entries of a row that hold values all have the same anchors, so they end
// together. Those of an earlier row under the same key keep theirs, and stay dead.
//
// A Set is immutable. The other types belong to one goroutine at a time.
package ruled

import (
	"cmp"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
)

// Set is the rules of a table, paused ones included.
type Set struct {
	// Rules are those that a write gives anchors, in order of ID.
	Rules []Rule

	// Pending are those that some rows have no anchor for yet, in order of ID.
	// A rule that was dropped stays here until the rows that it ended are marked.
	Pending []Rule
}

// Rule reads one rule's anchor off the cells of a row.
type Rule struct {
	// ID is the Policy.Version that created the rule, and Created is when, if the
	// rule is pending.
	ID      cell.RuleID
	Created cell.Instant

	// Instant gives the earliest instant in a value, or Never.
	Instant    Probe[cell.Instant]
	Conditions []Probe[bool]
}

// Probe looks at one column.
type Probe[T any] struct {
	// Column is ignored if InKey is set.
	Column cell.ColumnID
	InKey  bool

	// Read gets a live cell of the column, or any live cell if InKey, and its entry.
	Read func(key cell.Key, entry *cell.Row, c *cell.Cell) (T, error)
}

// sees reports whether p reads c. The key is read at a row's first live cell.
func (p *Probe[T]) sees(c *cell.Cell, first bool) bool {
	if p.InKey {
		return first
	}
	return c.Column == p.Column
}

func (p *Probe[T]) within(entry *cell.Row) bool {
	return p.InKey || !entry.IsElement() && entry.Find(p.Column) != nil
}

// within reports whether all that r reads of a row is in one live entry.
func (r *Rule) within(entry *cell.Row) bool {
	for i := range r.Conditions {
		if !r.Conditions[i].within(entry) {
			return false
		}
	}
	return r.Instant.within(entry)
}

// sight is what one rule has seen of a row so far.
type sight struct {
	rule *Rule
	asOf cell.Instant

	live  bool
	at    cell.Instant
	until []cell.Instant // for each condition, when the last cell that meets it expires
}

// look readies a sight for each rule, as of now or, if that is zero, of the
// rule's creation.
func look(sights []sight, rules []Rule, now cell.Instant) []sight {
	sights = slices.Grow(sights[:0], len(rules))[:len(rules)]
	for i := range rules {
		s := &sights[i]
		s.rule, s.asOf, s.live, s.at = &rules[i], cmp.Or(now, rules[i].Created), false, cell.Never
		s.until = append(s.until[:0], make([]cell.Instant, len(rules[i].Conditions))...)
	}
	return sights
}

// sightsBefore returns those of some sights, oldest first, that are as of an instant
// before a deadline.
func sightsBefore(sights []sight, deadline cell.Instant) []sight {
	for len(sights) > 0 && sights[len(sights)-1].asOf >= deadline {
		sights = sights[:len(sights)-1]
	}
	return sights
}

// show adds an entry to what the sights have seen.
func show(sights []sight, key cell.Key, entry *cell.Row) error {
	for i := range sights {
		for j := range entry.Cells {
			if c := &entry.Cells[j]; c.Live(sights[i].asOf) {
				if err := sights[i].see(key, entry, c); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *sight) see(key cell.Key, entry *cell.Row, c *cell.Cell) error {
	first := !s.live
	s.live = true
	if p := &s.rule.Instant; p.sees(c, first) {
		at, err := p.Read(key, entry, c)
		if err != nil {
			return err
		}
		s.at = min(s.at, at)
	}
	for i := range s.rule.Conditions {
		p := &s.rule.Conditions[i]
		if !p.sees(c, first) {
			continue
		}
		switch met, err := p.Read(key, entry, c); {
		case err != nil:
			return err
		case met && p.InKey:
			s.until[i] = cell.Never
		case met:
			s.until[i] = max(s.until[i], c.Expiry)
		}
	}
	return nil
}

func (s *sight) anchor() cell.Anchor {
	anchor := cell.Anchor{Rule: s.rule.ID, At: s.at, Until: cell.Never}
	for _, until := range s.until {
		anchor.Until = min(anchor.Until, until)
	}
	return anchor
}

func findAnchor(anchors []cell.Anchor, rule cell.RuleID) (anchor cell.Anchor, found bool) {
	for _, anchor := range anchors {
		if anchor.Rule == rule {
			return anchor, true
		}
	}
	return anchor, false
}

// HasPending reports whether any rule is pending. A nil Set has none.
func (s *Set) HasPending() bool { return s != nil && len(s.Pending) > 0 }

// Lacks reports whether an entry has yet to get an anchor for a pending rule.
func (s *Set) Lacks(key cell.Key, entry *cell.Row) bool {
	_, lacks := s.LackedSince(key, entry)
	return lacks
}

// LackedSince is [Set.Lacks], and also returns when the first such rule was created.
func (s *Set) LackedSince(key cell.Key, entry *cell.Row) (since cell.Instant, lacks bool) {
	for i := range s.Pending {
		// What was written after a rule was dropped never needs its anchor.
		rule := &s.Pending[i]
		if _, found := findAnchor(entry.Generation.Anchors, rule.ID); !found && entry.Generation.Rules < int(rule.ID) {
			return rule.Created, !key.IsStatic() && hasValues(entry)
		}
	}
	return 0, false
}

// isValue reports whether c was written as a value, whether or not it still is one.
func isValue(c *cell.Cell) bool { return c.Kind == cell.Written || c.Kind == cell.Expired }

func hasValues(entry *cell.Row) bool {
	for i := range entry.Cells {
		if isValue(&entry.Cells[i]) {
			return true
		}
	}
	return false
}
