package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Shades are the colours of a file from wholly live to wholly dead. They stay in
// order for a reader who cannot tell red from green.
var Shades = [...]color.RGBA{
	{0x4a, 0x90, 0xc4, 0xff}, {0x9c, 0xc9, 0xe0, 0xff}, {0xfb, 0xe3, 0x9a, 0xff},
	{0xfb, 0xb0, 0x62, 0xff}, {0xee, 0x74, 0x48, 0xff}, {0xc2, 0x30, 0x2b, 0xff},
}

// The colours of the edge at which a file ends.
var (
	MergedEdge  = color.RGBA{0x1b, 0x1b, 0x1b, 0xff}
	DroppedEdge = color.RGBA{0x00, 0xb8, 0x5c, 0xff}
)

// Bar is a file in a timeline: as long as its life, and as thick as its size.
type Bar struct {
	Bytes float64
	Ended float64
	Edge  color.Color // nil if the file outlived the run

	// Decay has how dead the file is, from 0 to 1, from each day on. The first
	// is its birth.
	Decay []Point

	base float64
}

// Timeline is bars that have been stacked so that none overlaps another.
type Timeline struct {
	// Top is the height of the stack at its highest.
	Top float64

	days float64
	bars []Bar
}

const (
	timelineWidth, timelineHeight = 900, 170

	// A file that lives for less than this many points is not drawn.
	briefest = 0.5
)

// NewTimeline stacks bars. The longest-lived go first, each as low as it fits.
func NewTimeline(days float64, bars []Bar) *Timeline {
	life := func(b Bar) float64 { return b.Ended - b.Decay[0].X }
	bars = slices.DeleteFunc(slices.Clone(bars), func(b Bar) bool { return life(b) < days*briefest/timelineWidth })
	slices.SortStableFunc(bars, func(a, b Bar) int { return cmp.Compare(life(b), life(a)) })

	t := &Timeline{days: days} // its bars stay in order of base
	for _, bar := range bars {
		for _, other := range t.bars {
			if other.base >= bar.base+bar.Bytes {
				break
			}
			if other.Decay[0].X < bar.Ended && bar.Decay[0].X < other.Ended {
				bar.base = max(bar.base, other.base+other.Bytes)
			}
		}
		at, _ := slices.BinarySearchFunc(t.bars, bar.base, func(other Bar, base float64) int { return cmp.Compare(other.base, base) })
		t.bars, t.Top = slices.Insert(t.bars, at, bar), max(t.Top, bar.base+bar.Bytes)
	}
	return t
}

// SVG draws t with room for top bytes, so that timelines can share a scale.
func (t *Timeline) SVG(top float64) (string, error) {
	p := newPlot("B")
	p.Add(t)
	return render(p, t.days, top, timelineWidth, timelineHeight)
}

// Plot implements [plot.Plotter]. All that has one colour is one path, which keeps
// thousands of files quick to show.
func (t *Timeline) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var shaded [len(Shades)]vg.Path
	edges := map[color.Color]vg.Path{}
	for _, bar := range t.bars {
		low, high, right := y(bar.base), y(bar.base+bar.Bytes), x(bar.Ended)
		high -= min(0.6, (high-low)/6) // a gap sets it off from the next
		for i := 0; i < len(bar.Decay); {
			left, until, shade := x(bar.Decay[i].X), right, shadeOf(bar.Decay[i])
			for i < len(bar.Decay) && shadeOf(bar.Decay[i]) == shade {
				i++
			}
			if i < len(bar.Decay) {
				until = x(bar.Decay[i].X)
			}
			shaded[shade] = append(shaded[shade], box(left, until, low, high)...)
		}
		if bar.Edge != nil {
			width := min(1.2, (right-x(bar.Decay[0].X))/5)
			edges[bar.Edge] = append(edges[bar.Edge], box(right-width, right, low, high)...)
		}
	}
	fill := func(with color.Color, path vg.Path) {
		c.SetColor(with)
		c.Fill(path)
	}
	for shade, path := range shaded {
		fill(Shades[shade], path)
	}
	fill(MergedEdge, edges[MergedEdge])
	fill(DroppedEdge, edges[DroppedEdge])
}

func shadeOf(dead Point) int { return int(math.Round(dead.Y * float64(len(Shades)-1))) }

func box(left, right, low, high vg.Length) vg.Path {
	return vg.Rectangle{Min: vg.Point{X: left, Y: low}, Max: vg.Point{X: right, Y: high}}.Path()
}
