package ruled

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// Judge tells when rules end a row, pending rules included.
//
// A row that lacks a rule's anchor has not been written since the rule was
// created, and Policy.Hold keeps what was live in it then. So the anchor is the
// same whenever it is worked out.
type Judge struct {
	set    *Set
	policy *cell.Policy
	now    cell.Instant
	stored cursor

	// missing has the anchors of the pending rules in the row at key.
	key     cell.Key
	missing []cell.Anchor

	sights     []sight
	generation cell.Generation
}

// Open points j at a snapshot, of which it needs a reader of its own.
func (j *Judge) Open(stored *reader.Reader, set *Set, policy *cell.Policy, now cell.Instant) {
	j.set, j.policy, j.now, j.key = set, policy, now, j.key[:0]
	j.stored.open(stored, nil)
}

// Deadline is [cell.Policy.Deadline] for the live cells under a key.
func (j *Judge) Deadline(key cell.Key, live *cell.Row) (deadline cell.Instant, rule cell.RuleID, err error) {
	generation := &live.Generation
	if j.set.Lacks(key, live) {
		if err := j.examine(key, live); err != nil {
			return 0, 0, err
		}
		generation = &j.generation
		generation.Copy(&live.Generation)
		j.complete(generation)
	}
	deadline, rule = j.policy.Deadline(generation)
	return deadline, rule, nil
}

// Ended reports whether the live-looking cells under a key are past their deadline.
func (j *Judge) Ended(key cell.Key, live *cell.Row) (bool, error) {
	deadline, _, err := j.Deadline(key, live)
	return deadline <= j.now, err
}

// examine is survey, without the read if the entry at hand tells all.
func (j *Judge) examine(key cell.Key, live *cell.Row) error {
	row := live.RowKey(key)
	if row.Equal(j.key) {
		return nil
	}
	for i := range j.set.Pending {
		if rule := &j.set.Pending[i]; j.now < rule.Created || !rule.within(live) {
			return j.survey(row)
		}
	}
	j.begin(row)
	err := show(j.sights, key, live)
	j.finish()
	return err
}

// survey finds the anchors that a row may lack.
func (j *Judge) survey(row cell.Key) error {
	j.begin(row)
	for j.stored.enter(row); j.stored.inRow() && len(j.missing) < len(j.sights); j.stored.step() {
		// A large row is mended in pieces, and those that are done may look dead.
		entry := j.stored.Row()
		for i := range j.set.Pending {
			if anchor, found := findAnchor(entry.Generation.Anchors, j.set.Pending[i].ID); found {
				j.note(anchor)
			}
		}
		deadline, _ := j.policy.Deadline(&entry.Generation)
		if err := show(sightsBefore(j.sights, deadline), j.stored.Key(), entry); err != nil {
			return err
		}
	}
	j.finish()
	return j.stored.Err()
}

func (j *Judge) begin(row cell.Key) {
	j.key, j.missing, j.sights = append(j.key[:0], row...), j.missing[:0], look(j.sights, j.set.Pending, 0)
}

func (j *Judge) finish() {
	for i := range j.sights {
		j.note(j.sights[i].anchor())
	}
	slices.SortFunc(j.missing, func(a, b cell.Anchor) int { return int(a.Rule) - int(b.Rule) })
}

// note keeps the first anchor that it gets for each rule.
func (j *Judge) note(anchor cell.Anchor) {
	if _, found := findAnchor(j.missing, anchor.Rule); !found {
		j.missing = append(j.missing, anchor)
	}
}

// complete gives a generation of the row last examined the anchors that it lacks.
func (j *Judge) complete(g *cell.Generation) {
	for _, anchor := range j.missing {
		if _, found := findAnchor(g.Anchors, anchor.Rule); !found && g.Rules < int(anchor.Rule) {
			g.Anchors = append(g.Anchors, anchor)
		}
	}
}

// needsAnchor reports whether an entry lacks the anchor of a rule that came before
// any other ended it. Which of them was first then matters, to the expiry log.
func (j *Judge) needsAnchor(key cell.Key, entry *cell.Row) bool {
	since, lacks := j.set.LackedSince(key, entry)
	if !lacks {
		return false
	}
	deadline, _ := j.policy.Deadline(&entry.Generation)
	return deadline > since
}
