package protocol

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Version 5 carries frames in segments, whose numbers are little-endian:
//
//	payload length        17 bits
//	inflated length       17 bits, with LZ4 only; 0 if the payload is not compressed
//	self-contained         1 bit, padded to a byte: the payload is whole frames
//	CRC-24 of the above    3 bytes
//	payload
//	CRC-32 of the payload  4 bytes
const (
	lengthBits = 17
	maxSegment = 1<<lengthBits - 1
	crc24Size  = 3
	crc32Size  = 4
)

var crc32Seed = crc32.ChecksumIEEE([]byte{0xFA, 0x2D, 0x55, 0xCA})

func payloadCRC(payload []byte) uint32 { return crc32.Update(crc32Seed, crc32.IEEETable, payload) }

// headerCRC returns the CRC-24 of the low size bytes of fields.
func headerCRC(fields uint64, size int) uint64 {
	crc := uint64(0x875060)
	for range size {
		crc ^= (fields & 0xFF) << 16
		fields >>= 8
		for range 8 {
			crc <<= 1
			crc ^= (crc >> 24) * 0x1974F0B
		}
	}
	return crc
}

// segmentLayout returns the size of a header before its CRC, and the position
// of its self-contained bit.
func (c Compression) segmentLayout() (size, flagBit int) {
	if c == LZ4 {
		return 5, 2 * lengthBits
	}
	return 3, lengthBits
}

// appendSegments packs as many whole frames as fit into each segment, and
// spreads a frame that fits in none over segments of its own.
func appendSegments(dst, frames []byte, c Compression) []byte {
	for len(frames) > 0 {
		end := frameLength(frames)
		for end < len(frames) && end+frameLength(frames[end:]) <= maxSegment {
			end += frameLength(frames[end:])
		}
		for payload := range slices.Chunk(frames[:end], maxSegment) {
			dst = appendSegment(dst, payload, end <= maxSegment, c)
		}
		frames = frames[end:]
	}
	return dst
}

func appendSegment(dst, payload []byte, selfContained bool, c Compression) []byte {
	size, flagBit := c.segmentLayout()
	dst = append(dst, zeros[:size+crc24Size]...)
	start := len(dst)
	if c == LZ4 && len(payload) >= minCompressed {
		dst = appendLZ4(dst, payload)
	}
	fields := uint64(flagIf(selfContained, 1)) << flagBit
	if n := len(dst) - start; n > 0 && n < len(payload) {
		fields |= uint64(n) | uint64(len(payload))<<lengthBits
	} else {
		dst = append(dst[:start], payload...)
		fields |= uint64(len(payload))
	}
	var header [8]byte
	binary.LittleEndian.PutUint64(header[:], fields|headerCRC(fields, size)<<(8*size))
	copy(dst[start-size-crc24Size:start], header[:])
	return binary.LittleEndian.AppendUint32(dst, payloadCRC(dst[start:]))
}

// segmentReader yields the checked payloads of segments as one stream. Frames
// give their own lengths, so it has no use for the self-contained bit.
type segmentReader struct {
	src         *bufio.Reader
	compression Compression

	header            [8]byte
	payload, inflated Buffer
	unread            []byte
}

func (s *segmentReader) Read(p []byte) (n int, err error) {
	for len(s.unread) == 0 {
		if s.unread, err = s.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *segmentReader) next() ([]byte, error) {
	s.unread = nil
	s.payload.Release()
	s.inflated.Release()
	size, _ := s.compression.segmentLayout()
	if _, err := io.ReadFull(s.src, s.header[:size+crc24Size]); err != nil {
		return nil, err
	}
	fields := binary.LittleEndian.Uint64(s.header[:])
	if fields>>(8*size) != headerCRC(fields, size) {
		return nil, cqlerr.Protocol.Errorf("CRC mismatch in the header of a segment")
	}
	length := int(fields & maxSegment)
	checked, err := take(s.src, length+crc32Size, &s.payload)
	if err != nil {
		return nil, unexpected(err)
	}
	payload := checked[:length]
	if binary.LittleEndian.Uint32(checked[length:]) != payloadCRC(payload) {
		return nil, cqlerr.Protocol.Errorf("CRC mismatch in the payload of a segment")
	}
	inflatedLength := int(fields >> lengthBits & maxSegment)
	if s.compression != LZ4 || inflatedLength == 0 {
		return payload, nil
	}
	return inflateLZ4(s.inflated.sized(inflatedLength), payload, inflatedLength)
}
