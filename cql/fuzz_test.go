package cql

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
	g "github.com/mayfly-db/mayfly/grammar"
)

// sampleStatements returns the inputs of TestParse.
func sampleStatements(t testing.TB) (lines []string) {
	for _, name := range []string{"data", "schema", "errors"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split(string(data), "parse\n")[1:] {
			input, _, _ := strings.Cut(block, "\n----")
			lines = append(lines, strings.Split(input, "\n")...)
		}
	}
	return lines
}

func fuzz(f *testing.F, check func(*testing.T, string)) {
	for _, line := range sampleStatements(f) {
		f.Add(line)
	}
	f.Fuzz(check)
}

func FuzzScanner(f *testing.F) { fuzz(f, checkScanner) }
func FuzzParse(f *testing.F)   { fuzz(f, checkParse) }

func TestScannerOnRandomText(t *testing.T) {
	parts := strings.Fields(`1 23 0x e E . .. - + = ! < > ' " $$ $ /* */ / * m o s n u µ d P T Y M D H S W a _ é true
		abcdef12 -abcd-1234-1234-123456789abc P0001-02-03T04:05:06 select ;`)
	parts = append(parts, " ", "\n", "\r")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkScanner(t, text.String())
	}
}

// checkScanner holds the scanner to the lexer generated from the grammar.
func checkScanner(t *testing.T, text string) {
	tokens, _, err := tokenize(text)
	if err != nil || !utf8.ValidString(text) {
		return // the lexer has no notion of a limit or an unterminated token
	}
	lexer := g.NewCqlLexer(antlr.NewInputStream(text))
	for _, got := range tokens {
		if want := lexer.NextToken(); got.kind != want.GetTokenType() || got.kind != endOfText && got.text != want.GetText() {
			t.Fatalf("%q: scanned %q as kind %d, but the grammar has %q as kind %d", text, got.text, got.kind, want.GetText(), want.GetTokenType())
		}
	}
}

// checkParse checks that text is refused properly, or else that the splitter
// keeps it whole, and that its tree with other constants in the slots is the
// tree of another statement of its shape.
func checkParse(t *testing.T, text string) {
	parsed, err := Parse(text)
	if err != nil {
		if !errors.Is(err, cqlerr.Invalid) && !strings.HasPrefix(err.Error(), "line ") {
			t.Fatalf("%q: the error has no position: %v", text, err)
		}
		return
	}
	if pieces, err := split(strings.NewReader(text)); err != nil || len(pieces) != 1 || outcome(pieces[0].Text) != outcome(text) {
		t.Fatalf("%q: split into %v, %v", text, pieces, err)
	}
	var shape, twinShape Shape
	if !shape.Extract(text) || !parsed.Reusable {
		return
	}
	twin := strings.NewReplacer(twinConstants...).Replace(string(shape.Key))
	if twinShape.Extract(twin); string(twinShape.Key) != string(shape.Key) {
		return // a new constant ran into its neighbor
	}
	fillSlots(reflect.ValueOf(parsed.Statement), func(c *Constant) {
		if c.Literal != shape.Constants[c.Slot] {
			t.Fatalf("%q: slot %d holds %v, but the tree has %v", text, c.Slot, shape.Constants[c.Slot], c)
		}
		c.Literal = twinShape.Constants[c.Slot]
	})
	if !reflect.DeepEqual(parsed, mustParse(t, twin)) {
		t.Fatalf("the tree of %q does not serve %q", text, twin)
	}
}

// twinConstants pairs each placeholder with a constant of its kind.
var twinConstants = func() (pairs []string) {
	for kind, text := range map[types.LiteralKind]string{
		types.StringLiteral: "'o''k'", types.IntegerLiteral: "77", types.FloatLiteral: "7.5", types.BooleanLiteral: "false",
		types.UUIDLiteral: "77777777-7777-7777-7777-777777777777", types.HexLiteral: "0x77", types.DurationLiteral: "7w",
	} {
		pairs = append(pairs, string([]byte{placeholder + byte(kind)}), text)
	}
	return pairs
}()

// fillSlots visits each constant under v that has a slot.
func fillSlots(v reflect.Value, fill func(*Constant)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if c, ok := v.Interface().(*Constant); !ok {
			fillSlots(v.Elem(), fill)
		} else if c.Slot != NoSlot {
			fill(c)
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			fillSlots(item, fill)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			fillSlots(field, fill)
		}
	}
}

func TestShape(t *testing.T) {
	for _, c := range []struct {
		text      string
		constants int
		reusable  bool
	}{
		{sampleInsert, 3, true},
		{"SELECT 1, m['k'] FROM t WHERE k IN (1, 2) LIMIT 3", 3, true},
		{"UPDATE t SET n = n + 1, s = s - {'a'} WHERE k = null", 2, true},
		{"SELECT * FROM t WHERE k = abs(1)", 1, false},
		{"UPDATE t SET n = 1 + 2 WHERE k = ?", 2, false},
		{"UPDATE t SET n = n -1 WHERE k = ?", 1, false},
		{"UPDATE t SET v = (vector<int, 1>)? WHERE k = ?", 1, false},
	} {
		var shape Shape
		if !shape.Extract(c.text) || len(shape.Constants) != c.constants || mustParse(t, c.text).Reusable != c.reusable {
			t.Errorf("%s: constants %v, want %d and reusable %v", c.text, shape.Constants, c.constants, c.reusable)
		}
		checkParse(t, c.text)
	}
	if new(Shape).Extract("CREATE ROLE r WITH PASSWORD = 'x'") || new(Shape).Extract("DELETE FROM t WHERE k = \xfa") {
		t.Error("found a shape where there is none")
	}
}

// FuzzSplitter holds the splitter, which reads a script in chunks, to the scanner,
// which sees it whole.
func FuzzSplitter(f *testing.F) {
	f.Add("a ';''/*' \"--;\" $$;\n'$$; /* ;\n' */ b // ;'\n c;; begin batch d; e; apply batch; f")
	f.Add("a; b /*")
	f.Fuzz(func(t *testing.T, script string) {
		var got []string
		want := tokenTexts(script)
		for splitter := NewSplitter(iotest.OneByteReader(strings.NewReader(script))); ; {
			piece, err := splitter.Next()
			if err != nil {
				break
			}
			if got = append(got, tokenTexts(piece.Text)...); piece.Text == "/*" {
				want = want[:min(len(got), len(want))] // a statement with an unclosed comment must not run
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q has the tokens %q, and its pieces %q", script, want, got)
		}
	})
}

// tokenTexts leaves out semicolons, and a comment that is never closed.
func tokenTexts(text string) (texts []string) {
	scan := scanner{text: text}
	for l := scan.next(); l.kind != endOfText; l = scan.next() {
		if token := text[l.start:l.end]; token != ";" && !strings.HasPrefix(token, "/*") {
			texts = append(texts, token)
		}
	}
	return texts
}
