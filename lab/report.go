package lab

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/internal/lab/chart"
)

//go:embed report.html
var reportPage string

// report is what the page shows.
type report struct {
	*Results
	Setting, Checked, Source string

	Measures []measureView
	Rows     []runView
	Charts   []chartView

	Shades                  []color.RGBA
	MergedEdge, DroppedEdge color.RGBA
}

type measureView struct {
	Measure
	Least, Winners string
}

type runView struct {
	*Run
	Color    color.RGBA
	Dashes   []float64
	Figures  []figureView
	Fates    string
	Timeline template.HTML
}

type figureView struct {
	Text    string
	Percent float64 // of the greatest in its column
	Best    bool
}

type chartView struct {
	Title, Note string
	SVG         template.HTML
}

// WriteHTML writes a report that needs no other file, no network and no script.
func (r *Results) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"hex":    func(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) },
		"dashes": func(lengths []float64) string { return strings.Trim(fmt.Sprint(lengths), "[]") },
	}).Parse(reportPage)
	if err != nil {
		return err
	}
	view := report{
		Results: r, Setting: r.setting(), Checked: r.checked(), Source: r.source, Rows: styled(r.Runs),
		Shades: chart.Shades[:], MergedEdge: chart.MergedEdge, DroppedEdge: chart.DroppedEdge,
	}
	view.addMeasures()
	if err := view.addCurves(); err != nil {
		return err
	}
	if err := view.addTimelines(); err != nil {
		return err
	}
	return page.Execute(w, view)
}

// The colours are Okabe and Ito's, which suit most kinds of colour blindness.
var (
	runColors = []color.RGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xd5, 0x5e, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
	}
	runDashes = [][]float64{nil, {5, 2}, {1.5, 1.5}, {6, 2, 1.5, 2}, {10, 3}}
)

// styled tells strategies apart by colour and variants by dashes, or the variants
// of one strategy by colour.
func styled(runs []*Run) (views []runView) {
	strategies := slices.IndexFunc(runs, func(r *Run) bool { return r.variant != runs[0].variant })
	if strategies < 2 {
		strategies = len(runColors)
	}
	for i, run := range runs {
		views = append(views, runView{Run: run, Color: runColors[i%strategies%len(runColors)], Dashes: runDashes[i/strategies%len(runDashes)]})
	}
	return views
}

func (v *report) addMeasures() {
	for _, m := range Measures() {
		best, view, most := m.Best(v.Runs), measureView{Measure: m}, math.SmallestNonzeroFloat64
		if len(best) > 0 {
			view.Least, view.Winners = m.Format(m.Of(best[0])), v.nameAll(best)
		}
		v.Measures = append(v.Measures, view)
		figures := make([]float64, len(v.Runs))
		for i, run := range v.Runs {
			if !math.IsNaN(m.Of(run)) {
				figures[i], most = m.Of(run), max(most, m.Of(run))
			}
		}
		for i, run := range v.Runs {
			wins := slices.Contains(best, run) && len(best) < len(v.Runs)
			v.Rows[i].Figures = append(v.Rows[i].Figures, figureView{m.Format(m.Of(run)), math.Round(figures[i] / most * 100), wins})
		}
	}
}

// curve is a chart over time. Its value follows from a sample and the one before.
type curve struct {
	title, note, unit string
	value             func(s, before Sample) float64
	withLive          bool
}

var curves = []curve{
	{"Bytes stored", "grey is the live data", "B", func(s, _ Sample) float64 { return float64(s.StoredBytes) }, true},
	{"Write amplification", "so far", "×", func(s, _ Sample) float64 { return s.WriteAmplification() }, false},
	{"Read amplification", "sources per read", "", func(s, before Sample) float64 {
		return ratio(s.SourcesRead-before.SourcesRead, s.Reads-before.Reads)
	}, false},
	{"Live cells", "the same under every strategy", "", func(s, _ Sample) float64 { return float64(s.LiveCells) }, false},
	{"Tombstones", "expired cells included", "", func(s, _ Sample) float64 { return float64(s.Tombstones) }, false},
	{"Droppable tombstones", "past their grace", "", func(s, _ Sample) float64 { return float64(s.Droppable) }, false},
	{"Tombstones met", "per read", "", func(s, before Sample) float64 {
		return ratio(s.TombstonesMet-before.TombstonesMet, s.Reads-before.Reads)
	}, false},
	{"Files", "SSTables", "", func(s, _ Sample) float64 { return float64(s.Files) }, false},
	{"Disk", "SSTables, compressed", "B", func(s, _ Sample) float64 { return float64(s.DiskBytes) }, false},
}

func (r *Run) points(value func(s, before Sample) float64) (points []chart.Point) {
	var before Sample
	for _, s := range r.Samples {
		points, before = append(points, chart.Point{X: s.Day, Y: value(s, before)}), s
	}
	return points
}

func (v *report) addCurves() error {
	for _, c := range curves {
		var lines []chart.Curve
		for _, row := range v.Rows {
			if c.withLive && row.Strategy == v.Runs[0].Strategy { // only options change what is live
				live := row.points(func(s, _ Sample) float64 { return float64(s.LiveBytes) })
				lines = append(lines, chart.Curve{Points: live, Color: color.Gray{Y: 0x99}, Dashes: row.Dashes})
			}
		}
		for _, row := range slices.Backward(v.Rows) { // the first is drawn on top
			lines = append(lines, chart.Curve{Points: row.points(c.value), Color: row.Color, Dashes: row.Dashes})
		}
		svg, err := chart.Curves(v.Days, c.unit, lines)
		if err != nil {
			return err
		}
		v.Charts = append(v.Charts, chartView{c.title, c.note, template.HTML(svg)})
	}
	return nil
}

func (v *report) addTimelines() error {
	edges := map[Fate]color.Color{Merged: chart.MergedEdge, Dropped: chart.DroppedEdge}
	timelines, top := make([]*chart.Timeline, len(v.Runs)), 0.0
	for i, run := range v.Runs {
		bars, fates := make([]chart.Bar, len(run.Files)), map[Fate]float64{}
		for j, f := range run.Files {
			bars[j] = chart.Bar{Bytes: float64(f.Bytes), Ended: f.Ended, Edge: edges[f.Fate]}
			for _, d := range f.Decay {
				bars[j].Decay = append(bars[j].Decay, chart.Point{X: d.Day, Y: d.Dead})
			}
			fates[f.Fate]++
		}
		timelines[i] = chart.NewTimeline(v.Days, bars)
		top = max(top, timelines[i].Top)
		v.Rows[i].Fates = fmt.Sprintf("%s born, %s merged, %s dropped", count(float64(len(bars))), count(fates[Merged]), count(fates[Dropped]))
	}
	for i, timeline := range timelines {
		svg, err := timeline.SVG(top)
		if err != nil {
			return err
		}
		v.Rows[i].Timeline = template.HTML(svg)
	}
	return nil
}
