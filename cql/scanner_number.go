package cql

import (
	"strings"

	g "github.com/mayfly-db/mayfly/grammar"
)

// In these patterns, x is a hexadecimal digit and 9 a decimal one.
const (
	uuidPattern        = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	uuidHead           = 8
	isoDurationPattern = "P9999-99-99T99:99:99"
)

// matchNumber matches a token that starts with a digit, after a sign of the
// given length.
func matchNumber(text string, sign int) (kind, length int) {
	if hasUUID(text) {
		return g.CqlLexerUUID, len(uuidPattern)
	}
	if text[0] == '0' && has(text, 1, "xX") {
		return g.CqlLexerBLOB, 2 + span(text[2:], hexDigit)
	}
	kind, length = g.CqlLexerINTEGER, sign+span(text[sign:], digit)
	if unitLength(text[length:]) > 0 {
		return g.CqlLexerDURATION, sign + durationLength(text[sign:])
	}
	if has(text, length, ".") && !has(text, length+1, ".") {
		kind, length = g.CqlLexerFLOAT, length+1+span(text[length+1:], digit)
	}
	if has(text, length, "eE") {
		exponent := length + 1
		if has(text, exponent, "+-") {
			exponent++
		}
		if n := span(text[exponent:], digit); n > 0 {
			return g.CqlLexerFLOAT, exponent + n
		}
	}
	return kind, length
}

func hasUUID(text string) bool { return has(text, uuidHead, "-") && hasPattern(text, uuidPattern) }

func hasPattern(text, pattern string) bool {
	if len(text) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		c := pattern[i]
		if c == 'x' && !is(text, i, hexDigit) || c == '9' && !is(text, i, digit) || c != 'x' && c != '9' && c != text[i] {
			return false
		}
	}
	return true
}

// durationLength measures a duration such as 1h30m at the start of text.
func durationLength(text string) int {
	length := 0
	for {
		digits := span(text[length:], digit)
		unit := unitLength(text[length+digits:])
		if digits == 0 || unit == 0 {
			return length
		}
		length += digits + unit
	}
}

func unitLength(text string) int {
	switch {
	case strings.HasPrefix(text, "µ") && has(text, len("µ"), "sS"):
		return len("µs")
	case !is(text, 0, letter):
		return 0
	case has(text, 0, "mMuUnN") && has(text, 1, "sS"), has(text, 0, "mM") && has(text, 1, "oO"):
		return 2
	case has(text, 0, "yYwWdDhHmMsS"):
		return 1
	}
	return 0
}

// isoDurationLength measures an ISO 8601 duration at the start of text.
func isoDurationLength(text string) int {
	if text == "" || text[0] != 'P' {
		return 0
	}
	if hasPattern(text, isoDurationPattern) {
		return len(isoDurationPattern)
	}
	if weeks := isoPartsLength(text[1:], "W"); weeks > 0 {
		return 1 + weeks
	}
	length := 1 + isoPartsLength(text[1:], "YMD")
	if has(text, length, "T") {
		if time := isoPartsLength(text[length+1:], "HMS"); time > 0 {
			length += 1 + time
		}
	}
	if length == 1 {
		return 0
	}
	return length
}

// isoPartsLength measures numbers followed by some of the units, in order.
func isoPartsLength(text, units string) int {
	length := 0
	for i := range len(units) {
		if digits := span(text[length:], digit); digits > 0 && has(text, length+digits, units[i:i+1]) {
			length += digits + 1
		}
	}
	return length
}
