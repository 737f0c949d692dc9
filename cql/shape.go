package cql

import (
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/types"
	g "github.com/mayfly-db/mayfly/grammar"
)

// Shape is a statement with its constants taken out. Statements with one Key
// differ only in those constants, so they can share a plan if the tree of one
// is [Parsed.Reusable]. Finding a shape costs a small fraction of a parse.
type Shape struct {
	// Key is the text, with a byte for the kind of each constant in its place.
	Key []byte

	// Constants is indexed by [Constant.Slot]. They share the text's memory.
	Constants []types.Literal
}

// placeholder plus a kind of constant is a byte that UTF-8 never holds, so no
// text can imitate it.
const placeholder = 0xF8

// Extract overwrites s with the shape of text, reusing its memory. It reports
// false unless text starts like a statement that reads or writes rows, and is
// within the limits on size. It does not check syntax.
func (s *Shape) Extract(text string) bool {
	s.Key, s.Constants = s.Key[:0], s.Constants[:0]
	if len(text) > MaxStatementSize || !utf8.ValidString(text) {
		return false
	}
	scan := scanner{text: text}
	slotsFrom, ok := skipToSlots(&scan)
	if !ok {
		return false
	}
	copied := 0
	for scan.at = slotsFrom; ; {
		l := scan.next()
		if l.kind == endOfText {
			s.Key = append(s.Key, text[copied:]...)
			return true
		}
		if literal, ok := literalOf(l.kind, text[l.start:l.end]); ok {
			if len(s.Constants) == MaxTokens {
				return false
			}
			s.Key = append(append(s.Key, text[copied:l.start]...), placeholder+byte(literal.Kind))
			s.Constants = append(s.Constants, literal)
			copied = l.end
		}
	}
}

// skipToSlots returns the offset from which a statement's constants have slots,
// or false if it has no shape. A select list keeps its constants, because they
// name and type the result's columns.
func skipToSlots(scan *scanner) (offset int, ok bool) {
	first := scan.next()
	if scan.isWord(first, "SELECT") {
		for l := first; l.kind != endOfText && !scan.isWord(l, "FROM"); {
			l = scan.next()
		}
		return scan.at, true
	}
	return scan.at, scan.isWord(first, "INSERT") || scan.isWord(first, "UPDATE") ||
		scan.isWord(first, "DELETE") || scan.isWord(first, "BEGIN") ||
		scan.isWord(first, "EXPIRE") || scan.isWord(first, "PERSIST")
}

// literalOf returns the constant that a token spells, if it is one. NaN and
// Infinity are keywords, and so part of the shape.
func literalOf(kind int, text string) (types.Literal, bool) {
	literal := types.Literal{Text: text}
	switch kind {
	case g.CqlLexerSTRING:
		literal = types.Literal{Kind: types.StringLiteral, Text: unquote(text)}
	case g.CqlLexerINTEGER:
		literal.Kind = types.IntegerLiteral
	case g.CqlLexerFLOAT:
		literal.Kind = types.FloatLiteral
	case g.CqlLexerBOOLEAN:
		literal.Kind = types.BooleanLiteral
	case g.CqlLexerUUID:
		literal.Kind = types.UUIDLiteral
	case g.CqlLexerBLOB:
		literal.Kind = types.HexLiteral
	case g.CqlLexerDURATION:
		literal.Kind = types.DurationLiteral
	}
	return literal, literal.Kind != 0
}
