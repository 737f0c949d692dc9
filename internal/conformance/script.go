// Package conformance checks a session against answers recorded from a real
// Cassandra.
//
// [Parse] reads a [Script], whose format docs/conformance.md describes. A
// [Target] runs its steps on any session, [Script.Record] stores the answers
// and [Script.Replay] reports those that differ.
package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The marks that start the lines of an answer.
const (
	cassandraMark = ">"
	mayflyMark    = "<"
)

// Script is a sequence of steps that run in a keyspace of their own.
type Script struct {
	Keyspace string

	steps   []*step
	trailer []string // comments after the last step
}

// step is a statement or an action, and what is expected of it.
type step struct {
	line   int
	source []string // as written, from the comments before it up to its answers

	cql    string
	action string        // flush, compact or wait, if there is no statement
	wait   time.Duration // how long to wait

	as       []string // the role that runs the statement, and its password
	prepare  bool
	bind     []string
	pageSize *int
	hex      bool
	warnings bool
	mask     *regexp.Regexp
	phrase   string
	differs  string

	cassandra, mayfly []string
}

// Parse reads the script with this name.
func Parse(name, text string) (*Script, error) {
	script := &Script{Keyspace: "conf_" + name}
	var current *step
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		var err error
		switch {
		case line == "" || line[0] == '#':
			script.trailer, current = append(script.trailer, line), nil
		case !strings.ContainsRune(" @"+cassandraMark+mayflyMark, rune(line[0])):
			current = &step{line: i + 1, source: append(script.trailer, line)}
			script.steps, script.trailer = append(script.steps, current), nil
			err = current.begin(line)
		case current == nil || current.action != "":
			err = errors.New("this line belongs to no statement")
		default:
			err = current.add(line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return script, nil
}

func (s *step) begin(line string) (err error) {
	action, isAction := strings.CutPrefix(line, "!")
	length, isWait := strings.CutPrefix(action, "wait ")
	switch {
	case !isAction:
		s.cql = line
	case isWait:
		s.action = "wait"
		s.wait, err = time.ParseDuration(length)
	case action == "flush" || action == "compact":
		s.action = action
	default:
		err = fmt.Errorf("unknown action %s", line)
	}
	return err
}

func (s *step) add(line string) error {
	mark, rest := line[:1], strings.TrimPrefix(line[1:], " ")
	switch mark {
	case cassandraMark:
		s.cassandra = append(s.cassandra, rest)
	case mayflyMark:
		if s.differs == "" {
			return errors.New("an answer of Mayfly's own needs @differs and a reason")
		}
		s.mayfly = append(s.mayfly, rest)
	case "@":
		s.source = append(s.source, line)
		return s.setOption(rest)
	default:
		s.source = append(s.source, line)
		s.cql += "\n" + line
	}
	return nil
}

func (s *step) setOption(option string) (err error) {
	switch name, argument, hasArgument := strings.Cut(option, " "); {
	case option == "prepare":
		s.prepare = true
	case option == "hex":
		s.hex = true
	case option == "warnings":
		s.warnings = true
	case name == "bind" && hasArgument:
		s.bind = strings.Split(argument, separator)
	case name == "as" && len(strings.Fields(argument)) == 2:
		s.as = strings.Fields(argument)
	case name == "page":
		s.pageSize = new(int)
		*s.pageSize, err = strconv.Atoi(argument)
	case name == "mask" && hasArgument:
		s.mask, err = regexp.Compile(argument)
	case name == "phrase" && hasArgument:
		s.phrase = argument
	case name == "differs" && hasArgument:
		s.differs = argument
	default:
		err = fmt.Errorf("unknown or incomplete option @%s", option)
	}
	return err
}

// String returns the script as Parse reads it.
func (s *Script) String() string {
	var lines []string
	for _, step := range s.steps {
		lines = append(lines, step.source...)
		lines = append(lines, marked(cassandraMark, step.cassandra)...)
		lines = append(lines, marked(mayflyMark, step.mayfly)...)
	}
	return strings.Join(append(lines, s.trailer...), "\n") + "\n"
}

func marked(mark string, answer []string) []string {
	lines := make([]string, len(answer))
	for i, line := range answer {
		lines[i] = mark
		if line != "" {
			lines[i] += " " + line
		}
	}
	return lines
}
