package lab

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mayfly-db/mayfly/internal/texttable"
)

// WriteTable writes every run's measures, then the best choice for each, for a terminal.
func (r *Results) WriteTable(w io.Writer) error {
	header, figures := []string{"run"}, make([][]string, len(r.Runs))
	for i, run := range r.Runs {
		figures[i] = []string{texttable.Escape(run.Name)}
	}
	var winners [][]string
	for _, m := range Measures() {
		header = append(header, m.Heading)
		for i, run := range r.Runs {
			figures[i] = append(figures[i], m.Format(m.Of(run)))
		}
		if best := m.Best(r.Runs); len(best) > 0 {
			winners = append(winners, []string{m.Title, m.Format(m.Of(best[0])), texttable.Escape(r.nameAll(best))})
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n\n", texttable.Escape(r.Workload), r.setting())
	if err := texttable.New(&text, header).Print(figures); err != nil {
		return err
	}
	if len(r.Runs) > 1 {
		text.WriteString("\n")
		if err := texttable.New(&text, []string{"measure", "least", "best choice"}).Print(winners); err != nil {
			return err
		}
	}
	if checked := r.checked(); checked != "" {
		fmt.Fprintf(&text, "\n%s\n", checked)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// nameAll names some of the runs, briefly.
func (r *Results) nameAll(runs []*Run) string {
	const most = 3
	if len(runs) == len(r.Runs) && len(runs) > 1 {
		return "any"
	}
	var names []string
	for _, run := range runs[:min(len(runs), most)] {
		names = append(names, run.Name)
	}
	if len(runs) > most {
		names = append(names, fmt.Sprintf("%d more", len(runs)-most))
	}
	return strings.Join(names, ", ")
}

func (r *Results) setting() string {
	return fmt.Sprintf("%v days at 1/%d size, seed %d, %s statements a run", r.Days, r.Scale, r.Seed, humanize.Comma(r.Runs[0].Statements))
}

// checked says that answers were compared, if there were any to compare.
func (r *Results) checked() string {
	if len(r.Runs) < 2 || r.Runs[0].variant != r.Runs[1].variant {
		return ""
	}
	return "Runs that differ only in strategy gave the same answers."
}
