// Package chart draws the pictures of the lab's report as SVG, with gonum/plot.
// Each has days along the bottom, and no text but its axes' numbers.
package chart

import (
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Point is a value on a day.
type Point = plotter.XY

// Curve is a line through points.
type Curve struct {
	Points []Point
	Color  color.Color
	Dashes []float64 // the lengths of dashes and gaps, or none for a solid line
}

// Curves returns a chart whose values, in unit, run up from zero. A point that
// is NaN is left out.
func Curves(days float64, unit string, curves []Curve) (string, error) {
	p := newPlot(unit)
	for _, c := range curves {
		var known plotter.XYs
		for _, point := range c.Points {
			if !math.IsNaN(point.Y) {
				known = append(known, point)
			}
		}
		if len(known) == 0 {
			continue
		}
		line, err := plotter.NewLine(known)
		if err != nil {
			return "", err
		}
		line.Color, line.Width = c.Color, 1.3
		for _, length := range c.Dashes {
			line.Dashes = append(line.Dashes, vg.Length(length))
		}
		p.Add(line)
	}
	return render(p, days, p.Y.Max, 290, 165)
}

var (
	ink  = color.Gray{Y: 0x55}
	rule = color.Gray{Y: 0xe4}
)

func newPlot(unit string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Padding, axis.Color, axis.Tick.Color, axis.Tick.Length = 0, ink, ink, 3
		axis.Tick.Label.Font, axis.Tick.Label.Color = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}, ink
	}
	p.X.Tick.Marker = ticks(func(day float64) string { return "day " + strconv.FormatFloat(day, 'g', 4, 64) })
	p.Y.Tick.Marker = ticks(func(y float64) string {
		if y < 1000 {
			return strconv.FormatFloat(y, 'g', 4, 64) + unit + " "
		}
		return strings.ReplaceAll(humanize.SIWithDigits(y, 2, unit), " ", "") + " "
	})
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, rule
	p.Add(grid)
	return p
}

// ticks marks up to seven round numbers, from zero.
func ticks(label func(float64) string) plot.Ticker {
	return plot.TickerFunc(func(_, most float64) (marks []plot.Tick) {
		step := math.Pow(10, math.Floor(math.Log10(most))-1)
		for _, factor := range []float64{2, 2.5, 2, 2} {
			if most/step > 6.5 {
				step *= factor
			}
		}
		for i := 0.0; i*step <= most; i++ {
			marks = append(marks, plot.Tick{Value: i * step, Label: label(i * step)})
		}
		return marks
	})
}

// render returns p as an svg element.
func render(p *plot.Plot, days, top float64, width, height vg.Length) (string, error) {
	if top <= 0 {
		top = 1
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, days, 0, 1.05*top
	canvas := vgsvg.New(width, height)
	p.Draw(draw.Crop(draw.New(canvas), 2, -2, 0, -4))
	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(document.String(), "<svg")
	return "<svg" + element, nil
}
