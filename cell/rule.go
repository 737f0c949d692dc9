package cell

import "time"

// An expiry rule ends a whole row some period after an instant that the row
// holds. Separate versions of a row could not say when that is: each has only
// some of the columns, and none tells whether the next came before the deadline
// or after it. So in a table that has had a rule, every write stores its row
// whole, as a new Generation that replaces the older ones, and notes in each
// entry what every rule sees in the row. Any entry can then be judged alone,
// without knowing the schema.

// RuleID names an expiry rule within its table. IDs start at 1 and are never
// reused.
type RuleID uint32

// Generation marks a version of a row as whole. The zero Generation is that of
// an ordinary write, which is merged cell by cell.
type Generation struct {
	// Number orders the generations under one key, and only the greatest
	// counts. It must exceed the Lifetime.Newest of what it replaces, so that
	// whatever goes by timestamps also sees that one hides the other.
	Number int64

	// Since is when the row came to be as it is, and Rules is the Policy.Version
	// then. No rule ends the row before Since, or by an earlier version.
	Since Instant
	Rules int

	Anchors []Anchor
}

// Copy overwrites g with other, in g's own memory.
func (g *Generation) Copy(other *Generation) {
	g.Number, g.Since, g.Rules, g.Anchors = other.Number, other.Since, other.Rules, append(g.Anchors[:0], other.Anchors...)
}

// Anchor is what one rule sees in a row.
type Anchor struct {
	Rule RuleID

	// At is the instant that the rule's period runs from, or Never.
	At Instant

	// Until is when the row stops meeting the rule's condition, as its cells
	// expire: Never if it always does, and zero if it does not now.
	Until Instant
}

// RuleVersion is the rules that are in force from one change to the next. A
// paused or dropped rule is not among them.
//
// A version stays for as long as a row that it ended is stored. That is what keeps
// a longer period, a pause or a drop from reviving the row.
type RuleVersion struct {
	From    Instant      `json:"from"`
	Periods []RulePeriod `json:"periods,omitempty"`
}

// RulePeriod is how long after its anchor a rule ends a row.
type RulePeriod struct {
	Rule  RuleID        `json:"rule"`
	After time.Duration `json:"after"`
}

// Version returns the number of the rules' latest version. The first is 1.
func (p *Policy) Version() int { return p.Forgotten + len(p.Rules) }

// RulesFrom returns a version of the rules and the later ones, less those forgotten.
func (p *Policy) RulesFrom(version int) []RuleVersion { return p.Rules[max(version-1-p.Forgotten, 0):] }

// Deadline returns when the rules end a row, and which rule does; or Never and
// 0. A deadline in the future holds unless the rules or the row change first.
func (p *Policy) Deadline(g *Generation) (deadline Instant, rule RuleID) {
	if len(g.Anchors) == 0 {
		return Never, 0
	}
	for i := max(g.Rules-1-p.Forgotten, 0); i < len(p.Rules); i++ {
		// A version holds through the instant at which the next begins, since a
		// read at that instant may have come before the change.
		deadline = Never
		if i+1 < len(p.Rules) {
			deadline = p.Rules[i+1].From + 1
		}
		for _, period := range p.Rules[i].Periods {
			for _, anchor := range g.Anchors {
				if anchor.Rule != period.Rule || anchor.At >= Never.Add(-period.After) {
					continue
				}
				if due := max(anchor.At.Add(period.After), p.Rules[i].From, g.Since); due < min(deadline, anchor.Until) {
					deadline, rule = due, period.Rule
				}
			}
		}
		if rule != 0 {
			return deadline, rule
		}
	}
	return Never, 0
}

// ApplyRules makes the cells of r expire at its deadline, if that is by now.
func (p *Policy) ApplyRules(r *Row, now Instant) {
	if len(r.Generation.Anchors) == 0 {
		return
	}
	deadline, _ := p.Deadline(&r.Generation)
	if deadline > now || deadline == Never {
		return
	}
	for i := range r.Cells {
		if c := &r.Cells[i]; c.LiveUntil() > deadline {
			if c.Expiry == Never {
				c.Date = deadline // as if deleted then
			}
			c.Expiry = deadline
		}
	}
}

// Lifetime is r.Lifetime under the rules as they are now.
func (p *Policy) Lifetime(r *Row) Lifetime {
	l := r.Lifetime()
	if len(r.Generation.Anchors) > 0 {
		deadline, _ := p.Deadline(&r.Generation)
		l.LiveUntil = min(l.LiveUntil, deadline)
	}
	return l
}

// Keep makes Hold no later than an instant.
func (p *Policy) Keep(from Instant) { p.Hold = p.Horizon(from) }

// Horizon returns the time by which flushes and compactions judge what is dead.
func (p *Policy) Horizon(now Instant) Instant {
	if p.Hold == 0 {
		return now
	}
	return min(now, p.Hold)
}

// Outdate corrects s, which was worked out under a number of rule versions, for
// those that p has gained since: a row that was to die after the first of them
// began may now live longer. It reports whether that changed s.
func (s *Summary) Outdate(p *Policy) bool {
	if !s.HasAnchors || s.Outdated || s.Rules >= p.Version() {
		return false
	}
	changed := p.RulesFrom(s.Rules + 1)[0].From
	if s.LiveUntil <= changed {
		return false
	}
	s.Outdated, s.TrustedThrough, s.LiveUntil = true, changed, Never
	return true
}

// OldestNeeded returns the oldest version of the rules that s's source depends on,
// given that no rule ends a row of it before an instant.
func (s *Summary) OldestNeeded(p *Policy, firstEnd Instant) int {
	if !s.HasAnchors {
		return p.Version()
	}
	version := p.Forgotten + 1
	for version < min(s.Rules, p.Version()) && p.RulesFrom(version + 1)[0].From < firstEnd {
		version++
	}
	return version
}

// Narrow returns the filter that is safe on the bounds within s's source.
func (s *Summary) Narrow(f Filter) Filter {
	if s.Outdated {
		f.Now = min(f.Now, s.TrustedThrough)
	}
	return f
}
