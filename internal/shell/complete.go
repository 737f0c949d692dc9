package shell

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

const (
	completionTimeout = 2 * time.Second // for reading the schema
	maxChoices        = 60              // to list
)

// completion is the statement around the word being completed. The grammar says
// which keywords can come next and whether a name can; the words before it say
// of what.
type completion struct {
	sh *Shell

	before  []cql.Word // with no comments
	all     []cql.Word // before, and those after the cursor
	partial string
}

// complete returns the partial word that ends before, and what it can become. A
// choice ends with a space unless more is to be typed against it.
func (sh *Shell) complete(ctx context.Context, before, after string) (partial string, choices []string) {
	c := completion{sh: sh, before: cql.Words(before)}
	if n := len(c.before) - 1; n >= 0 && c.before[n].End() == len(before) && c.before[n].Class != cql.MarkClass {
		if c.before[n].Class == cql.CommentClass {
			return "", nil
		}
		c.partial, c.before = c.before[n].Text, c.before[:n]
	}
	c.before = lastStatement(withoutComments(c.before))
	c.all = slices.Concat(c.before, withoutComments(cql.Words(after)))

	for _, choice := range c.choices(ctx) {
		// A name that a terminal would act on is not typed for the user.
		if strings.HasPrefix(strings.ToLower(choice), strings.ToLower(c.partial)) && texttable.Escape(choice) == choice {
			choices = append(choices, choice)
		}
	}
	slices.Sort(choices)
	return c.partial, slices.Compact(choices)
}

func withoutComments(words []cql.Word) []cql.Word {
	return slices.DeleteFunc(words, func(w cql.Word) bool { return w.Class == cql.CommentClass })
}

// lastStatement returns the words after the last semicolon, so that a write in
// a batch is completed as it would be alone.
func lastStatement(words []cql.Word) []cql.Word {
	for i, word := range slices.Backward(words) {
		if word.Text == ";" {
			return words[i+1:]
		}
	}
	return words
}

func (c *completion) choices(ctx context.Context) []string {
	if len(c.before) > 0 && slices.Contains(commandNames(), c.word(0)) {
		return c.arguments(ctx)
	}
	if c.follows("{", ",", ":") && c.has("WITH") {
		return c.optionEntries()
	}
	var text strings.Builder
	for _, word := range c.before {
		text.WriteString(word.Text + " ")
	}
	next := cql.Continue(text.String())
	choices := spaced(next.Keywords...)
	switch {
	case len(c.before) == 0:
		return slices.Concat(choices, spaced(commandNames()...), spaced("APPLY BATCH"))
	case next.Type:
		return slices.Concat(types.ScalarNames(), []string{"frozen<", "list<", "map<", "set<", "tuple<", "vector<"},
			c.list(ctx, "type_name", "types", c.sh.keyspace))
	case next.Name:
		names := c.names(ctx)
		// Until a letter asks for them, keywords would only crowd the names.
		if c.partial == "" && len(names) > 0 {
			return names
		}
		return append(choices, names...)
	}
	return choices
}

// word returns the word at index i, in upper case. A negative index counts back
// from the cursor.
func (c *completion) word(i int) string {
	if i < 0 {
		i += len(c.before)
	}
	if i < 0 || i >= len(c.before) {
		return ""
	}
	return strings.ToUpper(c.before[i].Text)
}

func (c *completion) has(word string) bool {
	return slices.ContainsFunc(c.before, func(w cql.Word) bool { return strings.EqualFold(w.Text, word) })
}

// follows reports whether the last word, IF [NOT] EXISTS aside, is one of these.
func (c *completion) follows(words ...string) bool {
	i := -1
	if c.word(i) == "EXISTS" {
		if i -= 2; c.word(i) == "IF" {
			i--
		}
	}
	return slices.Contains(words, c.word(i))
}

func spaced(words ...string) []string {
	choices := make([]string, len(words))
	for i, word := range words {
		choices[i] = word + " "
	}
	return choices
}

// sharedPrefix returns what all the choices start with, in the first one's case.
func sharedPrefix(choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	shared := []rune(choices[0])
	for _, choice := range choices[1:] {
		for !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(string(shared))) {
			shared = shared[:len(shared)-1]
		}
	}
	return string(shared)
}

func listChoices(choices []string) string {
	lines := texttable.Columns(choices[:min(len(choices), maxChoices)], listingWidth)
	if more := len(choices) - maxChoices; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\r\n")
}
