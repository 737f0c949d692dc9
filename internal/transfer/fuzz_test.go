package transfer_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/transfer"
	"github.com/mayfly-db/mayfly/internal/transfer/dump"
)

// FuzzDump replaces one line of a dump. What loads must dump and load again.
func FuzzDump(f *testing.F) {
	pinned, err := os.ReadFile("testdata/app.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	text := checksums.ReplaceAllString(string(pinned), "")
	for i, line := range strings.Split(text, "\n") {
		f.Add(uint8(i), line)
	}
	f.Fuzz(func(t *testing.T, at uint8, line string) {
		lines := strings.Split(text, "\n")
		lines[int(at)%len(lines)] = line
		target := newStore(t, frozen)
		if _, err := dump.Load(t.Context(), target.Endpoint, strings.NewReader(strings.Join(lines, "\n")), true); errors.Is(err, cqlerr.Server) {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		target.run("CALL compact()")
		var again strings.Builder
		must(t, dump.Write(t.Context(), target.Endpoint, transfer.Selection{}, &again))
		must(t, newStore(t, frozen).load(again.String()))
	})
}
