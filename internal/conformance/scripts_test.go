package conformance_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/internal/conformance"
)

// eachScript runs test on each script in a directory of testdata/conformance,
// in parallel subtests named after them.
func eachScript(t *testing.T, dir string, test func(t *testing.T, path string, script *conformance.Script)) {
	paths, err := filepath.Glob(filepath.Join("../../testdata/conformance", dir, "*.txt"))
	if len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			script, err := conformance.Parse(name, string(text))
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, script)
		})
	}
}
