package shell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/internal/csvcopy"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// RunInteractive reads statements from the process's terminal until the user
// leaves. Its history starts as historyFile, unless that is empty, and is added
// to it if saveHistory. Ctrl-C discards the statement being typed, or cancels
// the one that is running.
func (sh *Shell) RunInteractive(ctx context.Context, historyFile string, saveHistory bool) error {
	// An interrupt between two statements must not end the process either.
	_, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()

	editor := sh.newEditor(ctx, historyFile, saveHistory)
	sh.screen.keys = os.Stdin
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
		if err := sh.runTyped(ctx, spellHelp(typed)); errors.Is(err, errExit) {
			return nil
		} else if err != nil {
			sh.say(err.Error())
		}
	}
}

func (sh *Shell) newEditor(ctx context.Context, historyFile string, saveHistory bool) *readline.Shell {
	editor := readline.NewShell()
	editor.Prompt.Primary(sh.prompt)
	editor.AcceptMultiline = func(typed []rune) bool {
		complete, wantsRows := isComplete(spellHelp(string(typed)))
		if wantsRows {
			editor.Hint.SetTemporary(`Type the rows, and then \. on a line by itself.`)
		} else if !complete {
			editor.Hint.SetTemporary("A statement runs when it ends with a semicolon.")
		}
		return complete
	}
	maps.Copy(editor.Config.Vars, map[string]any{
		"enable-bracketed-paste": true, // or a pasted tab would ask for completion

		// Left to its defaults, the editor takes é for Alt-i.
		"convert-meta": false,
		"input-meta":   true,
		"output-meta":  true,

		// The editor would grey what follows a #, colour or not. This matches nothing.
		"comment-begin": `\b\B`,
	})
	if sh.Color {
		editor.SyntaxHighlighter = func(typed []rune) string { return highlight(string(typed)) }
	} else {
		// The editor's incremental search and its marks for further lines are always in colour.
		for key, action := range map[string]string{`\C-r`: "history-substring-search-backward", `\C-s`: "history-substring-search-forward"} {
			_ = editor.Config.Bind("emacs", inputrc.Unescape(key), action, false) // cannot fail
		}
		editor.Prompt.Secondary(func() string { return "" })
	}
	editor.Keymap.Register(map[string]func(){
		"complete":    func() { sh.completeAtCursor(ctx, editor) },
		"self-insert": insertWhole(editor),
	})
	// The arrows move within a statement before they leave it for another.
	for key, action := range map[string]string{"A": "up-line-or-history", "B": "down-line-or-history"} {
		for _, prefix := range []string{`\M-[`, `\M-O`} {
			_ = editor.Config.Bind("emacs", inputrc.Unescape(prefix+key), action, false) // cannot fail
		}
	}

	history, err := openHistory(historyFile, saveHistory)
	if err != nil {
		sh.say("Warning: history will not be saved: " + err.Error())
	}
	editor.History.Add("history", history)
	sh.history.entries = history
	return editor
}

// insertWhole returns the command that types a character. The editor's own drops
// all but the first code point, such as an accent or a vowel sign, and moves the
// cursor by columns where it counts code points.
func insertWhole(editor *readline.Shell) func() {
	insertASCII := editor.Keymap.Commands()["self-insert"]
	return func() {
		if character := editor.Keys.Caller(); slices.Max(character) < utf8.RuneSelf {
			insertASCII()
		} else {
			editor.History.SkipSave()
			editor.Cursor().InsertAt(character...)
		}
	}
}

func (sh *Shell) prompt() string {
	prompt := "cqlsh"
	if sh.Role != "" {
		prompt = sh.Role + "@" + prompt
	}
	if sh.keyspace != "" {
		prompt += ":" + sh.keyspace
	}
	return texttable.Escape(prompt) + "> "
}

// completeAtCursor types as much as all the completions share, or else lists them.
// The editor's own completion would erase a word that lacks only its last letter.
func (sh *Shell) completeAtCursor(ctx context.Context, editor *readline.Shell) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	line, cursor := editor.Line(), editor.Cursor()
	before, after := string((*line)[:cursor.Pos()]), string((*line)[cursor.Pos():])
	partial, choices := sh.complete(ctx, before, after)
	editor.Hint.Reset()
	if shared := sharedPrefix(choices); len(shared) > len(partial) {
		if strings.HasPrefix(after, " ") {
			shared = strings.TrimSuffix(shared, " ")
		}
		before = strings.TrimSuffix(before, partial) + shared
		line.Set([]rune(before + after)...)
		cursor.Set(utf8.RuneCountInString(before))
	} else if len(choices) > 1 {
		editor.Hint.SetTemporary(listChoices(choices))
	}
}

// runTyped runs the statements of one entry, up to the first that fails.
func (sh *Shell) runTyped(ctx context.Context, typed string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	_, err := sh.runAll(ctx, newScript(strings.NewReader(typed), new(bool)))
	return cmp.Or(sh.settle(), err)
}

// spellHelp replaces the question mark that cqlsh takes for HELP.
func spellHelp(typed string) string {
	if topic, ok := strings.CutPrefix(typed, "?"); ok {
		return "HELP " + topic
	}
	return typed
}

// isComplete reports whether an entry can run, or else whether it is a COPY that
// lacks the end of its rows.
func isComplete(typed string) (complete, wantsRows bool) {
	var statements string
	for line := range strings.Lines(typed) {
		if wantsRows {
			wantsRows = !csvcopy.IsEndMark(line)
			continue
		}
		statements += line
		if strings.Contains(strings.ToUpper(line), "STDIN") && endsWithCopyFromStdin(statements) {
			statements, wantsRows = "", true
		}
	}
	return !wantsRows && cql.IsComplete(statements, lineCommands()...), wantsRows
}

func endsWithCopyFromStdin(statements string) bool {
	var last cql.Piece
	for splitter := cql.NewSplitter(strings.NewReader(statements), lineCommands()...); ; {
		piece, err := splitter.Next()
		if err != nil {
			return last.Command && csvcopy.ReadsStdin(last.Text)
		}
		last = piece
	}
}
