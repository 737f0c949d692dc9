package texttable

import (
	"strconv"
	"strings"
	"unicode"
)

// Escape spells out, as \n or \x1b, the characters that would move a
// terminal's cursor, change its state or reorder a line.
func Escape(text string) string { return escape(text, isUnsafe) }

// EscapeLines is [Escape] for text whose line breaks and tabs are its layout.
func EscapeLines(text string) string {
	return escape(text, func(r rune) bool { return r != '\n' && r != '\t' && isUnsafe(r) })
}

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escape(text string, unsafe func(rune) bool) string {
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafe(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
