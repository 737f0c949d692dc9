package workload

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// parser fills in a Workload from YAML nodes. It keeps the first mistake, and
// goes on with zero values.
type parser struct {
	*Workload
	err error

	// made has the sequences that some value adds to, and used names the others' too.
	made map[string]bool
	used []*yaml.Node
}

func (p *parser) fail(n *yaml.Node, format string, args ...any) {
	if p.err == nil {
		p.err = p.errorAt(n.Line, fmt.Errorf(format, args...))
	}
}

// root returns the file's one document, or nil.
func (p *parser) root() *yaml.Node {
	documents, err := decode(p.Source)
	switch {
	case err != nil:
		p.err = p.errorAt(lineOf(err, p.Source), errors.New(yamlPrefix.ReplaceAllString(err.Error(), "")))
	case len(documents) == 0:
		p.err = p.errorAt(1, errors.New("the workload is empty"))
	case len(documents) > 1:
		p.fail(documents[1], "a workload is one YAML document")
	default:
		return documents[0].Content[0]
	}
	return nil
}

var yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

func decode(source string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// lineOf returns the first line by which source has the given mistake. The YAML
// library names no line for some, and for others the start of the enclosing block.
func lineOf(mistake error, source string) int {
	lines := slices.Collect(strings.Lines(source))
	return sort.Search(len(lines), func(count int) bool {
		_, err := decode(strings.Join(lines[:count], ""))
		return err != nil && err.Error() == mistake.Error()
	})
}

// content returns the children of n, which must be of a kind.
func (p *parser) content(n *yaml.Node, kind yaml.Kind, want string) []*yaml.Node {
	if n = resolved(n); n.Kind != kind || len(n.Content) == 0 {
		p.fail(n, "expected %s", want)
	}
	if p.err != nil {
		return nil
	}
	return n.Content
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// pairs visits the entries of a mapping, in order.
func (p *parser) pairs(n *yaml.Node, want string, visit func(key, value *yaml.Node)) {
	seen := map[string]bool{}
	for pair := range slices.Chunk(p.content(n, yaml.MappingNode, want), 2) {
		if seen[p.text(pair[0])] {
			p.fail(pair[0], "%s is given twice", pair[0].Value)
		}
		seen[pair[0].Value] = true
		visit(pair[0], resolved(pair[1]))
	}
}

// fields has the reader of each key that a mapping may have.
type fields map[string]func(*yaml.Node)

// mapping reads n, and returns the keys that it has.
func (p *parser) mapping(n *yaml.Node, readers fields, required ...string) (given []string) {
	known := slices.Sorted(maps.Keys(readers))
	p.pairs(n, "a mapping with some of "+strings.Join(known, ", "), func(key, value *yaml.Node) {
		if read := readers[key.Value]; read != nil {
			given = append(given, key.Value)
			read(value)
		} else {
			p.fail(key, "unknown key %s%s; here the keys are %s", key.Value, cqlerr.Suggest(key.Value, known), strings.Join(known, ", "))
		}
	})
	for _, key := range required {
		if !slices.Contains(given, key) {
			p.fail(n, "%s is missing", key)
		}
	}
	return given
}

func (p *parser) text(n *yaml.Node) string {
	if n = resolved(n); n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		p.fail(n, "expected a single value")
	}
	return n.Value
}

// number reads text, which is all or part of n.
func (p *parser) number(n *yaml.Node, text string, least, most float64) float64 {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if inRange := number >= least && number <= most; err != nil || !inRange {
		p.fail(n, "expected a number from %s to %s, not %q",
			strconv.FormatFloat(least, 'f', -1, 64), strconv.FormatFloat(most, 'f', -1, 64), text)
		return least
	}
	return number
}

// maxInteger keeps integers exact as floats.
const maxInteger = 1e15

func (p *parser) integer(n *yaml.Node, least, most int64) int64 {
	number := p.number(n, p.text(n), float64(least), float64(most))
	if number != float64(int64(number)) {
		p.fail(n, "expected a whole number, not %s", n.Value)
	}
	return int64(number)
}

// parsePeriod reads a duration as CQL does: a bare integer is seconds.
func parsePeriod(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.SecondsPeriod(seconds)
	}
	span, err := types.ParseSpan(text)
	if err != nil {
		return 0, fmt.Errorf("expected a duration such as 90s, 1h30m or 7d, not %q", text)
	}
	return span.Period()
}

func (p *parser) period(n *yaml.Node, least time.Duration) time.Duration {
	period, err := parsePeriod(p.text(n))
	if err != nil {
		p.fail(n, "%v", err)
	} else if period < least || period > MaxDays*Day {
		p.fail(n, "expected a duration from %v to %dd, not %s", least, MaxDays, n.Value)
	}
	return max(period, least)
}

// interval reads [least, most], or one value that is both.
func (p *parser) interval(n *yaml.Node, read func(*yaml.Node) int64) (least, most int64) {
	if n.Kind != yaml.SequenceNode {
		return read(n), read(n)
	}
	if len(n.Content) == 2 {
		least, most = read(n.Content[0]), read(n.Content[1])
	}
	if len(n.Content) != 2 || least > most {
		p.fail(n, "expected [least, most]")
	}
	return least, most
}
