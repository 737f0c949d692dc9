package cql

import g "github.com/mayfly-db/mayfly/grammar"

// Class is what a [Word] is to someone who reads or edits a statement.
type Class uint8

// The classes.
const (
	MarkClass     Class = iota // punctuation, or a stray character
	NameClass                  // quoted or not
	KeywordClass               // reserved or not
	StringClass                // closed or not
	ConstantClass              // any but a string
	CommentClass
)

// Word is a token or a comment, and its offset in a text.
type Word struct {
	Class Class
	Text  string
	Start int

	// Open says that the mark that would close the word is missing.
	Open bool
}

// End returns the offset just past w.
func (w Word) End() int { return w.Start + len(w.Text) }

// Words splits any text, be it valid CQL or not.
func Words(text string) (words []Word) {
	scan := scanner{text: text}
	for l := scan.nextOrComment(); l.kind != endOfText; l = scan.nextOrComment() {
		written := text[l.start:l.end]
		words = append(words, Word{classOf(l, written), written, l.start, l.kind == unterminated})
	}
	return words
}

func classOf(l lexeme, text string) Class {
	switch open := l.kind == unterminated; {
	case l.isComment(), open && text[0] == '/':
		return CommentClass
	case l.kind == g.CqlLexerWORD && kindOfWord(text) != g.CqlLexerWORD:
		return KeywordClass
	case l.kind == g.CqlLexerWORD, text[0] == '"':
		return NameClass
	case l.kind == g.CqlLexerSTRING, open:
		return StringClass
	case constantNames[l.kind] != "":
		return ConstantClass
	}
	return MarkClass
}

// Continuation is what the grammar allows after the start of a statement.
type Continuation struct {
	// Keywords leaves out the unreserved ones where a name can stand.
	Keywords []string

	Name, Type bool
}

// Continue returns what can follow prefix: nothing, if it starts no statement.
func Continue(prefix string) Continuation {
	tokens, _, err := tokenize(prefix)
	if err != nil {
		return Continuation{}
	}
	r := recognize(tokens)
	if r.furthest < len(tokens)-1 {
		return Continuation{}
	}
	expected := expectedKinds(tokens[:len(tokens)-1], r.parser)
	next := Continuation{Name: expected[g.CqlLexerWORD]}
	// Only as a type can the reserved word SET stand where a name can.
	next.Type = next.Name && expected[g.CqlLexerSET]
	_, next.Keywords = summarize(expected)
	return next
}
