package protocol

import "io"

// minCompressed is the size below which compression saves too little.
const minCompressed = 128

// Writer writes the frames of one connection.
type Writer struct {
	dst         io.Writer
	segmented   bool
	compression Compression
}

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
	var buffer Buffer
	defer buffer.Release()
	wire := buffer.Bytes()
	if w.segmented {
		*wire = appendSegments(*wire, frames, w.compression)
	} else {
		*wire = appendCompressedFrames(*wire, frames, w.compression)
	}
	_, err := w.dst.Write(*wire)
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
