package shell

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/nodetool"
)

// command is a line that the shell runs itself. It needs no semicolon.
type command struct {
	name, arguments, summary string
	run                      func(sh *Shell, ctx context.Context, args []string) error
}

func commands() []command {
	return []command{
		{"NODETOOL", "command ...", "Run cfstats, tombstones, compact and others", (*Shell).nodetool},
		{"COPY", "table FROM | TO 'file'", "Import or export CSV", (*Shell).copyCSV},
		{"ECHO", "ON | OFF", "Print a script's text as it runs", (*Shell).setEcho},
		{"TRACING", "ON | OFF", "Show the files and tombstones that are read", (*Shell).setTracing},
		{"EXPIRY", "ON | OFF", "Show each cell's remaining life", (*Shell).setExpiry},
		{"EXPAND", "ON | OFF", "Print each row as a list of columns", (*Shell).setExpand},
		{"PAGING", "ON | OFF | lines", "Pause after each screen of a result", (*Shell).setPaging},
		{"SOURCE", "'file'", "Run a script", (*Shell).source},
		{"CAPTURE", "'file' | OFF", "Append query results to a file", (*Shell).setCapture},
		{"CONSISTENCY", "level", "Set the consistency level, for a cluster", (*Shell).setConsistency},
		{"SERIAL", "CONSISTENCY level", "Set the consistency level of conditions", (*Shell).setSerialConsistency},
		{"LOGIN", "role ['password']", "Log in to the server as another role", (*Shell).login},
		{"SHOW", "VERSION | HOST | ...", "Show a version, store, trace or replicas", (*Shell).show},
		{"DEBUG", "ON | OFF", "Report how long each statement takes", (*Shell).setDebug},
		{"HISTORY", "count", "List the latest entries that were typed", (*Shell).listHistory},
		{"UNICODE", "", "Explain how text is printed", (*Shell).explainText},
		{"CLEAR", "", "Clear the screen", (*Shell).clear},
		{"CLS", "", "The same as CLEAR", (*Shell).clear},
		{"HELP", "topic", "Give examples of a command or a statement", (*Shell).help},
		{"EXIT", "", "Leave the shell", (*Shell).exit},
		{"QUIT", "", "The same as EXIT, or Ctrl-D", (*Shell).exit},
	}
}

func commandNames() []string {
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

// lineCommands returns the first words of what ends with its line.
func lineCommands() []string { return append(commandNames(), "DESC", "DESCRIBE") }

// token matches a word of a command in single quotes, then a comment, where --
// before a word is a flag, then any other word.
var token = regexp.MustCompile(`'((?:[^']|'')*)'|/\*.*?\*/|//.*|--(?:\s.*|$)|((?:[^\s/]|/[^\s/*])+)`)

func splitWords(line string) (words []string) {
	for _, match := range token.FindAllStringSubmatch(line, -1) {
		if match[2] != "" {
			words = append(words, match[2])
		} else if match[0][0] == '\'' {
			words = append(words, strings.ReplaceAll(match[1], "''", "'"))
		}
	}
	return words
}

// endsInComment reports whether a command has a comment that runs to the end of
// its line. Only NODETOOL has flags.
func endsInComment(line string) bool {
	return slices.ContainsFunc(token.FindAllStringSubmatch(line, -1), func(match []string) bool {
		isFlag := match[2] != "" && startsWith(line, "NODETOOL")
		return strings.HasPrefix(match[0], "//") || strings.HasPrefix(match[0], "--") && !isFlag
	})
}

func (sh *Shell) runCommand(ctx context.Context, line string) error {
	words, all := splitWords(line), commands()
	i := slices.IndexFunc(all, func(c command) bool { return strings.EqualFold(c.name, words[0]) })
	switch {
	case i < 0:
		return fmt.Errorf("unknown command %s; HELP lists the commands", words[0])
	case all[i].name == "COPY":
		return all[i].run(sh, ctx, []string{line})
	case all[i].arguments == "" && len(words) > 1:
		return fmt.Errorf("%s takes no arguments", all[i].name)
	}
	return all[i].run(sh, ctx, words[1:])
}

func (sh *Shell) nodetool(ctx context.Context, args []string) error {
	return nodetool.Run(ctx, sh.session, sh.out, sh.messages, args...)
}

// errExit ends a script or an interactive shell, successfully.
var errExit = errors.New("exit")

func (*Shell) exit(context.Context, []string) error { return errExit }

func (sh *Shell) clear(context.Context, []string) error {
	if sh.screen.terminal == nil {
		return nil
	}
	_, err := sh.out.WriteString("\x1b[H\x1b[2J")
	return err
}
