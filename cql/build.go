package cql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	g "github.com/mayfly-db/mayfly/grammar"
)

// builder turns a parse tree into a syntax tree. It must visit the parts of a
// statement in the order of the text, which numbers the bind markers. It stops
// by panicking with a refusal.
type builder struct {
	text    string
	markers []*Marker

	// replaceable counts the slots that any constant of their kind could fill.
	replaceable int

	// overloaded counts the calls and operators around the current node.
	overloaded int

	inSelector bool
}

type refusal struct{ err error }

func build(text string, root g.IRootContext, slots int) (parsed *Parsed, err error) {
	defer func() { err = caught[refusal](recover()).err }()
	if c := root.Unsupported(); c != nil {
		refuseFeature(c.GetStop().GetTokenType())
	}
	b := builder{text: text}
	tree := b.statement(root.Statement().GetChild(0))
	return &Parsed{Statement: tree, Markers: b.markers, Reusable: b.replaceable == slots}, nil
}

// fail stops with a syntax error at the start of c.
func (b *builder) fail(c antlr.ParserRuleContext, format string, args ...any) {
	panic(refusal{syntaxError(b.text, c.GetStart().(*token).offset, format, args...)})
}

// refuse stops with an error of class Invalid.
func refuse(message string) { panic(refusal{cqlerr.Invalid.Errorf("%s", message)}) }

// unsupportedFeatures is keyed by the keyword that gives each away.
var unsupportedFeatures = map[int]string{
	g.CqlLexerVIEW:      "Materialized views are",
	g.CqlLexerFUNCTION:  "User-defined functions are",
	g.CqlLexerAGGREGATE: "User-defined aggregates are",
	g.CqlLexerTRIGGER:   "Triggers are",
	g.CqlLexerIDENTITY:  "Identities are",
	g.CqlLexerMASKED:    "Dynamic data masking is",
	g.CqlLexerANN:       "Vector search (ORDER BY ... ANN OF) is",
	g.CqlLexerEXPR:      "Custom index expressions (WHERE expr(...)) are",
	g.CqlLexerCOMPACT:   "COMPACT STORAGE is",
	g.CqlLexerFUNCTIONS: "Permissions on functions are",
	g.CqlLexerMBEANS:    "Permissions on MBeans are",
}

func refuseFeature(keyword int) { refuse(unsupportedFeatures[keyword] + " not supported by Mayfly") }

func (b *builder) statement(c antlr.Tree) Statement {
	switch c := c.(type) {
	case *g.SelectRowsContext:
		return b.selectRows(c)
	case *g.InsertRowContext:
		return b.insertRow(c)
	case *g.UpdateRowsContext:
		return b.updateRows(c)
	case *g.DeleteRowsContext:
		return b.deleteRows(c)
	case *g.BatchContext:
		return b.batch(c)
	case *g.UseContext:
		return &Use{Keyspace: b.name(c.Name())}
	case *g.TruncateContext:
		return &Truncate{Table: b.qualifiedName(c.QualifiedName())}
	case *g.AdvanceClockContext:
		return &AdvanceClock{By: b.period(c.Period())}
	case *g.CallProcedureContext:
		return b.callProcedure(c)
	}
	if s := b.schemaStatement(c); s != nil {
		return s
	}
	if s := b.expiryStatement(c); s != nil {
		return s
	}
	return b.accessStatement(c)
}

func (b *builder) callProcedure(c *g.CallProcedureContext) Statement {
	call := &CallProcedure{Procedure: b.name(c.Name())}
	given := map[string]bool{}
	for _, argument := range c.AllArgument() {
		name := b.name(argument.Name())
		if given[name] {
			b.fail(argument, "the argument %s is given twice", name)
		}
		given[name] = true
		call.Args = append(call.Args, Argument{name, b.expr(argument.Expr())})
	}
	return call
}

// name returns the name that is c's only token, or "" if c is absent.
func (b *builder) name(c antlr.ParserRuleContext) string {
	if c == nil {
		return ""
	}
	text := c.GetStart().GetText()
	if is(text, 0, letter) {
		return strings.ToLower(text)
	}
	name := unquote(text)
	if name == "" {
		b.fail(c, "a name cannot be empty")
	}
	return name
}

func (b *builder) names(names []g.INameContext) []string {
	return each(names, func(c g.INameContext) string { return b.name(c) })
}

func (b *builder) qualifiedName(c g.IQualifiedNameContext) Name {
	if c == nil {
		return Name{}
	}
	if second := c.Name(1); second != nil {
		return Name{b.name(c.Name(0)), b.name(second)}
	}
	return Name{Name: b.name(c.Name(0))}
}

// integer returns the value of an integer token within c.
func (b *builder) integer(c antlr.ParserRuleContext, node antlr.TerminalNode, bits int) int64 {
	n, err := strconv.ParseInt(node.GetText(), 10, bits)
	if err != nil {
		b.fail(c, "the integer %.*s does not fit in %d bits", longestEcho, node.GetText(), bits)
	}
	return n
}

// each builds every item of a list, in order. It returns nil for none.
func each[C, T any](items []C, build func(C) T) []T {
	built := slices.Grow([]T(nil), len(items))
	for _, item := range items {
		built = append(built, build(item))
	}
	return built
}

// kindOf returns the kind of a token that may be absent, and then 0.
func kindOf(t antlr.Token) int {
	if t == nil {
		return 0
	}
	return t.GetTokenType()
}

// symbol returns the token of a node that may be absent.
func symbol(node antlr.TerminalNode) antlr.Token {
	if node == nil {
		return nil
	}
	return node.GetSymbol()
}
