package protocol

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

const (
	// SmallBody is the largest body that is read without allocating.
	SmallBody = 32 << 10

	// A connection owns only these many bytes, for what it reads ahead and, in
	// version 5, for what it has taken from a segment. It borrows any more.
	readAhead    = 4 << 10
	segmentAhead = 512
)

// Reader reads the frames of one connection.
type Reader struct {
	// Admit, if set, is told how much memory a frame needs, when that is more
	// than SmallBody, before any is taken. It may wait, or refuse.
	Admit func(size int) error

	src         *bufio.Reader
	segments    *segmentReader // under src, in version 5
	limit       int
	compression Compression
	unread      int // of the last frame's body

	body, inflated Buffer // of the last frame
}

// NewReader returns a Reader that refuses a body of more than limit bytes,
// before or after decompression.
func NewReader(src io.Reader, limit int) *Reader {
	return &Reader{src: bufio.NewReaderSize(src, readAhead), limit: limit}
}

// Start switches to what STARTUP agreed. A server calls it once it has read
// STARTUP. A client does too, once it has sent it, except that in version 5
// it first reads the answer, which is not in a segment.
func (r *Reader) Start(v Version, c Compression) {
	if v >= V5 {
		r.segments = &segmentReader{src: r.src, compression: c}
		r.src = bufio.NewReaderSize(r.segments, segmentAhead)
	} else {
		r.compression = c
	}
}

// Buffered reports whether input has been read ahead of the last frame.
func (r *Reader) Buffered() bool {
	return r.src.Buffered() > 0 || r.segments != nil && len(r.segments.unread)+r.segments.src.Buffered() > 0
}

// Read overwrites f with the next frame, whose bytes are valid until the next
// call, or for good if Body is longer than SmallBody. It returns io.EOF if the
// input ends between frames.
//
// If the error is a *cqlerr.Error, f has what could be read of the version and
// the stream, so that a server can answer. No frame can be read after an error,
// unless it refuses only the frame's size and [Reader.Skip] comes first.
func (r *Reader) Read(f *Frame) error {
	*f = Frame{}
	r.body.Release()
	r.inflated.Release()
	flags, length, err := r.readHeader(f)
	if err != nil {
		return err
	}
	r.unread = length
	if err := checkLength(int64(length), r.limit); err != nil {
		return err
	}
	// Version 5 compresses segments, and gives this flag no meaning.
	compressed := flags&flagCompressed != 0 && f.Version < V5
	if err := r.admit(length, compressed); err != nil {
		return unexpected(err)
	}
	r.unread = 0
	body, err := r.readBody(length)
	if err != nil {
		return unexpected(err)
	}
	if compressed {
		if body, err = r.compression.inflateBody(r.roomToInflate(body), body, r.limit); err != nil {
			return err
		}
	}
	return f.splitBody(flags, body)
}

// Skip passes over the rest of a frame that was past the limit, or not admitted.
func (r *Reader) Skip() error {
	_, err := r.src.Discard(r.unread)
	r.unread = 0
	return unexpected(err)
}

// roomToInflate returns nil for a body that the caller of Read may keep.
func (r *Reader) roomToInflate(body []byte) []byte {
	if length := r.compression.inflatedLength(body); length <= SmallBody {
		return r.inflated.sized(int(length))
	}
	return nil
}

func (r *Reader) admit(size int, compressed bool) error {
	if r.Admit == nil {
		return nil
	}
	if compressed {
		start, err := r.src.Peek(min(size, binary.MaxVarintLen64))
		if err != nil {
			return err
		}
		size += int(min(r.compression.inflatedLength(start), uint64(r.limit)))
	}
	if size <= SmallBody {
		return nil
	}
	return r.Admit(size)
}

func (r *Reader) readHeader(f *Frame) (flags byte, length int, err error) {
	first, err := r.src.Peek(1)
	if err != nil {
		return 0, 0, err
	}
	f.Version = Version(first[0] &^ responseBit)
	if f.Version < V3 {
		return 0, 0, f.Version.Check() // its header is shorter, so don't wait for ours
	}
	header, err := take(r.src, headerSize, &r.body)
	if err != nil {
		return 0, 0, unexpected(err)
	}
	f.Stream, f.Opcode = int16(binary.BigEndian.Uint16(header[2:])), Opcode(header[4])
	if err := f.Version.Check(); err != nil {
		return 0, 0, err
	}
	if f.Opcode.IsResponse() != (header[0]&responseBit != 0) {
		return 0, 0, cqlerr.Protocol.Errorf("Wrong protocol direction for opcode %#02x", header[4])
	}
	if bodyLength(header) > MaxBody {
		return 0, 0, cqlerr.Protocol.Errorf(tooBig, bodyLength(header), MaxBody)
	}
	return header[1], int(bodyLength(header)), nil
}

func (r *Reader) readBody(length int) ([]byte, error) {
	if length <= SmallBody {
		return take(r.src, length, &r.body)
	}
	if r.Admit != nil {
		body := make([]byte, length)
		_, err := io.ReadFull(r.src, body)
		return body, err
	}
	// Memory grows with the bytes that arrive, not with the length claimed.
	var body bytes.Buffer
	_, err := io.CopyN(&body, r.src, int64(length))
	return body.Bytes(), err
}

// take consumes n bytes, and returns them in place if they fit, or else in spill.
func take(src *bufio.Reader, n int, spill *Buffer) ([]byte, error) {
	if n > src.Size() {
		b := spill.sized(n)
		_, err := io.ReadFull(src, b)
		return b, err
	}
	b, err := src.Peek(n)
	if err == nil {
		_, err = src.Discard(n)
	}
	return b, err
}

const tooBig = "Message is too big: length %d exceeds maximum allowed length %d"

func checkLength(length int64, limit int) error {
	if length > int64(limit) {
		return cqlerr.Invalid.Errorf(tooBig, length, limit)
	}
	return nil
}

// unexpected marks an end of input that falls inside a frame or segment.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
