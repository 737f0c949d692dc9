package cql

import (
	"strings"
	"unicode/utf8"

	g "github.com/mayfly-db/mayfly/grammar"
)

// Kinds of token beyond the grammar's.
const (
	endOfText    = -1 // as in ANTLR
	unterminated = -2 // a string, quoted name or comment that runs to the end
)

// lexeme is a token's kind and its place in the text.
type lexeme struct{ kind, start, end int }

// scanner reads the tokens that grammar/CqlLexer.g4 defines, without
// allocating. It reports keywords as plain words.
type scanner struct {
	text string
	at   int

	// noComments makes the marks that open a comment plain punctuation.
	noComments bool
}

// next returns the next token that is not a comment.
func (s *scanner) next() lexeme {
	for {
		if l := s.nextOrComment(); !l.isComment() {
			return l
		}
	}
}

func (l lexeme) isComment() bool {
	return l.kind == g.CqlLexerLINE_COMMENT || l.kind == g.CqlLexerBLOCK_COMMENT
}

func (s *scanner) nextOrComment() lexeme {
	start := s.at + span(s.text[s.at:], space)
	kind, length := s.match(s.text[start:])
	s.at = start + length
	return lexeme{kind, start, s.at}
}

// isWord reports whether l is the given keyword, in any case.
func (s *scanner) isWord(l lexeme, word string) bool {
	return l.kind == g.CqlLexerWORD && l.end-l.start == len(word) && strings.EqualFold(s.text[l.start:l.end], word)
}

// match returns the kind and length of the longest token that starts text.
func (s *scanner) match(text string) (kind, length int) {
	if text == "" {
		return endOfText, 0
	}
	switch c := text[0]; {
	case classes[c]&letter != 0:
		return matchWord(text)
	case classes[c]&digit != 0:
		return matchNumber(text, 0)
	case c == '\'':
		return matchQuoted(text, g.CqlLexerSTRING)
	case c == '"':
		return matchQuoted(text, g.CqlLexerQUOTED_NAME)
	case c == '-' && is(text, 1, digit):
		return matchNumber(text, 1)
	case c == '-' && isoDurationLength(text[1:]) > 0:
		return g.CqlLexerDURATION, 1 + isoDurationLength(text[1:])
	}
	return s.matchMark(text)
}

var singleMarks = [utf8.RuneSelf]int{
	'(': g.CqlLexerLPAREN, ')': g.CqlLexerRPAREN, '[': g.CqlLexerLBRACKET, ']': g.CqlLexerRBRACKET,
	'{': g.CqlLexerLBRACE, '}': g.CqlLexerRBRACE, ',': g.CqlLexerCOMMA, ';': g.CqlLexerSEMICOLON,
	':': g.CqlLexerCOLON, '.': g.CqlLexerDOT, '?': g.CqlLexerQUESTION, '=': g.CqlLexerEQ,
	'<': g.CqlLexerLT, '>': g.CqlLexerGT, '+': g.CqlLexerPLUS, '-': g.CqlLexerMINUS,
	'*': g.CqlLexerSTAR, '/': g.CqlLexerSLASH, '%': g.CqlLexerPERCENT,
}

func (s *scanner) matchMark(text string) (kind, length int) {
	switch text[:min(2, len(text))] {
	case "..":
		return g.CqlLexerRANGE, 2
	case "!=":
		return g.CqlLexerNE, 2
	case "<=":
		return g.CqlLexerLE, 2
	case ">=":
		return g.CqlLexerGE, 2
	case "+=":
		return g.CqlLexerPLUS_EQ, 2
	case "-=":
		return g.CqlLexerMINUS_EQ, 2
	case "$$":
		return matchEnclosed(text, "$$", g.CqlLexerSTRING)
	case "/*":
		if !s.noComments {
			return matchEnclosed(text, "*/", g.CqlLexerBLOCK_COMMENT)
		}
	case "--", "//":
		if !s.noComments {
			if end := strings.IndexAny(text, "\r\n"); end >= 0 {
				return g.CqlLexerLINE_COMMENT, end
			}
			return g.CqlLexerLINE_COMMENT, len(text)
		}
	}
	if c := text[0]; c < utf8.RuneSelf && singleMarks[c] != 0 {
		return singleMarks[c], 1
	}
	_, length = utf8.DecodeRuneInString(text)
	return g.CqlLexerSTRAY, length
}

// matchEnclosed matches from a two-character opening mark to the closing one.
func matchEnclosed(text, closing string, kind int) (_, length int) {
	if i := strings.Index(text[2:], closing); i >= 0 {
		return kind, 2 + i + len(closing)
	}
	return unterminated, len(text)
}

// matchQuoted matches text in quotes, within which a quote is doubled.
func matchQuoted(text string, kind int) (_, length int) {
	for end := 1; ; end++ {
		i := strings.IndexByte(text[end:], text[0])
		if i < 0 {
			return unterminated, len(text)
		}
		if end += i + 1; end == len(text) || text[end] != text[0] {
			return kind, end
		}
	}
}

// unquote returns the content of a string or a quoted name.
func unquote(text string) string {
	switch text[0] {
	case '$':
		return text[2 : len(text)-2]
	case '"':
		return strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return strings.ReplaceAll(text[1:len(text)-1], "''", "'")
}

func matchWord(text string) (kind, length int) {
	length = span(text, wordPart)
	if length == uuidHead && hasUUID(text) {
		return g.CqlLexerUUID, len(uuidPattern)
	}
	if n := isoDurationLength(text); n >= length {
		return g.CqlLexerDURATION, n
	}
	if word := text[:length]; length == 4 && strings.EqualFold(word, "true") || length == 5 && strings.EqualFold(word, "false") {
		return g.CqlLexerBOOLEAN, length
	}
	return g.CqlLexerWORD, length
}

// Classes of character, as bits.
const (
	space = 1 << iota
	digit
	hexDigit
	letter
	wordPart
)

var classes = func() (classes [256]uint8) {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for class, members := range map[uint8]string{
		space: " \t\r\n", digit: digits, hexDigit: digits + "abcdefABCDEF", letter: letters, wordPart: letters + digits + "_",
	} {
		for _, c := range members {
			classes[c] |= class
		}
	}
	return classes
}()

// is reports whether text has a character of the class at index i.
func is(text string, i int, class uint8) bool { return i < len(text) && classes[text[i]]&class != 0 }

// has reports whether text has one of the given characters at index i.
func has(text string, i int, characters string) bool {
	return i < len(text) && strings.IndexByte(characters, text[i]) >= 0
}

// span counts the characters of the class that start text.
func span(text string, class uint8) int {
	n := 0
	for is(text, n, class) {
		n++
	}
	return n
}
