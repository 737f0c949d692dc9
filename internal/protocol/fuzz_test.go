package protocol

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// FuzzMessage checks that a body is refused, or else survives being sent on.
func FuzzMessage(f *testing.F) {
	for _, v := range versions {
		for i, m := range sampleMessages(v) {
			f.Add(uint8(v-V3), uint8(i), m.Append(nil, v))
		}
	}
	f.Fuzz(func(t *testing.T, version, kind uint8, body []byte) {
		v := V3 + Version(version%3)
		samples := sampleMessages(v)
		m := blank(samples[int(kind)%len(samples)])
		if err := m.Decode(body, v); err != nil {
			if !errors.Is(err, cqlerr.Protocol) {
				t.Fatalf("%T gave %v", m, err)
			}
			return
		}
		if err := blank(m).Decode(m.Append(nil, v), v); err != nil {
			t.Fatalf("%+v does not survive encoding: %v", m, err)
		}
	})
}

// FuzzFrames also puts its input in a segment, so as to get past the checksums.
func FuzzFrames(f *testing.F) {
	for i, framing := range framings {
		f.Add(uint8(i), framing.wire(f, []byte("token"), bytes.Repeat([]byte("long"), 100)))
		f.Add(uint8(i), AppendFrame(nil, &Header{Version: framing.version, Warnings: []string{"w"}, Payload: map[string][]byte{"k": {1}}}, &Ready{}))
	}
	f.Fuzz(func(t *testing.T, which uint8, input []byte) {
		framing := framings[int(which)%len(framings)]
		for _, wire := range [][]byte{input, appendSegment(nil, input[:min(len(input), maxSegment)], true, framing.compression)} {
			reader := framing.reader(bytes.NewReader(wire))
			var frame Frame
			err := reader.Read(&frame)
			for ; err == nil; err = reader.Read(&frame) {
				if len(frame.Body) > testLimit {
					t.Fatalf("a body of %d bytes was taken", len(frame.Body))
				}
			}
			if !errors.As(err, new(*cqlerr.Error)) && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatal(err)
			}
		}
	})
}
