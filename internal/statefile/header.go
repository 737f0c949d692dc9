package statefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/mayfly-db/mayfly/cell"
)

// HeaderSize is far below a disk sector, which a crash never tears.
const HeaderSize = 40

// Header is the numbers at the start of a file.
type Header [2]uint64

const (
	versionAt  = 16
	numbersAt  = 20
	checksumAt = 36
)

// Encode returns the stored form of h.
func (f Format) Encode(h Header) []byte {
	encoded := make([]byte, HeaderSize)
	copy(encoded[copy(encoded, "mayfly "):versionAt], f.Kind)
	binary.BigEndian.PutUint32(encoded[versionAt:], f.Version)
	binary.BigEndian.PutUint64(encoded[numbersAt:], h[0])
	binary.BigEndian.PutUint64(encoded[numbersAt+8:], h[1])
	binary.BigEndian.PutUint32(encoded[checksumAt:], crc32.Checksum(encoded[:checksumAt], castagnoli))
	return encoded
}

// ReadHeader reads the header that starts a file.
func (f Format) ReadHeader(file io.ReaderAt) (Header, error) {
	encoded := make([]byte, HeaderSize)
	if n, err := file.ReadAt(encoded, 0); n < HeaderSize {
		if err == nil || errors.Is(err, io.EOF) {
			err = fmt.Errorf("the header is cut short: %w", cell.ErrCorrupt)
		}
		return Header{}, err
	}
	kind := bytes.TrimPrefix(bytes.TrimRight(encoded[:versionAt], "\x00"), []byte("mayfly "))
	found := Format{string(kind), binary.BigEndian.Uint32(encoded[versionAt:])}
	h := Header{binary.BigEndian.Uint64(encoded[numbersAt:]), binary.BigEndian.Uint64(encoded[numbersAt+8:])}
	if !bytes.Equal(encoded, found.Encode(h)) {
		return Header{}, fmt.Errorf("header checksum mismatch, in %s format version %d: %w", f.Kind, found.Version, cell.ErrCorrupt)
	}
	return h, f.check(found)
}
