package expirylog

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// round is the logging of all that one table has due by an instant. It lasts for
// as many batches as that takes.
type round struct {
	through cell.Instant
	stamp   int64 // every write up to this one has been applied
	policy  *cell.Policy
	rules   *ruled.Set

	// stretches lists the parts of queues that are left to read.
	stretches []stretch
	found     bool // some item
}

// stretch is the items in [from, to).
type stretch struct{ from, to cell.Key }

func stretchOf(q queue, after, through int64) stretch {
	return stretch{q.at(nil, after).AppendEnd(), q.at(nil, through).AppendEnd()}
}

// nextRound starts where the last ended, so it wades through no logged items.
func (t *logged) nextRound() *round {
	r := new(round)
	r.rules, r.policy = t.base.Rules()
	r.through, r.stamp = t.store.Now(), t.store.LastStamp()
	t.store.AwaitWrites()
	if t.base.Policy().Version() != r.policy.Version() {
		return t.nextRound() // the policy may not be that of r.through
	}
	last := t.last
	if last.stamp < r.stamp {
		r.stretches = append(r.stretches, stretchOf(overdueQueue, last.stamp, r.stamp))
	}
	if last.through < r.through {
		r.stretches = append(r.stretches, stretchOf(ttlQueue, int64(last.through), int64(r.through)))
	}
	// A row can be due under any version of the rules since the last round.
	versions, unchanged := r.policy.RulesFrom(last.policy.Version()), last.policy.Version() == r.policy.Version()
	for i := range versions {
		end := r.through
		if i+1 < len(versions) {
			end = versions[i+1].From
		}
		for _, period := range versions[i].Periods {
			q := queue(period.Rule)
			s := stretchOf(q, int64(last.through.Add(-period.After)), int64(end.Add(-period.After)))
			if !unchanged {
				s.from = q.start(nil)
			}
			r.stretches = append(r.stretches, s)
		}
	}
	return r
}

// A batch ends with the group that brings it to so many items, or to this part
// of the largest write.
const (
	batchItems = 8192
	batchShare = 8
)

// logBatch does part of a round, and reports whether that finished it. The
// caller holds Logger.mu.
func (t *logged) logBatch(ctx context.Context) (finished bool, err error) {
	if t.round == nil {
		t.round = t.nextRound()
	}
	r := t.round
	for len(r.stretches) > 0 {
		b := batch{logged: t, round: r, sequence: t.sequence.Load()}
		rest, err := b.run(ctx, r.stretches[0])
		if err != nil {
			return false, err
		}
		if rest != nil {
			r.stretches[0].from = rest
			return false, nil
		}
		r.stretches = r.stretches[1:]
	}
	if err := t.tidy(ctx, r); err != nil {
		return false, err
	}
	t.last, t.round = r, nil
	if t.store.Now() < r.through.Add(pollInterval) {
		t.behindSince.Store(0)
	} else {
		t.behindSince.Store(int64(r.through)) // more has come due than waits for any round
	}
	return true, nil
}

// droppedRules returns the rules that are gone, once after each change to the rules.
func (t *logged) droppedRules(r *round) (dropped []cell.RuleID) {
	rules := &t.definition.Load().Expiry
	if version := r.policy.Version(); version == t.last.policy.Version() || version != rules.Version() {
		return nil
	}
	for _, rule := range rules.Rules {
		if rule.Dropped {
			dropped = append(dropped, rule.ID)
		}
	}
	return dropped
}

// tidy removes what a finished round has left with no use: notes, and the queues
// of dropped rules.
func (t *logged) tidy(ctx context.Context, r *round) error {
	dropped := t.droppedRules(r)
	if !r.found && dropped == nil {
		return nil
	}
	return t.commit(ctx, func(w *writer) error {
		for _, rule := range dropped {
			deletion := cell.Deletion{Scope: cell.RangeScope, Timestamp: w.Timestamp, Date: w.Now}
			w.Delete(t.schedule, cell.Span{Start: queue(rule).start(nil), End: queue(rule).end(), Deletion: deletion})
		}
		return t.forgetNotes(ctx, w, r.through)
	})
}
