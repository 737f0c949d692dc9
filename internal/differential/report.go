package differential

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/differential/generate"
)

// Count is a number of statements, and of those that the reference accepted.
type Count struct{ Sent, Valid int }

func (c Count) plus(valid bool) Count {
	if c.Sent++; valid {
		c.Valid++
	}
	return c
}

// Report is the result of a run.
type Report struct {
	Total Count
	Forms map[string]Count

	// Deliberate counts the statements whose answers differ, by listed reason.
	Deliberate map[string]int

	// Disagreements has the first of each kind of unlisted difference.
	Disagreements []*Disagreement

	// shared has the kinds of refusal that both stores gave to one statement.
	shared map[string]bool
}

// Disagreement is a statement to which the stores gave different answers.
type Disagreement struct {
	// Seeds has the seed of each disagreement of this kind.
	Seeds []uint64

	outcome
	kind   string
	script []generate.Step // what leads to it, once it is shrunk
}

func newReport() *Report {
	return &Report{Forms: map[string]Count{}, Deliberate: map[string]int{}, shared: map[string]bool{}}
}

func (r *Report) add(o outcome) {
	if o.step().Effect == generate.Maintains {
		return
	}
	valid := !conformance.IsRefusal(o.reference)
	r.Total = r.Total.plus(valid)
	for _, form := range o.step().Forms {
		r.Forms[form] = r.Forms[form].plus(valid)
	}
	if o.agreed && !valid {
		r.shared[refusalKind(o.reference)], r.shared[refusalKind(o.subject)] = true, true
	}
	if o.deliberate != "" {
		r.Deliberate[o.deliberate]++
	}
	if !o.disagrees() {
		return
	}
	kind := o.kind()
	if i := slices.IndexFunc(r.Disagreements, func(d *Disagreement) bool { return d.kind == kind }); i >= 0 {
		r.Disagreements[i].Seeds = append(r.Disagreements[i].Seeds, o.seed)
	} else {
		r.Disagreements = append(r.Disagreements, &Disagreement{Seeds: []uint64{o.seed}, outcome: o, kind: kind})
	}
}

// settle lists as deliberate the statements that both stores refused, if each
// gave a refusal on which they agreed for some other statement. The stores
// check in different orders, so either of two mistakes may be the one named.
func (r *Report) settle() {
	r.Disagreements = slices.DeleteFunc(r.Disagreements, func(d *Disagreement) bool {
		theirs, ours := refusalKind(d.reference), refusalKind(d.subject)
		if theirs == ours || !r.shared[theirs] || !r.shared[ours] {
			return false
		}
		r.Deliberate[twoMistakes] += len(d.Seeds)
		return true
	})
}

var firstWords = regexp.MustCompile(`^\w+:( [A-Za-z]+\b){0,4}`)

// refusalKind returns the class and first words of a refusal, or else "".
func refusalKind(answer []string) string {
	if !conformance.IsRefusal(answer) {
		return ""
	}
	return firstWords.FindString(answer[0])
}

// kind tells disagreements apart: by how their refusals start, or else by table.
func (o outcome) kind() string {
	if !conformance.IsRefusal(o.reference) && !conformance.IsRefusal(o.subject) {
		return fmt.Sprint(o.seed, o.step().Tables)
	}
	return refusalKind(o.reference) + "/" + refusalKind(o.subject)
}

// String returns the counts as a table.
func (r *Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%9s %9s  %s\n", "sent", "valid", "form")
	for _, form := range slices.Sorted(maps.Keys(r.Forms)) {
		fmt.Fprintf(&b, "%9d %9d  %s\n", r.Forms[form].Sent, r.Forms[form].Valid, form)
	}
	fmt.Fprintf(&b, "%9d %9d  in all, in %d forms\n", r.Total.Sent, r.Total.Valid, len(r.Forms))
	for _, reason := range slices.Sorted(maps.Keys(r.Deliberate)) {
		fmt.Fprintf(&b, "%9d differ on purpose: %s\n", r.Deliberate[reason], reason)
	}
	return b.String()
}

// String returns d as a conformance script, with the subject's answer in
// comments. Unless d was shrunk, it has only the schema and the last statement.
func (d *Disagreement) String() string {
	steps := d.script
	if steps == nil {
		steps = append(d.causes(generate.Defines), d.step())
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# Seed %d, step %d, of those like it in seeds %v.\n", d.seed, len(d.history), d.Seeds)
	for _, step := range steps {
		fmt.Fprintln(&b, step.Text)
	}
	for _, line := range d.reference {
		fmt.Fprintln(&b, ">", line)
	}
	for _, line := range d.subject {
		fmt.Fprintln(&b, "# got", line)
	}
	return b.String()
}
