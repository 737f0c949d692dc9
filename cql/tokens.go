package cql

import (
	"strings"
	"sync"

	"github.com/antlr4-go/antlr/v4"

	g "github.com/mayfly-db/mayfly/grammar"
)

// token is a lexeme as the parser sees it.
type token struct {
	antlr.Token // nil: the parser calls only the methods below

	kind, offset int
	text         string
	slot         int // of a constant; see Constant.Slot
}

func (t *token) GetTokenType() int  { return t.kind }
func (t *token) GetText() string    { return t.text }
func (t *token) GetTokenIndex() int { return t.offset } // only the order matters

// spellings gives the text of each kind of token that has just one.
var spellings = sync.OnceValue(func() []string {
	g.CqlParserInit()
	var texts []string
	for _, quoted := range g.CqlParserParserStaticData.LiteralNames {
		texts = append(texts, strings.Trim(quoted, "'"))
	}
	return texts
})

// keywords gives the kind of each keyword, in upper case.
var keywords = sync.OnceValue(func() map[string]int {
	kinds := map[string]int{}
	for kind, text := range spellings() {
		if is(text, 0, letter) {
			kinds[text] = kind
		}
	}
	return kinds
})

func kindOfWord(word string) int {
	var buffer [32]byte
	upper := append(buffer[:0], word[:min(len(word), len(buffer))]...)
	for i, c := range upper {
		if c >= 'a' {
			upper[i] = c - 'a' + 'A'
		}
	}
	if kind, ok := keywords()[string(upper)]; ok {
		return kind
	}
	return g.CqlLexerWORD
}

// tokenize returns the tokens of text, the last of which is endOfText, and the
// number of constants that have slots.
func tokenize(text string) (tokens []token, slots int, err error) {
	slotsFrom, hasShape := skipToSlots(&scanner{text: text})
	tokens = make([]token, 0, min(len(text)/3+2, 128))
	var depth depthGuard
	for scan := (scanner{text: text}); ; {
		l := scan.next()
		t := token{kind: l.kind, offset: l.start, text: text[l.start:l.end], slot: NoSlot}
		if t.kind == g.CqlLexerWORD {
			t.kind = kindOfWord(t.text)
		} else if _, ok := literalOf(t.kind, t.text); ok && hasShape && l.start >= slotsFrom {
			t.slot = slots
			slots++
		}
		switch {
		case t.kind == endOfText:
			return append(tokens, t), slots, nil
		case t.kind == unterminated:
			return nil, 0, syntaxError(text, t.offset, "unterminated %s", unterminatedNames[t.text[0]])
		case len(tokens) == MaxTokens:
			return nil, 0, syntaxError(text, t.offset, "the statement has more than %d tokens, which is the limit", MaxTokens)
		case len(t.text) > MaxNameLength && (t.kind == g.CqlLexerWORD || t.kind == g.CqlLexerQUOTED_NAME):
			return nil, 0, syntaxError(text, t.offset, "the name is longer than %d bytes, which is the limit", MaxNameLength)
		case !depth.admit(t.kind):
			return nil, 0, syntaxError(text, t.offset, "brackets and operators are nested more than %d deep, which is the limit", MaxDepth)
		}
		tokens = append(tokens, t)
	}
}

var unterminatedNames = map[byte]string{
	'\'': "string: the closing ' is missing",
	'$':  "string: the closing $$ is missing",
	'"':  `quoted name: the closing " is missing`,
	'/':  "comment: the closing */ is missing",
}

// depthGuard bounds the depth of a tree from its tokens, because a stack
// overflow in the parser could not be recovered from. Each open bracket counts
// as a level, and so does each link of a chain such as a+b+c, a.b.c or a[1][2].
type depthGuard struct {
	open     []bracket
	depth    int
	previous int // kind of token
}

type bracket struct {
	depth int // just inside it
	angle bool
}

// admit takes the next token, and reports whether the depth is within MaxDepth.
func (d *depthGuard) admit(kind int) bool {
	switch kind {
	case g.CqlLexerLPAREN, g.CqlLexerLBRACKET, g.CqlLexerLBRACE:
		d.enter(false)
	case g.CqlLexerRPAREN, g.CqlLexerRBRACKET, g.CqlLexerRBRACE:
		d.leave()
	case g.CqlLexerLT:
		if _, ok := typeForms[d.previous]; ok {
			d.enter(true)
		}
	case g.CqlLexerGT:
		if d.inAngles() {
			d.leave()
		}
	case g.CqlLexerPLUS, g.CqlLexerMINUS, g.CqlLexerSTAR, g.CqlLexerSLASH, g.CqlLexerPERCENT, g.CqlLexerDOT:
		d.depth++
	case g.CqlLexerAND, g.CqlLexerINSERT, g.CqlLexerUPDATE, g.CqlLexerDELETE:
		for d.inAngles() { // it was a comparison with a column such as `map`
			d.leave()
		}
		d.endChain()
	case g.CqlLexerCOMMA:
		d.endChain()
	}
	d.previous = kind
	return d.depth <= MaxDepth
}

func (d *depthGuard) enter(angle bool) {
	d.depth++
	d.open = append(d.open, bracket{d.depth, angle})
}

// leave closes a bracket, which still counts as a link of the chain around it.
func (d *depthGuard) leave() {
	if n := len(d.open); n > 0 {
		d.depth, d.open = d.open[n-1].depth, d.open[:n-1]
	}
}

func (d *depthGuard) endChain() {
	d.depth = 0
	if n := len(d.open); n > 0 {
		d.depth = d.open[n-1].depth
	}
}

func (d *depthGuard) inAngles() bool { return len(d.open) > 0 && d.open[len(d.open)-1].angle }
