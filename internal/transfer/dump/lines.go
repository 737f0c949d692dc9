// Package dump writes a store's schema and live cells as JSON Lines, and loads
// them back. docs/format/dump.md has the format.
package dump

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/valyala/fastjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	formatName = "mayfly-dump"
	version    = 1

	// maxLine bounds the memory that a file with no line breaks can take.
	maxLine = 256 << 20

	checksumKey  = `,"crc":"`
	checksumSize = len(checksumKey) + 8 + len(`"}`)
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers every line so far, so that the first line after one that is
// missing or out of place fails too.
type checksum uint32

// appendEnd appends the end of a line that has the given start.
func (c *checksum) appendEnd(dst, start []byte) []byte {
	*c = checksum(crc32.Update(uint32(*c), castagnoli, start))
	var sum [4]byte
	binary.BigEndian.PutUint32(sum[:], uint32(*c))
	return append(hex.AppendEncode(append(dst, checksumKey...), sum[:]), `"}`...)
}

// lineReader reads a dump's objects.
type lineReader struct {
	scanner *bufio.Scanner
	parser  fastjson.Parser
	number  int
	sum     checksum
	begun   bool
	edited  bool
}

func newLineReader(r io.Reader, edited bool) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, 256<<10), unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 256<<10), maxLine)
	return &lineReader{scanner: scanner, edited: edited}
}

var (
	errNotDump   = errors.New(`this is not a dump, which starts with {"format":"` + formatName + `"`)
	errTruncated = errors.New("the dump is truncated: its last line is missing")
	errChecksum  = errors.New("the checksum is wrong: this line is damaged, or one before it is missing; " +
		"if the dump was edited on purpose, give --ignore-checksums")
)

// next returns the next line's object, which is valid until the next call, or io.EOF.
func (r *lineReader) next() (*fastjson.Value, error) {
	for r.scanner.Scan() {
		r.number++
		if line := bytes.TrimSpace(bytes.TrimPrefix(r.scanner.Bytes(), []byte("\uFEFF"))); len(line) > 0 {
			return r.parse(line)
		}
	}
	if err := r.scanner.Err(); err != nil {
		r.number++
		return nil, err
	}
	return nil, io.EOF
}

func (r *lineReader) parse(line []byte) (*fastjson.Value, error) {
	object, err := r.parser.ParseBytes(line)
	switch {
	case !r.begun && (err != nil || string(object.GetStringBytes("format")) != formatName):
		return nil, errNotDump
	case !r.begun && object.GetInt("version") != version:
		return nil, fmt.Errorf("the dump has version %s, and this Mayfly reads version %d", object.Get("version"), version)
	case err != nil || object.Type() != fastjson.TypeObject:
		return nil, errors.New("the dump is truncated or damaged: this line is not a whole JSON object")
	}
	r.begun = true
	var buffer [checksumSize]byte
	start := line[:max(len(line)-checksumSize, 0)]
	if end := r.sum.appendEnd(buffer[:0], start); !r.edited && !bytes.HasSuffix(line, end) {
		return nil, errChecksum
	}
	return object, nil
}
