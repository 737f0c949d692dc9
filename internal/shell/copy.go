package shell

import (
	"context"
	"os"

	"golang.org/x/term"

	"github.com/mayfly-db/mayfly/internal/csvcopy"
)

// copyCSV runs COPY, whose one argument is its whole line: it has its own syntax.
func (sh *Shell) copyCSV(ctx context.Context, line []string) error {
	env := csvcopy.Env{Session: sh.session, Keyspace: sh.keyspace, Stdin: sh.Stdin, Stdout: sh.out, Say: sh.say}
	if sh.capture != nil {
		env.Stdout = sh.capture
	}
	if file, ok := sh.messages.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		env.Terminal = file
	}
	return csvcopy.Run(ctx, env, line[0])
}
