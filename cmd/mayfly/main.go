// Mayfly is a wide-column store for data that expires. This command holds its
// server, its CQL shell and its maintenance tool.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

func main() {
	if err := commandNamed(os.Args[0]).ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, texttable.EscapeLines(err.Error()))
		os.Exit(1)
	}
}

// commandNamed returns the command that a program of this name is, so that a
// link can stand in for one of Cassandra's tools.
func commandNamed(program string) (root *cobra.Command) {
	switch strings.TrimSuffix(filepath.Base(program), ".exe") {
	case "cqlsh":
		root = cqlshCommand()
		root.Example = strings.ReplaceAll(root.Example, "mayfly cqlsh", "cqlsh")
		root.SetFlagErrorFunc(pointToHelp)
	case "nodetool":
		root = nodetoolCommand()
	default:
		root = rootCommand()
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = admin.Version()
	root.SetVersionTemplate("mayfly {{.Version}}\n")
	return root
}

func pointToHelp(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mayfly",
		Short: "A wide-column store for data that expires",
		Example: `  mayfly cqlsh --memory --test-clock
  mayfly serve --data ./store
  mayfly nodetool --data ./store tombstones`,
	}
	root.SetFlagErrorFunc(pointToHelp)
	nodetool := nodetoolCommand()
	nodetool.Example = "  mayfly nodetool --data ./store tombstones\n  mayfly nodetool -h 127.0.0.1 cfstats app.sessions"
	root.AddCommand(cqlshCommand(), nodetool, serveCommand(), dumpCommand(), loadCommand(), migrateCommand(), labCommand())
	addCompletion(root)
	return root
}

// addCompletion adds the command that prints completion scripts, with examples.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(mayfly completion bash)"
	for _, cmd := range completion.Commands() {
		cmd.Example = "  mayfly completion " + cmd.Name() + " > mayfly." + cmd.Name()
	}
}
