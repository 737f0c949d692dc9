package cql

import (
	"github.com/antlr4-go/antlr/v4"

	g "github.com/mayfly-db/mayfly/grammar"
)

// The parser looks a few tokens ahead to choose between alternatives, and
// caches each choice for the whole process. Only a keyword that could be a name
// makes it look further, as in `CONTAINS KEY [1, 2]`. Such choices go into a
// cache of their own, so that the shared one stays bounded.
const (
	sharedLookahead = 6
	maxLookahead    = 1000
)

// halt is the panic that stops the parser.
type halt int

const (
	finished halt = iota
	mismatched
	lookedTooFar
)

// recognition is the outcome of running the parser.
type recognition struct {
	root g.IRootContext // nil unless the parser finished
	halt halt

	// furthest is the index of the last token that the parser looked at, which
	// is the first that fits no statement.
	furthest int

	parser *g.CqlParser
}

// recognize runs the parser over tokens, which must end with endOfText.
func recognize(tokens []token) recognition {
	r := run(g.NewCqlParser(&tokenStream{tokens: tokens, lookahead: sharedLookahead}))
	if r.halt != lookedTooFar {
		return r
	}
	p := g.NewCqlParser(&tokenStream{tokens: tokens, lookahead: maxLookahead})
	atn := p.GetATN()
	cache := make([]*antlr.DFA, len(atn.DecisionToState))
	for i, state := range atn.DecisionToState {
		cache[i] = antlr.NewDFA(state, i)
	}
	p.Interpreter = antlr.NewParserATNSimulator(p, atn, cache, antlr.NewPredictionContextCache())
	return run(p)
}

func run(p *g.CqlParser) (r recognition) {
	p.RemoveErrorListeners()
	p.SetErrorHandler(stopAtError{p.GetErrorHandler()})
	defer func() {
		r.parser, r.furthest = p, p.GetTokenStream().(*tokenStream).furthest
		r.halt = caught[halt](recover())
	}()
	return recognition{root: p.Root()}
}

// caught returns a recovered value if it is a T, and passes other panics on.
func caught[T any](recovered any) T {
	value, ok := recovered.(T)
	if !ok && recovered != nil {
		panic(recovered)
	}
	return value
}

// stopAtError is an error strategy that attempts no recovery.
type stopAtError struct{ antlr.ErrorStrategy }

func (stopAtError) Sync(antlr.Parser)                                    {}
func (stopAtError) RecoverInline(antlr.Parser) antlr.Token               { panic(mismatched) }
func (stopAtError) ReportError(antlr.Parser, antlr.RecognitionException) { panic(mismatched) }

// tokenStream feeds tokens to the parser.
type tokenStream struct {
	antlr.TokenStream // nil: the parser calls only the methods below

	tokens       []token
	at, furthest int

	// While the parser is choosing, it may not pass the token at index stop.
	lookahead, stop int
}

func (s *tokenStream) Index() int            { return s.at }
func (s *tokenStream) Size() int             { return len(s.tokens) }
func (s *tokenStream) Seek(index int)        { s.at = index }
func (s *tokenStream) Get(i int) antlr.Token { return &s.tokens[i] }
func (s *tokenStream) LA(k int) int          { return s.look(k).kind }
func (s *tokenStream) LT(k int) antlr.Token  { return s.look(k) }
func (s *tokenStream) Release(int)           { s.stop = 0 }

func (s *tokenStream) Mark() int {
	s.stop = s.at + s.lookahead
	return 0
}

func (s *tokenStream) Consume() {
	if s.at++; s.at == s.stop {
		panic(lookedTooFar)
	}
}

// look returns the current token for 1, and the one before it for -1.
func (s *tokenStream) look(k int) *token {
	if k < 0 {
		return &s.tokens[max(s.at+k, 0)]
	}
	i := min(s.at+k-1, len(s.tokens)-1)
	s.furthest = max(s.furthest, i)
	return &s.tokens[i]
}
