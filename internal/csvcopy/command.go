package csvcopy

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
)

// Syntax is the form of the command.
const Syntax = "COPY table [(column, ...)] FROM | TO 'file' | STDIN | STDOUT [WITH option = value [AND ...]]"

type direction uint8

const (
	from direction = 1 << iota
	to
)

func (d direction) String() string { return map[direction]string{from: "FROM", to: "TO"}[d] }

// command is a parsed COPY.
type command struct {
	name      cql.Name
	columns   []string // nil means all
	direction direction
	path      string // empty for STDIN and STDOUT
	options
}

// token matches a comment, or else a string, a quoted name, a number, a word or a mark.
var token = regexp.MustCompile(`(?s)--[^\n]*|//[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|"(?:[^"]|"")+"|-?\d[\w.]*|\w+|\S)`)

// parser reads tokens until its first error, and nothing after it.
type parser struct {
	tokens []string
	err    error
}

func parseCommand(text string) (*command, error) {
	p, c := new(parser), &command{options: defaultOptions()}
	for _, match := range token.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			p.tokens = append(p.tokens, match[1])
		}
	}
	p.expect("COPY")
	if c.name.Name = p.name(); p.accept(".") {
		c.name = cql.Name{Keyspace: c.name.Name, Name: p.name()}
	}
	if p.accept("(") {
		for more := true; more; more = p.accept(",") {
			c.columns = append(c.columns, p.name())
		}
		p.expect(")")
	}
	switch {
	case p.accept("FROM"):
		c.direction, c.path = from, p.path("STDIN")
	case p.accept("TO"):
		c.direction, c.path = to, p.path("STDOUT")
	default:
		p.fail("FROM or TO")
	}
	if p.err != nil {
		return new(command), p.err
	}
	for more := p.accept("WITH"); more; more = p.accept("AND") {
		name := strings.ToUpper(p.name())
		p.expect("=")
		if value := p.value(); p.err == nil {
			p.err = c.set(c.direction, name, value)
		}
	}
	if p.accept(";"); len(p.tokens) > 0 {
		p.fail("the end of the command")
	}
	return c, p.err
}

// ReadsStdin reports whether a command is a COPY FROM STDIN.
func ReadsStdin(text string) bool {
	c, _ := parseCommand(text) // its rows follow it even if an option is wrong
	return c.direction == from && c.path == ""
}

// IsEndMark reports whether a line ends the rows of a COPY FROM STDIN.
func IsEndMark(line string) bool { return strings.TrimSpace(line) == `\.` }

func (p *parser) fail(wanted string) {
	found := "nothing"
	if len(p.tokens) > 0 {
		found = p.tokens[0]
	}
	if p.err == nil {
		p.err = fmt.Errorf("improper COPY command: expected %s and found %.40s; write, on one line, %s", wanted, found, Syntax)
	}
}

func (p *parser) accept(word string) bool {
	if p.err != nil || len(p.tokens) == 0 || !strings.EqualFold(p.tokens[0], word) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail(word)
	}
}

var (
	nameForm  = regexp.MustCompile(`^(?:\w|".)`)
	valueForm = regexp.MustCompile(`(?s)^(?:-?\w|'.)`)
	pathForm  = regexp.MustCompile(`^'(?:[^']|'')+'$`)
)

func (p *parser) take(form *regexp.Regexp, wanted string) string {
	if p.err != nil || len(p.tokens) == 0 || !form.MatchString(p.tokens[0]) {
		p.fail(wanted)
		return ""
	}
	text := p.tokens[0]
	p.tokens = p.tokens[1:]
	return text
}

func (p *parser) name() string {
	text := p.take(nameForm, "a name")
	if strings.HasPrefix(text, `"`) {
		return unquote(text, `"`)
	}
	return strings.ToLower(text)
}

func (p *parser) value() string { return unquote(p.take(valueForm, "a value"), "'") }

func (p *parser) path(stream string) string {
	if p.accept(stream) {
		return ""
	}
	return unquote(p.take(pathForm, "a file's name in single quotes, or "+stream), "'")
}

// unquote undoes CQL's quoting, if text has it.
func unquote(text, quote string) string {
	if len(text) < 2 || !strings.HasPrefix(text, quote) {
		return text
	}
	return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
}
