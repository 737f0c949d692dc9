package shell

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/types"
)

// style is the parameter of a terminal's "select graphic rendition". These keep
// to the basic colours, which follow the user's theme.
type style string

const (
	plainStyle    style = ""
	headerStyle   style = "1;35"
	keywordStyle  style = "1;34"
	textStyle     style = "33"
	constantStyle style = "32"
	nullStyle     style = "31"
	faintStyle    style = "2"
)

// palette says whether styles show.
type palette bool

func (p palette) in(s style, text string) string {
	if !p || s == plainStyle || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func valueStyle(t *types.Type, value []byte) style {
	switch {
	case value == nil:
		return nullStyle
	case t.Kind == types.KindText, t.Kind == types.KindASCII:
		return textStyle
	case t.IsScalar():
		return constantStyle
	}
	return plainStyle
}

var wordStyles = map[cql.Class]style{
	cql.KeywordClass: keywordStyle, cql.StringClass: textStyle, cql.ConstantClass: constantStyle, cql.CommentClass: faintStyle,
}

// highlight colours what is being typed, and changes nothing else in it.
func highlight(typed string) string {
	var painted strings.Builder
	done := 0
	for i, word := range cql.Words(typed) {
		if i == 0 && slices.Contains(commandNames(), strings.ToUpper(word.Text)) {
			word.Class = cql.KeywordClass
		}
		painted.WriteString(typed[done:word.Start])
		painted.WriteString(palette(true).in(wordStyles[word.Class], word.Text))
		done = word.End()
	}
	return painted.String() + typed[done:]
}
