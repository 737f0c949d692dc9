package lab

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

// Measure is a figure by which runs are compared. Less is better.
type Measure struct {
	// Key names it in JSON and CSV, Heading in a table and Title in prose.
	Key, Heading, Title string
	Meaning             string

	// Of returns a run's figure, or NaN if the run had nothing to count.
	Of func(*Run) float64

	format func(float64) string
}

// Measures returns all the measures.
func Measures() []Measure {
	return []Measure{
		{"write_amplification", "write", "Write amplification", "bytes that flushes and compactions wrote, per byte that statements wrote",
			(*Run).WriteAmplification, times},
		{"space_amplification", "space", "Space amplification", "bytes stored per live byte, over the whole run",
			(*Run).SpaceAmplification, times},
		{"peak_disk_bytes", "peak disk", "Peak disk", "the size of the SSTables at the worst sample, as scaled down",
			func(r *Run) float64 { return r.peak(func(s Sample) int64 { return s.DiskBytes }) }, size},
		{"read_amplification", "read", "Read amplification", "memtables and SSTables looked into per read, after their filters",
			func(r *Run) float64 { return ratio(r.SourcesRead, r.Reads) }, decimal},
		{"tombstones_per_read", "met/read", "Tombstones met per read", "tombstones and hidden rows that a read stepped over",
			func(r *Run) float64 { return ratio(r.TombstonesMet, r.Reads) }, decimal},
		{"mean_tombstones", "tombstones", "Tombstones stored", "the mean count, as scaled down",
			func(r *Run) float64 { return r.mean(func(s Sample) int64 { return s.Tombstones }) }, count},
		{"mean_droppable_tombstones", "droppable", "Droppable tombstones", "the mean count of those past their grace, as scaled down",
			func(r *Run) float64 { return r.mean(func(s Sample) int64 { return s.Droppable }) }, count},
		{"most_files", "files", "Most files", "the greatest number of SSTables at once",
			func(r *Run) float64 { return float64(r.MostFiles) }, count},
		{"value_gone_seconds", "value gone", "Expiry to value gone", "the mean time from a cell's expiry until its value left the disk",
			func(r *Run) float64 { return r.Values.mean() }, period},
		{"tombstone_gone_seconds", "all gone", "Expiry to tombstone gone", "the mean time from a cell's expiry until its tombstone left too",
			func(r *Run) float64 { return r.Tombstones.mean() }, period},
	}
}

// Format returns a figure of m as people read it.
func (m Measure) Format(figure float64) string {
	if math.IsNaN(figure) {
		return "-"
	}
	return m.format(figure)
}

// Best returns the runs with the least figure, and those that read the same. It
// returns none if no run has one.
func (m Measure) Best(runs []*Run) []*Run {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return math.IsNaN(m.Of(r)) })
	least := math.Inf(1)
	for _, r := range runs {
		least = min(least, m.Of(r))
	}
	return slices.DeleteFunc(runs, func(r *Run) bool { return m.Format(m.Of(r)) != m.Format(least) })
}

// WriteAmplification returns the bytes that went into SSTables per byte that
// statements wrote. What a memtable absorbs can bring it below 1.
func (t *Totals) WriteAmplification() float64 {
	return ratio(t.FlushedBytes+t.CompactedBytes, t.WrittenBytes)
}

// SpaceAmplification returns the mean of the bytes stored over that of the live ones.
func (r *Run) SpaceAmplification() float64 {
	return ratio(r.sum(func(s Sample) int64 { return s.StoredBytes }), r.sum(func(s Sample) int64 { return s.LiveBytes }))
}

func (d Delay) mean() float64 {
	if d.Cells == 0 {
		return math.NaN()
	}
	return d.MeanSeconds
}

func (r *Run) sum(of func(Sample) int64) (sum int64) {
	for _, s := range r.Samples {
		sum += of(s)
	}
	return sum
}

func (r *Run) mean(of func(Sample) int64) float64 { return ratio(r.sum(of), int64(len(r.Samples))) }

func (r *Run) peak(of func(Sample) int64) (peak float64) {
	for _, s := range r.Samples {
		peak = max(peak, float64(of(s)))
	}
	return peak
}

func ratio(a, b int64) float64 {
	if b == 0 {
		return math.NaN()
	}
	return float64(a) / float64(b)
}

func times(x float64) string   { return fmt.Sprintf("%.2f×", x) }
func decimal(x float64) string { return fmt.Sprintf("%.2f", x) }
func count(x float64) string   { return humanize.Comma(int64(math.Round(x))) }
func size(x float64) string    { return humanize.SIWithDigits(math.Round(x), 1, "B") }

func period(seconds float64) string {
	switch {
	case seconds < 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 100*60:
		return fmt.Sprintf("%.0f min", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	}
	return fmt.Sprintf("%.1f d", seconds/86400)
}
