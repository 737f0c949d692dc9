// Mayfly is a wide-column store for data that expires. This command holds its
// server, its CQL shell and its maintenance tool.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/internal/texttable"
)

func main() {
	if err := rootCommand().ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, texttable.EscapeLines(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "mayfly",
		Short:         "A wide-column store for data that expires",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(cqlshCommand(), nodetoolCommand(), serveCommand(), dumpCommand(), loadCommand(), migrateCommand())
	return root
}
