package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// testedBlock matches the code blocks that a page marks as "cql test".
var testedBlock = regexp.MustCompile("(?ms)^```cql test\n(.*?)^```")

// shown starts a line of output. To CQL it is a comment, so a block can be pasted.
const shown = "--> "

// TestDocs runs the marked blocks of each page in turn, on one store with a test
// clock and an empty keyspace named app. After each statement, a block must show
// all that the statement prints with --format json.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	tested := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		if blocks := testedBlock.FindAllStringSubmatch(string(text), -1); blocks != nil {
			tested++
			t.Run(filepath.Base(page), func(t *testing.T) { runBlocks(t, blocks) })
		}
	}
	if tested == 0 {
		t.Error("no page has a marked block")
	}
}

func runBlocks(t *testing.T, blocks [][]string) {
	s, err := exec.Open(engine.Options{InMemory: true, TestClockStart: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	runScript(t, s, JSON, "CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};")
	for _, block := range blocks {
		var got, statement string
		for line := range strings.Lines(block[1]) {
			if strings.HasPrefix(line, shown) {
				continue
			}
			got, statement = got+line, statement+line
			if strings.HasSuffix(line, ";\n") {
				for output := range strings.Lines(runScript(t, s, JSON, "USE app;\n"+statement)) {
					got += shown + output
				}
				statement = ""
			}
		}
		if got != block[1] || strings.TrimSpace(statement) != "" {
			t.Errorf("the page shows\n%s\nbut the shell gives\n%s", block[1], got)
		}
	}
}
