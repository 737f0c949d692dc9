package protocol

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/golang/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Compression is an algorithm, named as in STARTUP.
type Compression string

// The algorithms.
const (
	NoCompression Compression = ""
	LZ4           Compression = "lz4"
	Snappy        Compression = "snappy"
)

// maxRatio is more than either algorithm can shrink its input by. It keeps a
// few bytes from claiming a large buffer.
const maxRatio = 256

// ParseCompression returns the algorithm with this name, if v supports it.
func ParseCompression(name string, v Version) (Compression, error) {
	switch c := Compression(strings.ToLower(name)); {
	case c == Snappy && v >= V5:
		return "", cqlerr.Protocol.Errorf("Snappy compression is not supported in protocol V5")
	case c == NoCompression, c == LZ4, c == Snappy:
		return c, nil
	}
	return "", cqlerr.Protocol.Errorf("Unknown compression algorithm: %s", name)
}

// appendBody appends the compressed body of a version 3 or 4 frame.
func (c Compression) appendBody(dst, body []byte) []byte {
	if c == LZ4 {
		return appendLZ4(appendInt(dst, len(body)), body)
	}
	dst = slices.Grow(dst, snappy.MaxEncodedLen(len(body)))
	return dst[:len(dst)+len(snappy.Encode(dst[len(dst):cap(dst)], body))]
}

// inflatedLength returns the length that a compressed body claims at its start.
func (c Compression) inflatedLength(start []byte) uint64 {
	if c == LZ4 && len(start) >= 4 {
		return uint64(binary.BigEndian.Uint32(start))
	}
	length, _ := binary.Uvarint(start)
	return length
}

// inflateBody undoes appendBody, into buf if that is large enough.
func (c Compression) inflateBody(buf, body []byte, limit int) ([]byte, error) {
	switch {
	case c == NoCompression:
		return nil, cqlerr.Protocol.Errorf("Compressed frame on a connection that chose no compression")
	case c == LZ4 && len(body) >= 4:
		length := int64(binary.BigEndian.Uint32(body))
		if err := checkLength(length, limit); err != nil {
			return nil, err
		}
		return inflateLZ4(buf, body[4:], int(length))
	case c == Snappy:
		length, err := snappy.DecodedLen(body)
		if err != nil || length/maxRatio > len(body) {
			break
		}
		if err := checkLength(int64(length), limit); err != nil {
			return nil, err
		}
		if buf, err = snappy.Decode(buf[:cap(buf)], body); err == nil {
			return buf, nil
		}
	}
	return nil, c.corrupt()
}

func (c Compression) corrupt() error {
	return cqlerr.Protocol.Errorf("Malformed message: corrupt %s data", string(c))
}

func appendLZ4(dst, src []byte) []byte {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
	n, _ := lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil) // cannot fail with this much room
	return dst[:len(dst)+n]
}

func inflateLZ4(buf, src []byte, length int) ([]byte, error) {
	if length == 0 {
		return buf[:0], nil
	}
	if length/maxRatio > len(src) {
		return nil, LZ4.corrupt()
	}
	buf = slices.Grow(buf[:0], length)[:length]
	if n, err := lz4.UncompressBlock(src, buf); err != nil || n != length {
		return nil, LZ4.corrupt()
	}
	return buf, nil
}
