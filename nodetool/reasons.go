package nodetool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/cql/types"
)

// reason is why a group of tombstones is still stored.
type reason struct {
	Name       string    `json:"reason"`
	Tombstones int64     `json:"tombstones"`
	Sources    []string  `json:"sources"`
	Until      time.Time `json:"until,omitzero"`
	Detail     string    `json:"detail"`
	Remedies   []remedy  `json:"remedies"`
}

// remedy is a command or a statement, and what it would do.
type remedy struct {
	Command string `json:"command"`
	Effect  string `json:"effect"`
}

func (r *reason) add(source string, tombstones int64) {
	if r.Tombstones += tombstones; tombstones > 0 && !slices.Contains(r.Sources, source) {
		r.Sources = append(r.Sources, source)
	}
}

// reasonsFor puts each of a table's tombstones in one group.
func reasonsFor(t admin.TombstoneReport) []reason {
	grace, unflushed, blocked, purgeable := reason{Name: "grace"}, reason{Name: "memtable"}, []reason{}, reason{}
	for _, h := range t.Graveyard.Sources {
		if grace.add(h.Source, h.WithinGrace); h.GraceEnds.After(grace.Until) {
			grace.Until = h.GraceEnds
		}
		if h.Source == inspect.Memtable {
			unflushed.add(h.Source, h.Blocked+h.Purgeable)
			continue
		}
		purgeable.add(h.Source, h.Purgeable)
		blocked = append(blocked, reason{
			Name: "blocked", Tombstones: h.Blocked, Sources: []string{h.Source}, Remedies: []remedy{compactNow(t)},
			Detail: fmt.Sprintf("blocked: those in %s are past their grace, but hide older data in %s", h.Source, someOf(h.Blockers)),
		})
	}
	explainGrace(&grace, t)
	unflushed.Detail, unflushed.Remedies = "past their grace, but still in the memtable and the commit log", []remedy{compactNow(t)}
	explainPurgeable(&purgeable, t)

	all := slices.Concat([]reason{grace, unflushed}, blocked, []reason{purgeable})
	if restart, held := heldBack(t); held {
		for i := range all[1:] {
			all[i+1].Remedies = append(all[i+1].Remedies, restart)
		}
	}
	return slices.DeleteFunc(all, func(r reason) bool { return r.Tombstones == 0 })
}

func explainGrace(r *reason, t admin.TombstoneReport) {
	r.Detail = fmt.Sprintf("within grace until %s at the latest, by gc_grace_seconds = %d; in %s",
		formatWhen(r.Until, t.Graveyard.Now), t.GraceSeconds, someOf(r.Sources))
	r.Remedies = []remedy{
		{"nodetool compact --ignore-grace " + t.String(), "Purges without waiting for grace. A write that arrives late with an older timestamp would then show."},
		{fmt.Sprintf("ALTER TABLE %s.%s WITH gc_grace_seconds = 0;", types.QuoteName(t.Keyspace), types.QuoteName(t.Table)),
			"Ends the wait for good. It is safe if no write arrives late or sets an old USING TIMESTAMP."},
	}
}

// explainPurgeable says why no compaction has yet taken what it could.
func explainPurgeable(r *reason, t admin.TombstoneReport) {
	var why string
	switch {
	case t.Held:
		r.Name, r.Detail = "first_pass", "droppable once a new expiry rule or expiry log has been through the table; in "+someOf(r.Sources)
		return
	case !t.Running():
		r.Name, why = "compaction_off", "automatic compaction is off"
	case !t.WindowOpens.IsZero():
		r.Name, r.Until = "compaction_window", t.WindowOpens
		why = fmt.Sprintf("the compaction window, %s UTC, is closed until %s", t.Window, formatWhen(t.WindowOpens, t.Graveyard.Now))
	case t.Pending:
		r.Name, why = "compaction_due", "the table's next compaction has yet to finish"
	default:
		r.Name, why = "strategy", t.Strategy+" does not yet find a rewrite worth its cost"
	}
	r.Detail = fmt.Sprintf("droppable, but %s; in %s", why, someOf(r.Sources))
	r.Remedies = []remedy{{"nodetool garbagecollect " + t.String(), "Purges what is droppable, one file at a time."}}
}

func compactNow(t admin.TombstoneReport) remedy {
	return remedy{"nodetool compact " + t.String(), "Flushes and merges the table, which purges all that is past its grace."}
}

// heldBack returns what would let the store clean up by itself, if it cannot.
func heldBack(t admin.TombstoneReport) (r remedy, held bool) {
	const effect = "Lets the store clean up by itself."
	switch {
	case t.Paused:
		return remedy{"nodetool enableautocompaction " + t.String(), effect}, true
	case t.Disabled:
		return remedy{fmt.Sprintf("ALTER TABLE %s.%s WITH compaction = {'class': %s};",
			types.QuoteName(t.Keyspace), types.QuoteName(t.Table), types.QuoteString(t.Strategy)),
			effect + " Repeat the other options, without 'enabled'."}, true
	}
	return remedy{"nodetool setcompactionwindow off", effect}, !t.WindowOpens.IsZero()
}

// plainKey matches the keys that mean the same in any shell without quotes.
var plainKey = regexp.MustCompile(`^\w[\w.:@+-]*$`)

// remediesFor lists each remedy once. Those for grace, which carry a risk, come
// after the others.
func remediesFor(t admin.TombstoneReport, reasons []reason) (remedies []remedy) {
	if len(reasons) > 0 && reasons[0].Name == "grace" {
		reasons = slices.Concat(reasons[1:], reasons[:1])
	}
	for _, r := range reasons {
		for _, remedy := range r.Remedies {
			if !slices.Contains(remedies, remedy) {
				remedies = append(remedies, remedy)
			}
		}
	}
	if g := &t.Graveyard; len(g.Worst) > 0 {
		key := either(plainKey.MatchString(g.Worst[0].Key), g.Worst[0].Key, "KEY")
		remedies = append(remedies, remedy{"nodetool explain " + t.String() + " " + key, "Shows what the worst partition holds."})
	}
	return remedies
}

func someOf(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
