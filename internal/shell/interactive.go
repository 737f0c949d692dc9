package shell

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/signal"
	"strings"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"

	"github.com/mayfly-db/mayfly/cql"
)

// RunInteractive reads statements from the process's terminal until the user
// leaves. It keeps them in historyFile, unless that is empty. Ctrl-C discards
// the statement being typed, or cancels the one that is running.
func (sh *Shell) RunInteractive(ctx context.Context, historyFile string) error {
	// An interrupt between two statements must not end the process either.
	_, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()

	editor := sh.newEditor(historyFile)
	sh.say("Mayfly CQL shell. Type HELP for help, EXIT to leave.")
	for {
		typed, err := editor.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := sh.runTyped(ctx, typed); errors.Is(err, errExit) {
			return nil
		} else if err != nil {
			sh.say(err.Error())
		}
	}
}

func (sh *Shell) newEditor(historyFile string) *readline.Shell {
	editor := readline.NewShell()
	editor.Prompt.Primary(sh.prompt)
	editor.AcceptMultiline = func(typed []rune) bool { return cql.IsComplete(string(typed), commandNames()...) }
	maps.Copy(editor.Config.Vars, map[string]any{
		"enable-bracketed-paste": true, // or a pasted tab would ask for completion

		// Left to its defaults, the editor takes é for Alt-i.
		"convert-meta": false,
		"input-meta":   true,
		"output-meta":  true,
	})
	// The arrows move within a statement before they leave it for another.
	for key, action := range map[string]string{"A": "up-line-or-history", "B": "down-line-or-history"} {
		for _, prefix := range []string{`\M-[`, `\M-O`} {
			_ = editor.Config.Bind("emacs", inputrc.Unescape(prefix+key), action, false) // cannot fail
		}
	}

	history, err := openHistory(historyFile)
	if err != nil {
		sh.say("Warning: history will not be saved: " + err.Error())
	}
	editor.History.Add("history", history)
	return editor
}

func (sh *Shell) prompt() string {
	if sh.keyspace == "" {
		return "cqlsh> "
	}
	return "cqlsh:" + sh.keyspace + "> "
}

// runTyped runs the statements of one entry, up to the first that fails.
func (sh *Shell) runTyped(ctx context.Context, typed string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	splitter := cql.NewSplitter(strings.NewReader(typed), commandNames()...)
	for ctx.Err() == nil {
		piece, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explain(err)
		}
		if err := sh.run(ctx, piece); err != nil {
			return err
		}
	}
	return errInterrupted
}
