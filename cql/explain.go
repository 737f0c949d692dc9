package cql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
	g "github.com/mayfly-db/mayfly/grammar"
)

const (
	longestEcho = 40 // characters of a token that an error repeats

	// longestProbe is the most tokens to parse again for each candidate.
	longestProbe = 300
)

// explain says where the parser stopped, what it found and what would have fit.
func explain(text string, tokens []token, r recognition) error {
	found := tokens[r.furthest]
	if r.halt == lookedTooFar {
		return syntaxError(text, found.offset,
			"cannot tell a keyword from a name within %d tokens, which is the limit; use a bind marker", maxLookahead)
	}
	expected := expectedKinds(tokens[:r.furthest], r.parser)
	reserved := expected[g.CqlLexerWORD] && types.IsReserved(found.text)
	choices, words := summarize(expected)
	if r.furthest == 0 {
		choices = []string{"a statement such as SELECT", "INSERT", "UPDATE", "DELETE", "CREATE"}
	}

	message := "unexpected " + describeToken(found, HasPassword(text))
	if n := len(choices); n > 1 {
		message += ", expected " + strings.Join(choices[:n-1], ", ") + " or " + choices[n-1]
	} else if n == 1 {
		message += ", expected " + choices[0]
	}
	switch {
	case reserved:
		message += " (a reserved word is a name only in double quotes)"
	case found.kind == g.CqlLexerWORD && len(choices) > 1:
		message += cqlerr.Suggest(found.text, words)
	}
	return syntaxError(text, found.offset, "%s", message)
}

// describeToken names a token. It never repeats a string, nor anything from a
// statement that holds a secret, which may have lost its quotes.
func describeToken(t token, secret bool) string {
	switch {
	case t.kind == endOfText:
		return "end of statement"
	case t.kind == g.CqlLexerSTRING:
		return "string"
	case secret:
		return "text"
	case t.kind == g.CqlLexerSTRAY:
		return fmt.Sprintf("character %+q", []rune(t.text)[0])
	}
	return fmt.Sprintf("'%.*s'", longestEcho, t.text)
}

// expectedKinds returns the kinds of token that could follow prefix, by trying
// each. The parser's own answer leaves out the optional clauses that it has
// passed, and serves only where trying would take too long.
func expectedKinds(prefix []token, stopped *g.CqlParser) map[int]bool {
	expected := map[int]bool{}
	if len(prefix) > longestProbe {
		if stopped.GetTokenStream().Index() == len(prefix) {
			for _, kinds := range stopped.GetExpectedTokens().GetIntervals() {
				for kind := kinds.Start; kind < kinds.Stop; kind++ {
					expected[kind] = true
				}
			}
		}
		return expected
	}
	probe := slices.Concat(prefix, []token{{kind: endOfText}, {kind: g.CqlLexerSTRAY}, {kind: endOfText}})
	if recognize(probe[:len(prefix)+1]).halt == finished {
		expected[endOfText] = true
	}
	for kind := 1; kind <= g.CqlLexerQUOTED_NAME; kind++ {
		probe[len(prefix)].kind = kind
		if r := recognize(probe); r.halt == finished || r.furthest > len(prefix) {
			expected[kind] = true
		}
	}
	return expected
}

// kindGroups shorten a list of kinds: if the telltale is there, one phrase
// stands for it and all the members.
var kindGroups = []struct {
	phrase   string
	telltale int
	members  []int
}{
	{"an expression", g.CqlLexerLBRACE, []int{
		g.CqlLexerWORD, g.CqlLexerQUOTED_NAME, g.CqlLexerSTRING, g.CqlLexerINTEGER, g.CqlLexerFLOAT, g.CqlLexerBOOLEAN,
		g.CqlLexerDURATION, g.CqlLexerUUID, g.CqlLexerBLOB, g.CqlLexerNAN, g.CqlLexerINFINITY, g.CqlLexerNULL,
		g.CqlLexerQUESTION, g.CqlLexerCOLON, g.CqlLexerTOKEN, g.CqlLexerLPAREN, g.CqlLexerLBRACKET, g.CqlLexerMINUS,
	}},
	{"a name", g.CqlLexerWORD, []int{g.CqlLexerQUOTED_NAME}},
	{"a bind marker", g.CqlLexerQUESTION, []int{g.CqlLexerCOLON}},
	{"an operator", g.CqlLexerPERCENT, []int{
		g.CqlLexerPLUS, g.CqlLexerMINUS, g.CqlLexerSTAR, g.CqlLexerSLASH, g.CqlLexerDOT, g.CqlLexerLBRACKET, g.CqlLexerLPAREN,
	}},
	{"a comparison", g.CqlLexerNE, []int{
		g.CqlLexerEQ, g.CqlLexerLT, g.CqlLexerLE, g.CqlLexerGT, g.CqlLexerGE, g.CqlLexerDOT, g.CqlLexerLBRACKET,
	}},
	{"the end of the statement", endOfText, []int{g.CqlLexerSEMICOLON}},
}

var constantNames = map[int]string{
	g.CqlLexerSTRING: "a string", g.CqlLexerINTEGER: "an integer", g.CqlLexerFLOAT: "a number",
	g.CqlLexerBOOLEAN: "a boolean", g.CqlLexerDURATION: "a duration", g.CqlLexerUUID: "a UUID", g.CqlLexerBLOB: "a blob",
}

// summarize describes the expected kinds of token, and lists the keywords that
// are among them in their own right.
func summarize(expected map[int]bool) (choices, words []string) {
	// ACCESS stands for all unreserved keywords: only as a name can it be
	// expected together with ADVANCE.
	anyKeyword := expected[g.CqlLexerACCESS] && expected[g.CqlLexerADVANCE]
	var phrases []string
	for _, group := range kindGroups {
		if expected[group.telltale] && (group.telltale != g.CqlLexerLBRACE || expected[g.CqlLexerNULL]) {
			phrases = append(phrases, group.phrase)
			maps.DeleteFunc(expected, func(kind int, _ bool) bool {
				return kind == group.telltale || slices.Contains(group.members, kind)
			})
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(expected)) {
		switch {
		case constantNames[kind] != "":
			choices = append(choices, constantNames[kind])
		case kind >= len(spellings()):
		case !is(spellings()[kind], 0, letter):
			choices = append(choices, "'"+spellings()[kind]+"'")
		case !anyKeyword || types.IsReserved(spellings()[kind]):
			choices, words = append(choices, spellings()[kind]), append(words, spellings()[kind])
		}
	}
	return append(choices, phrases...), words
}

// HasPassword reports whether text may hold a password, even if it is not valid
// CQL. Such text must stay out of logs and histories.
func HasPassword(text string) bool {
	scan := scanner{text: text}
	for before, l := scan.next(), scan.next(); l.kind != endOfText; before, l = l, scan.next() {
		setsRole := (scan.isWord(before, "CREATE") || scan.isWord(before, "ALTER")) && (scan.isWord(l, "ROLE") || scan.isWord(l, "USER"))
		givesValue := l.kind == g.CqlLexerEQ || l.kind == g.CqlLexerSTRING || l.kind == g.CqlLexerQUOTED_NAME || l.kind == unterminated
		if setsRole || givesValue && scan.isWord(before, "PASSWORD") {
			return true
		}
	}
	return false
}
