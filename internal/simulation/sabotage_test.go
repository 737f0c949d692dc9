package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var sabotage = flag.Bool("sabotage", false, "build the store without each safeguard in turn, and run TestCrashes on it")

// safeguards are code whose loss TestCrashes must notice.
var safeguards = []struct{ name, file, code, without string }{
	{"log sync", "../commitlog/segment.go", "err := s.file.SyncData(); err != nil", "err := error(nil); err != nil"},
	{"state file sync", "../statefile/statefile.go", "err = file.Sync()", "err = nil"},
	{"directory sync", "../statefile/statefile.go", "errors.Join(dir.Sync(), dir.Close())", "dir.Close()"},
	{"purge check", "../../compaction/purge.go", "return c.Live(p.job.Now) && c.Timestamp <= timestamp", "return false && c.Timestamp <= timestamp"},
}

var verdict = regexp.MustCompile(`(?s)--- FAIL: TestCrashes/\d+[^\n]*\n[^\n]*`)

// Without -sabotage, this only checks that the list above is up to date.
func TestTheHarnessCanFail(t *testing.T) {
	for _, s := range safeguards {
		t.Run(s.name, func(t *testing.T) {
			source, err := os.ReadFile(s.file)
			if strings.Count(string(source), s.code) != 1 {
				t.Fatalf("%s must have %q once: %v", s.file, s.code, err)
			}
			if !*sabotage {
				return
			}
			overlay := overlayFor(t, s.file, strings.Replace(string(source), s.code, s.without, 1))
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-run", "^TestCrashes$", "-faults", "5000").CombinedOutput()
			if !verdict.Match(output) {
				t.Fatalf("the harness did not notice:\n%s", output)
			}
			t.Logf("%.300s", verdict.Find(output))
		})
	}
}

// overlayFor returns an argument for go test -overlay that replaces one file.
func overlayFor(t *testing.T, file, source string) string {
	dir := t.TempDir()
	changed, overlay := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	encoded, err := json.Marshal(map[string]map[string]string{"Replace": {file: changed}})
	sure(err)
	sure(os.WriteFile(changed, []byte(source), 0o600))
	sure(os.WriteFile(overlay, encoded, 0o600))
	return overlay
}
