package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// unit formats a figure, and knows which way is better.
type unit struct {
	format       func(float64) string
	moreIsBetter bool
}

var (
	perSecond = unit{func(v float64) string { return humanize.Comma(int64(threeDigits(v))) + "/s" }, true}
	seconds   = unit{func(v float64) string { return time.Duration(threeDigits(v * 1e9)).String() }, false}
	byteSize  = unit{func(v float64) string { return humanize.SIWithDigits(threeDigits(v), 2, "B") }, false}
	multiple  = unit{times, false}

	perCPUSecond = unit{func(v float64) string { return humanize.Comma(int64(threeDigits(v))) + "/CPU s" }, true}
)

func threeDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return rounded
}

// measure names a row of the report.
type measure struct {
	work string
	unit unit

	// peer is what Mayfly is compared with, and target how many times better it
	// should be; 0 sets none.
	peer   string
	target float64
}

type row struct {
	measure
	ours, theirs []float64 // one of each per round
}

type report struct {
	rows  []*row
	grids []grid // printed after the rows
}

// add records one round's figures.
func (r *report) add(m measure, ours, theirs float64) {
	i := slices.IndexFunc(r.rows, func(known *row) bool { return known.work == m.work && known.peer == m.peer })
	if i < 0 {
		i, r.rows = len(r.rows), append(r.rows, &row{measure: m})
	}
	r.rows[i].ours, r.rows[i].theirs = append(r.rows[i].ours, ours), append(r.rows[i].theirs, theirs)
}

// ratios returns how many times better Mayfly was in each round.
func (r *row) ratios() []float64 {
	ratios := make([]float64, len(r.ours))
	for i := range ratios {
		if ratios[i] = r.theirs[i] / r.ours[i]; r.unit.moreIsBetter {
			ratios[i] = r.ours[i] / r.theirs[i]
		}
	}
	return ratios
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func times(ratio float64) string {
	if math.IsInf(ratio, 1) {
		return "∞"
	}
	return humanize.Commaf(threeDigits(ratio)) + "×"
}

func (r *row) cells() []string {
	cells := []string{r.work, r.unit.format(median(r.ours)), r.peer, "", "", "", ""}
	if slices.Max(r.theirs) == 0 {
		return cells // the peer was not run
	}
	ratios := r.ratios()
	cells[3], cells[4] = r.unit.format(median(r.theirs)), times(median(ratios))
	cells[5] = times(slices.Min(ratios)) + " to " + times(slices.Max(ratios))
	if verdict := "met"; r.target > 0 {
		if median(ratios) < r.target {
			verdict = "MISSED"
		}
		cells[6] = times(r.target) + " " + verdict
	}
	return cells
}

func (r *report) print(out io.Writer) error {
	ratios := grid{{"Work", "Mayfly", "Against", "Theirs", "Better by", "Spread", "Target"}}
	for _, row := range r.rows {
		ratios = append(ratios, row.cells())
	}
	err := ratios.print(out)
	for _, g := range r.grids {
		fmt.Fprintln(out)
		err = errors.Join(err, g.print(out))
	}
	return err
}

// grid is a table of text, whose first row is its header.
type grid [][]string

func (g grid) print(out io.Writer) error {
	table := tablewriter.NewTable(out, tablewriter.WithRenderer(renderer.NewMarkdown()),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft), tablewriter.WithRowAlignment(tw.AlignLeft))
	table.Header(g[0])
	if err := table.Bulk([][]string(g[1:])); err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	return table.Render()
}
