package shell

import (
	"context"
	"os"

	"golang.org/x/term"

	"github.com/mayfly-db/mayfly/internal/csvcopy"
)

// copyCSV runs COPY, whose one argument is its whole line: it has its own syntax.
func (sh *Shell) copyCSV(ctx context.Context, line []string) error {
	env := csvcopy.Env{Session: sh.session, Keyspace: sh.keyspace, ConfigFile: sh.SettingsFile, Stdout: sh.out, Say: sh.say}
	if csvcopy.ReadsStdin(line[0]) {
		if env.Inline = sh.Stdin == nil || sh.script.hasRowsAhead(); env.Inline {
			env.Stdin = sh.script.rows()
		} else {
			env.Stdin = byLine{sh.Stdin, new(int)}
		}
	}
	if sh.capture != nil {
		env.Stdout = sh.capture
	}
	if file, ok := sh.messages.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		env.Terminal = file
	}
	return csvcopy.Run(ctx, env, line[0])
}
