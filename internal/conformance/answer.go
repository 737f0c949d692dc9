package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

const (
	separator = " | "
	masked    = "…"
)

// refusalLines renders a refusal. Any other error ends the run.
func refusalLines(err error) ([]string, error) {
	refusal, ok := errors.AsType[*cqlerr.Error](err)
	if !ok {
		return nil, err
	}
	return []string{fmt.Sprintf("%v: %s", refusal.Code, refusal.Message)}, nil
}

func preparedLines(p *session.Prepared) []string {
	lines := []string{"prepared"}
	if len(p.Parameters) > 0 {
		lines = append(lines, "parameters: "+header(p.Parameters))
	}
	if len(p.PartitionKey) > 0 {
		lines = append(lines, fmt.Sprint("partition key: ", p.PartitionKey))
	}
	if len(p.Columns) > 0 {
		lines = append(lines, "columns: "+header(p.Columns))
	}
	return lines
}

// headLines renders what comes before any rows.
func headLines(page *session.Result) []string {
	switch c := page.SchemaChange; {
	case page.Columns != nil:
		return []string{header(page.Columns)}
	case c != nil:
		return []string{c.Change + " " + c.Target + " " + strings.TrimSuffix(c.Keyspace+"."+c.Name, ".")}
	case page.Keyspace != "":
		return []string{"USING " + page.Keyspace}
	}
	return nil
}

func warningLines(warnings []string) []string { return marked("Warning:", warnings) }

func header(columns []session.Column) string {
	fields := make([]string, len(columns))
	for i, c := range columns {
		fields[i] = c.Name + " " + wireName(c.Type)
	}
	return strings.Join(fields, separator)
}

// wireName names t without saying what is frozen, as the protocol does not.
func wireName(t *types.Type) string {
	if t.IsScalar() || t.Kind == types.KindUDT {
		return t.Name
	}
	var args []string
	for _, elem := range t.Elems {
		args = append(args, wireName(elem))
	}
	if t.Kind == types.KindVector {
		args = append(args, fmt.Sprint(t.Dimension))
	}
	family, _, _ := strings.Cut(strings.TrimPrefix(t.String(), "frozen<"), "<")
	return family + "<" + strings.Join(args, ", ") + ">"
}

func rowLines(page *session.Result, asHex bool) []string {
	var lines []string
	for i := range page.Len() {
		fields := make([]string, len(page.Columns))
		for j, value := range page.Row(i) {
			switch t := page.Columns[j].Type; {
			case value == nil:
				fields[j] = "null"
			case asHex || len(value) == 0 && t != types.Text && t != types.ASCII:
				fields[j] = fmt.Sprintf("0x%x", value)
			default:
				fields[j] = t.CQL(value)
			}
		}
		lines = append(lines, strings.Join(fields, separator))
	}
	return lines
}

// normalize masks an answer, and splits the values that span lines.
func (s *step) normalize(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	text := strings.Join(lines, "\n")
	if s.mask != nil {
		text = s.mask.ReplaceAllLiteralString(text, masked)
	}
	return strings.Split(text, "\n")
}

// message matches the start of an error or a warning.
var message = regexp.MustCompile(`^([A-Z][A-Za-z0-9]+): `)

// expected returns what Mayfly must answer.
func (s *step) expected() []string {
	if s.differs != "" {
		return s.mayfly
	}
	for i, line := range s.cassandra {
		switch class := message.FindString(line); {
		case class != "" && s.phrase != "":
			return append(slices.Clone(s.cassandra[:i]), class+s.phrase)
		case class == cqlerr.Syntax.Error()+": ":
			return []string{class}
		}
	}
	return s.cassandra
}

// Agree reports whether Mayfly's answer would pass for the one recorded from
// Cassandra, under a @phrase unless that is empty.
func Agree(cassandra, mayfly []string, phrase string) bool {
	return matches((&step{cassandra: cassandra, phrase: phrase}).expected(), mayfly)
}

// IsRefusal reports whether an answer, given without warnings, is an error.
func IsRefusal(answer []string) bool { return len(answer) > 0 && message.MatchString(answer[0]) }

// matches reports whether got is want, but for hints after a final message.
func matches(want, got []string) bool {
	if slices.ContainsFunc(want, message.MatchString) {
		return strings.HasPrefix(strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return slices.Equal(want, got)
}
