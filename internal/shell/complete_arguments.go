package shell

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cqlshrc"
	"github.com/mayfly-db/mayfly/internal/csvcopy"
	"github.com/mayfly-db/mayfly/internal/protocol"
	"github.com/mayfly-db/mayfly/nodetool"
)

// arguments returns the choices in a shell command.
func (c *completion) arguments(ctx context.Context) []string {
	switch command := c.word(0); {
	case command == "SERIAL" && c.word(-1) == "CONSISTENCY":
		return spaced("SERIAL", "LOCAL_SERIAL")
	case command == "COPY" && c.follows("WITH", "AND"):
		return copyOptions(c.has("FROM"))
	case strings.HasPrefix(c.partial, "'") && c.follows("SOURCE", "CAPTURE", "FROM", "TO"):
		return fileNames(c.partial[1:])
	case command == "COPY" && c.follows("COPY", ".", "(", ","), command == "NODETOOL" && c.follows("."):
		return c.names(ctx)
	case command == "COPY" && (c.has("FROM") || c.has("TO")):
		return spaced("WITH", "AND")
	case command == "COPY":
		return spaced("FROM", "TO")
	case command == "NODETOOL" && len(c.before) > 1:
		c.sh = &Shell{session: c.sh.session} // nodetool's names are always qualified
		return c.tables(ctx)
	case len(c.before) > 1:
		return nil
	}
	return spaced(firstArguments(c.word(0))...)
}

func copyOptions(importing bool) (choices []string) {
	for _, name := range csvcopy.OptionNames(importing) {
		choices = append(choices, name+" = ")
	}
	return choices
}

// fileNames returns, as strings of CQL, the entries of the directory that a path
// ends in. That of a directory is left open.
func fileNames(path string) (choices []string) {
	dir, start := filepath.Split(strings.ReplaceAll(path, "''", "'"))
	entries, _ := os.ReadDir(cmp.Or(cqlshrc.ExpandHome(dir), ".")) // a wrong one has no choices
	for _, entry := range entries {
		switch quoted := types.QuoteString(dir + entry.Name()); {
		case !strings.HasPrefix(entry.Name(), start), start == "" && strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			choices = append(choices, strings.TrimSuffix(quoted, "'")+"/")
		default:
			choices = append(choices, quoted+" ")
		}
	}
	return choices
}

func firstArguments(command string) (choices []string) {
	switch command {
	case "DEBUG", "ECHO", "EXPAND", "EXPIRY", "PAGING", "TRACING":
		return []string{"ON", "OFF"}
	case "CAPTURE":
		return []string{"OFF"}
	case "CONSISTENCY":
		return protocol.ConsistencyNames()
	case "SERIAL":
		return []string{"CONSISTENCY"}
	case "SHOW":
		return []string{"HOST", "REPLICAS", "SESSION", "VERSION"}
	case "HELP":
		return helpTopicNames()
	case "NODETOOL":
		for _, cmd := range nodetool.NewCommand(nil).Commands() {
			if !cmd.Hidden {
				choices = append(append(choices, cmd.Name()), cmd.Aliases...)
			}
		}
	}
	return choices
}
