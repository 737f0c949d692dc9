package conformance

import (
	"strings"
	"testing"
)

func TestWhatCountsAsTheSameAnswer(t *testing.T) {
	for _, c := range []struct {
		expectation, answer string
		same                bool
	}{
		{"", "", true},
		{"", "k int", false},
		{"> k int\n> 1", "k int\n1", true},
		{"> k int\n> 1", "k int\n12", false},
		{"> k int\n> 1", "k int\n1\n2", false},
		{"> k int\n> 1", "k bigint\n1", false},
		{"> k int\n> 1\n> 2", "k int\n2\n1", false},
		{"> InvalidRequest: No such table", "InvalidRequest: No such table (did you mean t?)", true},
		{"> InvalidRequest: No such table", "InvalidRequest: No such", false},
		{"> InvalidRequest: No such table", "ServerError: No such table", false},
		{"> InvalidRequest: No such table", "", false},
		{"> SyntaxException: line 1:0", "SyntaxException: anything", true},
		{"> SyntaxException: line 1:0", "InvalidRequest: line 1:0", false},
		{"@phrase Bad\n> InvalidRequest: Bad java.lang", "InvalidRequest: Bad value", true},
		{"@phrase Bad\n> InvalidRequest: Bad java.lang", "InvalidRequest: Wrong", false},
		{"@mask \\d+\n> n int\n> …", "n int\n42", true},
		{"@mask \\d+\n> n int\n> …", "n int\nnull", false},
		{"@differs for a reason\n> theirs\n< ours", "ours", true},
		{"@differs for a reason\n> theirs\n< ours", "theirs", false},
	} {
		script, err := Parse("test", "SELECT\n"+c.expectation)
		if err != nil {
			t.Fatal(err)
		}
		step := script.steps[0]
		answer := step.normalize(strings.FieldsFunc(c.answer, func(r rune) bool { return r == '\n' }))
		if same := matches(step.expected(), answer); same != c.same {
			t.Errorf("%q against %q: same is %v", c.answer, c.expectation, same)
		}
	}
}

func TestMalformedScripts(t *testing.T) {
	for _, text := range []string{
		"> an answer to nothing", "SELECT\n\n> too late", "!flush\n> an answer", "!nap", "!wait long",
		"SELECT\n@nope", "SELECT\n@differs", "SELECT\n< with no reason", "SELECT\n@mask (", "SELECT\n@page x",
	} {
		if _, err := Parse("test", text); err == nil || !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestScriptIsWrittenAsRead(t *testing.T) {
	const text = "# first\nSELECT\n  more\n@differs why\n> a\n>\n< b\n\n!wait 1s\n# last\n"
	if script, err := Parse("test", text); err != nil || script.String() != text {
		t.Errorf("got %q, %v", script, err)
	}
}
