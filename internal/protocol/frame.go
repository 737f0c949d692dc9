package protocol

import "encoding/binary"

const (
	headerSize  = 9
	responseBit = 0x80
	traceIDSize = 16

	flagCompressed = 0x01
	flagTracing    = 0x02
	flagPayload    = 0x04
	flagWarnings   = 0x08
)

// MaxBody is the longest body that the protocol allows.
const MaxBody = 256 << 20

// EventStream is the stream on which a server sends events.
const EventStream = -1

// Header is all that a frame carries besides its message.
type Header struct {
	Version Version
	Stream  int16

	// Trace asks for a request to be traced; TraceID, a UUID, answers it.
	Trace   bool
	TraceID []byte

	// Warnings belong to responses. Version 3 carries neither them nor Payload.
	Warnings []string
	Payload  map[string][]byte
}

// Frame is a received frame, its message not yet decoded.
type Frame struct {
	Header
	Opcode Opcode
	Body   []byte
}

// AppendFrame appends m to dst as an uncompressed frame, ready for a [Writer].
func AppendFrame(dst []byte, h *Header, m Message) []byte {
	op := m.Opcode()
	response := op.IsResponse()
	traceID := response && len(h.TraceID) == traceIDSize
	warnings := response && len(h.Warnings) > 0 && h.Version >= V4
	payload := len(h.Payload) > 0 && h.Version >= V4
	flags := flagIf(traceID || h.Trace && !response, flagTracing) | flagIf(warnings, flagWarnings) | flagIf(payload, flagPayload)

	start := len(dst)
	dst = append(dst, byte(h.Version)|byte(flagIf(response, responseBit)), byte(flags),
		byte(h.Stream>>8), byte(h.Stream), byte(op), 0, 0, 0, 0)
	if traceID {
		dst = append(dst, h.TraceID...)
	}
	if warnings {
		dst = appendStrings(dst, h.Warnings[:min(len(h.Warnings), MaxShort)])
	}
	if payload {
		dst = appendMap(dst, h.Payload, appendBytes)
	}
	dst = m.Append(dst, h.Version)
	setBodyLength(dst[start:])
	return dst
}

func setBodyLength(frame []byte) {
	binary.BigEndian.PutUint32(frame[headerSize-4:], uint32(len(frame)-headerSize))
}

func bodyLength(frame []byte) int64 {
	return int64(binary.BigEndian.Uint32(frame[headerSize-4:]))
}

// splitBody moves what the flags put before the message into f's header.
func (f *Frame) splitBody(flags byte, body []byte) error {
	d := decoder{rest: body, version: f.Version}
	response := f.Opcode.IsResponse()
	f.Trace = flags&flagTracing != 0 && !response
	if flags&flagTracing != 0 && response {
		f.TraceID = d.take(traceIDSize)
	}
	if flags&flagWarnings != 0 && response {
		f.Warnings = d.strings()
	}
	if flags&flagPayload != 0 {
		f.Payload = decodeMap(&d, d.bytes)
	}
	f.Body = d.rest
	return d.err
}
