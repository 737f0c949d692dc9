package shell

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mayfly-db/mayfly/cql"
)

// decoded returns a script as UTF-8 with LF or CRLF line ends. It waits for the first line.
func decoded(script io.Reader) io.Reader {
	utf8 := transform.NewReader(bufio.NewReaderSize(script, scriptBuffer), unicode.BOMOverride(transform.Nop))
	rest := bufio.NewReaderSize(utf8, scriptBuffer)
	line, _ := rest.ReadSlice('\n') // a failure recurs at the next read
	start := string(line)
	text := io.MultiReader(strings.NewReader(start), rest)
	if endsLinesWithCR(start) {
		return crAsLF{text}
	}
	return text
}

// endsLinesWithCR reports whether the start of a script has no LF, but a CR that is
// not part of a string. In any other script, a CR in a string stays as it is.
func endsLinesWithCR(start string) bool {
	first, rest, _ := strings.Cut(start, "\r")
	if rest == "" || strings.HasSuffix(rest, "\n") {
		return false
	}
	return !strings.ContainsAny(first, `'"$`) || cql.IsComplete(first+"\n;")
}

type crAsLF struct{ io.Reader }

func (r crAsLF) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n"))), err
}
