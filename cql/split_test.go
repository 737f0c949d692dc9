package cql

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

func split(r io.Reader) (pieces []Piece, err error) {
	for s := NewSplitter(r, "NODETOOL", "EXIT"); ; {
		piece, err := s.Next()
		if errors.Is(err, io.EOF) {
			return pieces, nil
		} else if err != nil {
			return pieces, err
		}
		pieces = append(pieces, piece)
	}
}

func TestSplitter(t *testing.T) {
	for script, want := range map[string][]string{
		"":                                       nil,
		";; -- a;b\n/* c;\nd */":                 nil,
		"a; é b;\r\n  c\r\n d -- e":              {"1:0 a", "1:3 é b", "2:2 c\r\n d"},
		`a ';''/*' "--;" $$;'$$; b`:              {`1:0 a ';''/*' "--;" $$;'$$`, "1:24 b"},
		"a 'x\n;\n'; b":                          {"1:0 a 'x\n;\n'", "3:3 b"},
		"/* ;\n' */ a // ;'\n b /* ; */;":        {"2:5 a // ;'\n b"},
		"begin batch a; b;\napply\nbatch; c;":    {"1:0 begin batch a; b;\napply\nbatch", "3:7 c"},
		"nodetool x --y ks.t; a;\nEXIT\r\nb":     {"1:0 !nodetool x --y ks.t", "1:21 a", "2:0 !EXIT", "3:0 b"},
		"NODETOOL x ';' /*\nNODETOOL it's\na;":   {"1:0 !NODETOOL x ';' /*", "2:0 !NODETOOL it's\n", "3:0 a"},
		"a\nexit;":                               {"1:0 a\nexit"},
		"a; DELETE FROM t /* never\nclosed; b; ": {"1:0 a", "1:17 /*"},
		"a 'open; b":                             {"1:0 a 'open; b"},
	} {
		pieces, err := split(iotest.OneByteReader(strings.NewReader(script)))
		got := each(pieces, func(p Piece) string {
			return fmt.Sprintf("%d:%d %s%s", p.Start.Line, p.Start.Column, map[bool]string{true: "!"}[p.Command], p.Text)
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestSplitterRefusesLongStatements(t *testing.T) {
	for _, unit := range []string{"x", strings.Repeat("x", 1023) + "\n"} {
		pieces, err := split(strings.NewReader("a;\nb '" + strings.Repeat(unit, MaxStatementSize/len(unit)+1)))
		if len(pieces) != 1 || !errors.Is(err, cqlerr.Syntax) || !strings.HasPrefix(err.Error(), "line 2:0 the statement is longer than 16 MiB") {
			t.Errorf("got %d pieces and %v", len(pieces), err)
		}
	}
}

func TestSplitterDropsStatementCutByReadError(t *testing.T) {
	pieces, err := split(io.MultiReader(strings.NewReader("a; DELETE FROM t WHERE k = 1"), iotest.ErrReader(io.ErrClosedPipe)))
	if len(pieces) != 1 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v and %v", pieces, err)
	}
}

func TestIsComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "-- a": true, "a;": true, "a; -- b": true, "exit": true, "BEGIN BATCH a; APPLY BATCH;": true,
		"a": false, "a; b": false, "a ';": false, "a -- ;": false, "/* ;": false, "BEGIN BATCH a;": false,
	} {
		if got := IsComplete(text, "EXIT"); got != want {
			t.Errorf("IsComplete(%q) = %v", text, got)
		}
	}
}

func TestLocate(t *testing.T) {
	for text, want := range map[string]string{"USE 1": "line 7:14 unexpected", "USE\n 1": "line 8:1 unexpected"} {
		_, err := Parse(text)
		if err = (Piece{Start: Position{7, 10}}).Locate(err); !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
