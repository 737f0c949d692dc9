package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// Version is one stored write or deletion, and what has become of it.
type Version struct {
	Row    string `json:"row"`
	Column string `json:"column,omitempty"`

	// Value is a CQL literal, cut short if it is long. An expired cell has one
	// until a flush or a compaction drops it.
	Value string `json:"value,omitempty"`

	Write
	State State `json:"state"`

	// HiddenBy is what hides a Shadowed version.
	HiddenBy *Write `json:"hidden_by,omitempty"`

	Expires   time.Time `json:"expires_at,omitzero"`
	ByRule    string    `json:"expires_by_rule,omitempty"` // its name, unless a TTL comes first
	GraceEnds time.Time `json:"grace_ends,omitzero"`       // of a version that is Expired or InForce
}

// Write tells one write or deletion from the others.
type Write struct {
	// Kind is "write", "row marker", or "deletion" after one of cell,
	// collection, row, range and partition. Under an expiry rule, what hides a
	// version may also be a "rewrite of the row".
	Kind      string `json:"kind"`
	Timestamp int64  `json:"timestamp"`
	Source    string `json:"source"`
}

// State is what has become of a [Version].
type State string

// The states. Only a Live version is visible.
const (
	Live          State = "live"
	Expired       State = "expired"
	InForce       State = "tombstone"
	Shadowed      State = "shadowed"
	ColumnDropped State = "column dropped"
)

// stored is a deletion if it has one, the rewrite of a row if it says so, and
// otherwise a cell.
type stored struct {
	source     int
	generation int64
	element    bool // it is under an element's key

	deletion cell.Deletion
	rewrite  bool
	cell     cell.Cell
	byRule   cell.RuleID // whose deadline the cell's expiry is
}

// appendStored takes one source's version of an entry apart.
func (t *Table) appendStored(all []stored, source int, row *cell.Row) []stored {
	part := func(s stored) {
		s.source, s.generation, s.element = source, row.Generation.Number, row.IsElement()
		all = append(all, s)
	}
	if row.Generation.Number != 0 {
		part(stored{rewrite: true})
	}
	if row.Deletion.Exists() {
		part(stored{deletion: row.Deletion})
	}
	deadline, rule := t.Policy.Deadline(&row.Generation)
	for _, c := range foresee(t.Policy, row, new(cell.Row)).Cells {
		s := stored{cell: c}
		if c.Expiry == deadline {
			s.byRule = rule
		}
		part(s)
	}
	return all
}

// foresee returns row as the expiry rules will leave it, in scratch.
func foresee(policy *cell.Policy, row, scratch *cell.Row) *cell.Row {
	scratch.Copy(row)
	policy.ApplyRules(scratch, cell.Never)
	return scratch
}

// row returns an entry that holds only s, to put to package cell's rules.
func (s *stored) row() *cell.Row {
	switch {
	case s.rewrite:
		return &cell.Row{Generation: cell.Generation{Number: s.generation}}
	case s.deletion.Exists():
		return &cell.Row{Deletion: s.deletion}
	default:
		return &cell.Row{Cells: []cell.Cell{s.cell}}
	}
}

func (s *stored) timestamp() int64 { return s.row().Lifetime().Newest }

func (s *stored) coversElements() bool {
	var deletions cell.Row
	deletions.CopyDeletions(s.row())
	return !deletions.Empty()
}

// hides reports whether s hides other, where both apply to one key.
func (s *stored) hides(other *stored) bool {
	left := other.row()
	switch {
	case s.rewrite:
		return s.generation > other.generation
	case other.rewrite:
		return false
	case s.deletion.Exists():
		left.Cover(s.deletion)
	case other.deletion.Exists():
	case other.element && !s.element:
		left.CoverElement(s.row())
	default:
		return s.cell.Column == other.cell.Column && s.cell.Supersedes(&other.cell)
	}
	return left.Empty()
}

// strongest returns the rival that hides s and is not hidden itself, or nil.
func strongest(rivals []stored, s *stored) (hider *stored) {
	for i := range rivals {
		if rival := &rivals[i]; rival.hides(s) && (hider == nil || rival.hides(hider)) {
			hider = rival
		}
	}
	return hider
}

// listingOrder puts a row's deletions first, then each column's versions, the
// winner first.
func listingOrder(a, b stored) int {
	place := func(s *stored) int64 {
		if s.deletion.Exists() {
			return -1
		}
		return int64(s.cell.Column)
	}
	if order := cmp.Or(cmp.Compare(place(&a), place(&b)), cmp.Compare(b.generation, a.generation)); order != 0 {
		return order
	}
	switch {
	case a.hides(&b):
		return -1
	case b.hides(&a):
		return 1
	}
	return 0
}

var deletionKinds = map[cell.Scope]string{
	cell.RowScope: "row deletion", cell.RangeScope: "range deletion", cell.PartitionScope: "partition deletion",
}

func (t *Table) writeOf(s *stored) Write {
	w := Write{Kind: "write", Timestamp: s.timestamp(), Source: t.sourceName(s.source)}
	switch {
	case s.rewrite:
		w.Kind = "rewrite of the row"
	case s.deletion.Exists():
		w.Kind = deletionKinds[s.deletion.Scope]
	case s.cell.Kind == cell.Cleared:
		w.Kind = "collection deletion"
	case s.cell.Kind == cell.Deleted:
		w.Kind = "cell deletion"
	case s.cell.Column == cell.Marker:
		w.Kind = "row marker"
	}
	return w
}

// judge says what has become of s, given what hides it, if anything does.
func (t *Table) judge(s, hider *stored) Version {
	v := Version{Write: t.writeOf(s), Expires: TimeOf(s.cell.Expiry), ByRule: t.Schema.Expiry.RuleName(s.byRule)}
	switch {
	case slices.Contains(t.Policy.Dropped, s.cell.Column):
		v.State = ColumnDropped
	case hider != nil:
		v.State, v.HiddenBy = Shadowed, new(t.writeOf(hider))
	case s.cell.Live(t.Now):
		v.State = Live
	default:
		if v.State = InForce; !v.Expires.IsZero() {
			v.State = Expired
		}
		v.GraceEnds = t.Policy.GraceEnd(s.row().Date()).Time()
	}
	return v
}
