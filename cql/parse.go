// Package cql turns CQL text into syntax trees.
//
// [Parse] gives the tree of one [Statement]. A [Splitter] cuts a script into
// statements, and a [Shape] takes the constants out of one, so that statements
// that differ in nothing else need only one parse. All three read their text
// with the same scanner.
//
// The package's functions are safe for concurrent use, and so are the trees,
// as long as nobody changes them.
package cql

import (
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// The limits on a statement.
const (
	MaxStatementSize = 16 << 20 // bytes
	MaxTokens        = 250_000  // words, constants and marks
	MaxDepth         = 200      // nested brackets and chained operators
	MaxNameLength    = 65_535   // bytes, as in the native protocol
)

// BytesPerToken is about the memory that [Parse] takes for each token.
const BytesPerToken = 500

// CountTokens returns the number of tokens in text, or one past [MaxTokens].
func CountTokens(text string) (count int) {
	for scan := (scanner{text: text}); count <= MaxTokens && scan.next().kind != endOfText; {
		count++
	}
	return count
}

// Parsed is a statement's syntax tree and what goes with it.
type Parsed struct {
	Statement Statement

	// Markers lists the bind markers in the order of the text.
	Markers []*Marker

	// Reusable reports that the tree serves every statement of the same
	// [Shape], given that shape's constants in place of those with a Slot. It
	// does not if such a constant is an argument of a function or an operator,
	// where its value may choose between overloads, or is part of a type.
	Reusable bool
}

// Parse parses one statement, with or without a semicolon at its end. Its
// errors are of class [cqlerr.Syntax], or [cqlerr.Invalid] for CQL that Mayfly
// does not support.
func Parse(text string) (*Parsed, error) {
	if len(text) > MaxStatementSize {
		return nil, tooLong(scriptStart)
	}
	if !utf8.ValidString(text) {
		return nil, syntaxError(text, validPrefix(text), "the text is not valid UTF-8")
	}
	tokens, slots, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	r := recognize(tokens)
	if r.halt != finished {
		return nil, explain(text, tokens, r)
	}
	return build(text, r.root, slots)
}

func tooLong(start Position) error {
	return cqlerr.Syntax.Errorf("%s the statement is longer than %d MiB, which is the limit", start, MaxStatementSize>>20)
}

// validPrefix returns the length of the valid UTF-8 that starts text.
func validPrefix(text string) int {
	for i := 0; ; {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size <= 1 {
			return i
		}
		i += size
	}
}
