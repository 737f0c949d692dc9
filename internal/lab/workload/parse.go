package workload

import (
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

func (p *parser) document() {
	root := p.root()
	if root == nil {
		return
	}
	p.mapping(root, fields{
		"name":        func(n *yaml.Node) { p.Name = p.text(n) },
		"description": func(n *yaml.Node) { p.Description = strings.TrimSpace(p.text(n)) },
		"days":        func(n *yaml.Node) { p.Days = p.number(n, p.text(n), 0.01, MaxDays) },
		"scale":       func(n *yaml.Node) { p.Scale = int(p.integer(n, 1, MaxScale)) },
		"step":        func(n *yaml.Node) { p.Step = p.period(n, time.Second).Truncate(time.Millisecond) },
		"schema":      func(n *yaml.Node) { p.schema = p.statements(n, checkSchema) },
		"operations": func(n *yaml.Node) {
			for _, item := range p.content(n, yaml.SequenceNode, "a list of operations, each after a dash") {
				p.operations = append(p.operations, p.operation(item))
			}
		},
	}, "schema", "operations")
	for _, name := range p.used {
		if !p.made[name.Value] {
			p.fail(name, "no value is {next: %s}%s", name.Value, cqlerr.Suggest(name.Value, slices.Collect(maps.Keys(p.made))))
		}
	}
}

// forever is later than any run ends.
const forever = 2 * MaxDays * Day

func (p *parser) operation(n *yaml.Node) operation {
	op := operation{until: forever, period: forever, part: forever}
	given := p.mapping(n, fields{
		"cql": func(n *yaml.Node) {
			if all := p.statements(n, checkOperation); len(all) == 1 {
				op.statement = all[0]
			} else {
				p.fail(n, "an operation is one statement, or one batch")
			}
		},
		"rate":   func(n *yaml.Node) { op.perSecond = p.rate(n) },
		"values": func(n *yaml.Node) { op.values = p.values(n) },
		"from":   func(n *yaml.Node) { op.from = p.period(n, 0) },
		"until":  func(n *yaml.Node) { op.until = p.period(n, 0) },
		"every":  func(n *yaml.Node) { op.period = p.period(n, time.Second) },
		"for":    func(n *yaml.Node) { op.part = p.period(n, time.Second) },
	}, "cql", "rate")
	switch {
	case slices.Contains(given, "every") != slices.Contains(given, "for") || op.part > op.period:
		p.fail(n, "every and for go together, and for is the shorter")
	case op.until <= op.from:
		p.fail(n, "until must be later than from")
	}
	return op
}

var rateUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": Day}

func (p *parser) rate(n *yaml.Node) (perSecond float64) {
	count, unit, _ := strings.Cut(p.text(n), "/")
	period, known := rateUnits[strings.TrimSpace(unit)]
	if !known {
		p.fail(n, "expected a rate such as 20/s, 5/m, 100/h or 2/d, not %q", n.Value)
	}
	return p.number(n, count, 0.001, 1e9) / period.Seconds()
}

// statements splits and checks the CQL in n.
func (p *parser) statements(n *yaml.Node, check func(string, cql.Statement) error) (all []statement) {
	linesBefore := n.Line - 1
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		linesBefore++ // the text starts below its | or >
	}
	for splitter := cql.NewSplitter(strings.NewReader(p.text(n))); p.err == nil; {
		piece, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			p.fail(n, "%v", err)
			break
		}
		piece.Start.Line += linesBefore
		parsed, err := cql.Parse(piece.Text)
		if err == nil {
			err = check(piece.Text, parsed.Statement)
		}
		if all = append(all, statement{piece}); err != nil {
			p.err = p.errorIn(statement{piece}, err)
		}
	}
	if len(all) == 0 {
		p.fail(n, "expected CQL")
	}
	return all
}

func checkSchema(_ string, s cql.Statement) error {
	switch s.(type) {
	case *cql.CreateKeyspace, *cql.Use, *cql.CreateTable, *cql.CreateType, *cql.CreateIndex, *cql.CreateExpiry:
		return nil
	}
	return errors.New("a schema has only USE and CREATE KEYSPACE, TABLE, TYPE, INDEX and EXPIRY")
}

// unrepeatable finds, in its group, a call that is outside quotes and comments.
var unrepeatable = regexp.MustCompile(
	`(?is)'[^']*'|"[^"]*"|\$\$.*?\$\$|/\*.*?\*/|(?:--|//)[^\n]*|\b(uuid|now|current_?timeuuid)\s*\(`)

func checkOperation(text string, s cql.Statement) error {
	for _, match := range unrepeatable.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			return errors.New(match[1] + "() differs from run to run: bind a value such as {next: id} or {ago: 0s}, or use currentTimestamp()")
		}
	}
	switch s.(type) {
	case *cql.Select, *cql.Insert, *cql.Update, *cql.Delete, *cql.Batch, *cql.Expire, *cql.Persist:
		return nil
	}
	return errors.New("an operation is SELECT, INSERT, UPDATE, DELETE, EXPIRE, PERSIST or a batch")
}
