package protocol

import (
	"io"
	"sync"
)

const (
	// maxIdleBuffer is the largest buffer that is kept for the next message.
	maxIdleBuffer = 1 << 20

	// minCompressed is the size below which compression saves too little.
	minCompressed = 128
)

// Recycle empties buf for reuse, or drops it if one huge message has grown it.
func Recycle(buf []byte) []byte {
	if cap(buf) > maxIdleBuffer {
		return nil
	}
	return buf[:0]
}

// Writer writes the frames of one connection.
type Writer struct {
	dst         io.Writer
	segmented   bool
	compression Compression
}

// wires are shared, so that an idle connection holds no buffer.
var wires = sync.Pool{New: func() any { return new([]byte) }}

// NewWriter returns a Writer that leaves frames as they are until Start.
func NewWriter(dst io.Writer) *Writer { return &Writer{dst: dst} }

// Start switches to what STARTUP agreed. A client calls it once it has written
// STARTUP, and a server once it has written READY or AUTHENTICATE.
func (w *Writer) Start(v Version, c Compression) {
	w.segmented, w.compression = v >= V5, c
}

// WriteFrames sends whole frames made by [AppendFrame], in one write.
func (w *Writer) WriteFrames(frames []byte) error {
	if !w.segmented && w.compression == NoCompression {
		_, err := w.dst.Write(frames)
		return err
	}
	wire := wires.Get().(*[]byte)
	if w.segmented {
		*wire = appendSegments(*wire, frames, w.compression)
	} else {
		*wire = appendCompressedFrames(*wire, frames, w.compression)
	}
	_, err := w.dst.Write(*wire)
	*wire = Recycle(*wire)
	wires.Put(wire)
	return err
}

func frameLength(frames []byte) int { return headerSize + int(bodyLength(frames)) }

func appendCompressedFrames(dst, frames []byte, c Compression) []byte {
	for len(frames) > 0 {
		frame := frames[:frameLength(frames)]
		frames = frames[len(frame):]
		if len(frame) < minCompressed {
			dst = append(dst, frame...)
			continue
		}
		start := len(dst)
		dst = c.appendBody(append(dst, frame[:headerSize]...), frame[headerSize:])
		dst[start+1] |= flagCompressed
		setBodyLength(dst[start:])
	}
	return dst
}
