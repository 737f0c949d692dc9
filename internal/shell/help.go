package shell

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// helpText is a series of topics. Each starts with "# " and its names.
//
//go:embed help.txt
var helpText string

func helpTopics() map[string]string {
	topics := make(map[string]string)
	for _, topic := range strings.Split("\n"+helpText, "\n# ")[1:] {
		names, text, _ := strings.Cut(topic, "\n")
		for name := range strings.FieldsSeq(names) {
			topics[name] = strings.TrimSpace(text)
		}
	}
	return topics
}

func helpTopicNames() []string { return slices.Sorted(maps.Keys(helpTopics())) }

const statementHelp = `
A CQL statement ends with a semicolon and may span lines. Tab completes a word,
Ctrl-R searches the history, and Ctrl-C cancels.
  CREATE KEYSPACE app
    WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
  USE app;
  CREATE TABLE sessions (id text PRIMARY KEY, email text);
  INSERT INTO sessions (id, email) VALUES ('abc', 'a@example.com') USING TTL 60;
  SELECT id, email, TTL(email) FROM sessions;
  DESCRIBE TABLES;
  ADVANCE CLOCK 1m;  -- in a store created with --test-clock

Topics:
`

func (sh *Shell) help(_ context.Context, args []string) error {
	if len(args) > 0 {
		return sh.helpOn(args[0])
	}
	return sh.paged(sh.listCommands)
}

func (sh *Shell) listCommands() error {
	out := sh.remarks()
	fmt.Fprintln(out, "\nShell commands:")
	for _, c := range commands() {
		fmt.Fprintf(out, "  %-33s %s\n", c.name+" "+c.arguments, c.summary)
	}
	_, err := fmt.Fprintf(out, "%s  %s\n\n", statementHelp, strings.Join(texttable.Columns(helpTopicNames(), listingWidth), "\n  "))
	return err
}

func (sh *Shell) explainText(context.Context, []string) error { return sh.helpOn("UNICODE") }

// helpOn takes cqlsh's topics, such as CREATE_TABLE, by their first word.
func (sh *Shell) helpOn(topic string) error {
	name, _, _ := strings.Cut(strings.ToUpper(topic), "_")
	text, ok := helpTopics()[name]
	if !ok {
		return fmt.Errorf("no help on %s%s; HELP lists the topics", topic, cqlerr.Suggest(name, helpTopicNames()))
	}
	_, err := fmt.Fprintf(sh.remarks(), "\n%s\n\n", text)
	return err
}
