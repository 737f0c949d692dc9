package lab_test

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/lab"
)

func TestOutputsAgree(t *testing.T) {
	r := run(t, lab.Experiment{Workload: parse(t, events), Strategies: []string{"leveled", "expiry"}, Vary: vary("gc_grace_seconds", "0")})
	const best = "Expiry gc_grace_seconds=0"
	want := r.Runs[1].WriteAmplification()

	if table := written(t, r.WriteTable); !regexp.MustCompile(`Write amplification \| +[0-9.]+× \| +` + best + `\n`).MatchString(table) {
		t.Errorf("the table does not name %s:\n%s", best, table)
	}

	var decoded struct {
		Best map[string][]string
		Runs []struct{ Measures map[string]float64 }
	}
	if err := json.Unmarshal([]byte(written(t, r.WriteJSON)), &decoded); err != nil {
		t.Fatal(err)
	}
	_, withoutReads := decoded.Runs[1].Measures["read_amplification"]
	if !slices.Equal(decoded.Best["write_amplification"], []string{best}) || decoded.Runs[1].Measures["write_amplification"] != want || withoutReads {
		t.Errorf("JSON has %+v", decoded)
	}

	rows := func(write func(io.Writer) error) [][]string {
		rows, err := csv.NewReader(strings.NewReader(written(t, write))).ReadAll() // which checks their lengths
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	measures := rows(r.WriteCSV)
	if got := measures[2][:4]; measures[0][3] != "write_amplification" ||
		!slices.Equal(got, []string{"test", "ExpiryCompactionStrategy", "0", strconv.FormatFloat(want, 'f', -1, 64)}) {
		t.Errorf("CSV has %q", measures)
	}
	if got := len(rows(r.WriteSamplesCSV)) - 1; got != 2*len(r.Runs[0].Samples) {
		t.Errorf("CSV has %d samples", got)
	}
	if got := len(rows(r.WriteFilesCSV)) - 1; got != len(r.Runs[0].Files)+len(r.Runs[1].Files) {
		t.Errorf("CSV has %d files", got)
	}

	page := written(t, r.WriteHTML)
	if pictures := strings.Count(page, "</figcaption><svg"); pictures != 9+2 {
		t.Errorf("the report has %d pictures, want nine curves and two timelines", pictures)
	}
	if outside := regexp.MustCompile(`<script|<link|<img|href=|src=|url\(|@import`).FindString(page); outside != "" {
		t.Errorf("the report has %s, and must need nothing else", outside)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "=1+1<script>\x1b[2J"
	w := parse(t, "name: "+strconv.Quote(name)+"\ndescription: </p><script>\n# </pre><script>"+events)
	r := run(t, lab.Experiment{Workload: w, Days: 0.01, Strategies: []string{"expiry"}, Vary: vary("comment", name, "plain")})
	if page := written(t, r.WriteHTML); strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") {
		t.Error("a name is markup in the report")
	}
	if table := written(t, r.WriteTable); strings.Contains(table, "\x1b") || !strings.Contains(table, `\x1b[2J`) {
		t.Errorf("a name controls the terminal: %q", table)
	}
	if rows := written(t, r.WriteCSV); !strings.Contains(rows, "\n'"+name+",ExpiryCompactionStrategy,'"+name+",") {
		t.Errorf("a name is a formula: %q", rows)
	}
}
