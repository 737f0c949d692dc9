package lab

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// WriteJSON writes all of r, with each run's measures and the best runs by each.
// A measure that had nothing to count is left out.
func (r *Results) WriteJSON(w io.Writer) error {
	type measured struct {
		Measures map[string]float64 `json:"measures"`
		*Run
	}
	all := struct {
		*Results
		Best map[string][]string `json:"best"`
		Runs []measured          `json:"runs"`
	}{Results: r, Best: map[string][]string{}}
	for _, run := range r.Runs {
		all.Runs = append(all.Runs, measured{map[string]float64{}, run})
	}
	for _, m := range Measures() {
		for _, run := range m.Best(r.Runs) {
			all.Best[m.Key] = append(all.Best[m.Key], run.Name)
		}
		for _, run := range all.Runs {
			if figure := m.Of(run.Run); !math.IsNaN(figure) {
				run.Measures[m.Key] = figure
			}
		}
	}
	return json.NewEncoder(w).Encode(all)
}

// WriteCSV writes a row of measures for each run.
func (r *Results) WriteCSV(w io.Writer) error {
	var header []string
	for _, m := range Measures() {
		header = append(header, m.Key)
	}
	return r.writeCSV(w, header, func(run *Run, add func(...string)) {
		var row []string
		for _, m := range Measures() {
			row = append(row, float(m.Of(run)))
		}
		add(row...)
	})
}

// WriteSamplesCSV writes a row for each [Sample] of each run.
func (r *Results) WriteSamplesCSV(w io.Writer) error {
	header := []string{"day", "stored_bytes", "live_bytes", "disk_bytes", "files", "live_cells", "tombstones", "droppable_tombstones",
		"written_bytes", "flushed_bytes", "compacted_bytes", "reads", "sources_read", "tombstones_met"}
	return r.writeCSV(w, header, func(run *Run, add func(...string)) {
		for _, s := range run.Samples {
			row := []string{float(s.Day)}
			for _, n := range []int64{s.StoredBytes, s.LiveBytes, s.DiskBytes, s.Files, s.LiveCells, s.Tombstones, s.Droppable,
				s.WrittenBytes, s.FlushedBytes, s.CompactedBytes, s.Reads, s.SourcesRead, s.TombstonesMet} {
				row = append(row, integer(n))
			}
			add(row...)
		}
	})
}

// WriteFilesCSV writes a row for each [File] of each run.
func (r *Results) WriteFilesCSV(w io.Writer) error {
	header := []string{"table", "number", "bytes", "disk_bytes", "origin", "born_day", "ended_day", "fate", "dead"}
	return r.writeCSV(w, header, func(run *Run, add func(...string)) {
		for _, f := range run.Files {
			add(asText(f.Table), integer(int64(f.Number)), integer(f.Bytes), integer(f.DiskBytes), asText(f.Origin),
				float(f.Born), float(f.Ended), string(f.Fate), float(f.Decay[len(f.Decay)-1].Dead))
		}
	})
}

// writeCSV starts each row with what tells its run from the others.
func (r *Results) writeCSV(w io.Writer, header []string, rowsOf func(run *Run, add func(...string))) error {
	options, names := slices.Sorted(maps.Keys(r.Runs[0].Options)), []string{"workload", "strategy"}
	for _, option := range options {
		names = append(names, asText(option))
	}
	rows := [][]string{append(names, header...)}
	for _, run := range r.Runs {
		start := []string{asText(r.Workload), asText(run.Strategy)}
		for _, option := range options {
			start = append(start, asText(run.Options[option]))
		}
		rowsOf(run, func(row ...string) { rows = append(rows, slices.Concat(start, row)) })
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// asText keeps a spreadsheet from taking a name for a formula.
func asText(name string) string {
	if _, err := strconv.Atoi(name); err != nil && strings.IndexAny(name, "=+-@\t\r\n") == 0 {
		return "'" + name
	}
	return name
}

func integer(n int64) string { return strconv.FormatInt(n, 10) }

func float(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
