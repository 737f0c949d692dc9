package cql

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Position is a place in a text. As in Cassandra's messages, lines count from
// 1, and columns count characters from 0.
type Position struct{ Line, Column int }

const positionFormat = "line %d:%d"

var scriptStart = Position{Line: 1}

func (p Position) String() string { return fmt.Sprintf(positionFormat, p.Line, p.Column) }

// after returns the position at the end of text, if it starts at p.
func (p Position) after(text string) Position {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		p, text = Position{Line: p.Line + strings.Count(text, "\n")}, text[i+1:]
	}
	p.Column += utf8.RuneCountInString(text)
	return p
}

// syntaxError returns an error that starts with the position of offset in text.
func syntaxError(text string, offset int, format string, args ...any) error {
	return cqlerr.Syntax.Errorf("%s %s", scriptStart.after(text[:offset]), fmt.Sprintf(format, args...))
}
