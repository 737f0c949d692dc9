package texttable

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Escape spells out, as \n or \x1b, the characters that would move a
// terminal's cursor, change its state or reorder a line.
func Escape(text string) string { return escape(text, isUnsafe, goEscape) }

// EscapeLines is [Escape] for text whose line breaks and tabs are its layout.
func EscapeLines(text string) string {
	return escape(text, isUnsafeInLines, goEscape)
}

// EscapeJSON is [EscapeLines] for JSON, whose meaning it keeps.
func EscapeJSON(text string) string {
	return escape(text, isUnsafeInLines, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// isPlain reports whether text is all printable ASCII.
func isPlain(text string) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

func isUnsafeInLines(r rune) bool { return r != '\n' && r != '\t' && isUnsafe(r) }

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escape(text string, unsafe func(rune) bool, spell func(rune) string) string {
	if isPlain(text) || !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafe(r) {
			escaped.WriteString(spell(r))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
