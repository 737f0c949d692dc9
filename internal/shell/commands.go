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
		{"NODETOOL", "command ...", "Run cfstats, tombstones, compact...; NODETOOL help lists them", (*Shell).nodetool},
		{"ECHO", "ON | OFF", "Print a script's comments and statements as it runs", (*Shell).setEcho},
		{"TRACING", "ON | OFF", "Show the files, blocks and tombstones that each statement reads", (*Shell).setTracing},
		{"HELP", "", "Print this text", (*Shell).help},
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

func (sh *Shell) runCommand(ctx context.Context, line string) error {
	words, all := splitWords(line), commands()
	i := slices.IndexFunc(all, func(c command) bool { return strings.EqualFold(c.name, words[0]) })
	switch {
	case i < 0:
		return fmt.Errorf("unknown command %s; HELP lists the commands", words[0])
	case all[i].arguments == "" && len(words) > 1:
		return fmt.Errorf("%s takes no arguments", all[i].name)
	}
	return all[i].run(sh, ctx, words[1:])
}

func (sh *Shell) nodetool(ctx context.Context, args []string) error {
	return nodetool.Run(ctx, sh.session, sh.out, sh.messages, args...)
}

func (sh *Shell) setEcho(_ context.Context, args []string) error {
	return setSwitch("ECHO", &sh.echo, args)
}

func (sh *Shell) setTracing(_ context.Context, args []string) error {
	return setSwitch("TRACING", &sh.tracing, args)
}

func setSwitch(command string, on *bool, args []string) error {
	setting := strings.ToUpper(strings.Join(args, " "))
	if setting != "ON" && setting != "OFF" {
		return errors.New(command + " takes ON or OFF")
	}
	*on = setting == "ON"
	return nil
}

// errExit ends a script or an interactive shell, successfully.
var errExit = errors.New("exit")

func (*Shell) exit(context.Context, []string) error { return errExit }

const statementHelp = `
A CQL statement ends with a semicolon and may span lines. Ctrl-C cancels it.
  CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
  USE app;
  CREATE TABLE sessions (id text PRIMARY KEY, email text);
  INSERT INTO sessions (id, email) VALUES ('abc', 'a@example.com') USING TTL 3600;
  SELECT id, email, TTL(email) FROM sessions;
  DESCRIBE TABLES;
  ADVANCE CLOCK 1h;  -- in a store created with --test-clock

`

func (sh *Shell) help(context.Context, []string) error {
	fmt.Fprintln(sh.out, "\nShell commands:")
	for _, c := range commands() {
		fmt.Fprintf(sh.out, "  %-22s%s\n", c.name+" "+c.arguments, c.summary)
	}
	_, err := sh.out.WriteString(statementHelp)
	return err
}
