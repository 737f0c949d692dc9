package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

const testLimit = 1 << 20

type framing struct {
	version     Version
	compression Compression
}

var framings = []framing{{V3, NoCompression}, {V4, LZ4}, {V4, Snappy}, {V5, NoCompression}, {V5, LZ4}}

func eachFraming(t *testing.T, test func(*testing.T, framing)) {
	for _, f := range framings {
		t.Run(strings.TrimSuffix(fmt.Sprintf("v%d-%s", f.version, f.compression), "-"), func(t *testing.T) { test(t, f) })
	}
}

func (f framing) reader(src io.Reader) *Reader {
	r := NewReader(src, testLimit)
	r.Start(f.version, f.compression)
	return r
}

// wire returns what a Writer sends for a frame with each token.
func (f framing) wire(t testing.TB, tokens ...[]byte) []byte {
	var frames []byte
	for i, token := range tokens {
		frames = AppendFrame(frames, &Header{Version: f.version, Stream: int16(i)}, &AuthResponse{token})
	}
	var wire bytes.Buffer
	w := NewWriter(&wire)
	w.Start(f.version, f.compression)
	if err := w.WriteFrames(frames); err != nil {
		t.Fatal(err)
	}
	return wire.Bytes()
}

func TestFramesOfEverySize(t *testing.T) {
	const overhead = headerSize + 4
	var tokens [][]byte
	for _, size := range []int{0, 1, 200, SmallBody - 4, SmallBody, maxSegment - overhead, 5, maxSegment - overhead + 1, 3 * maxSegment, 7} {
		noise := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		tokens = append(tokens, noise, make([]byte, size))
	}
	eachFraming(t, func(t *testing.T, f framing) {
		r := f.reader(iotest.HalfReader(bytes.NewReader(f.wire(t, tokens...))))
		var frame Frame
		for i, want := range tokens {
			var got AuthResponse
			if err := errors.Join(r.Read(&frame), got.Decode(frame.Body, f.version)); err != nil {
				t.Fatalf("frame %d: %v", i, err)
			}
			if int(frame.Stream) != i || !bytes.Equal(got.Token, want) {
				t.Fatalf("frame %d came as stream %d with %d bytes, not %d", i, frame.Stream, len(got.Token), len(want))
			}
		}
		if err := r.Read(&frame); !errors.Is(err, io.EOF) {
			t.Errorf("the end gave %v", err)
		}
	})
}

func TestHeaderRoundTrips(t *testing.T) {
	payload := map[string][]byte{"key": {1}}
	for m, want := range map[Message]Header{
		&Options{}: {Version: V4, Stream: 300, Trace: true, Payload: payload},
		&Ready{}:   {Version: V4, Stream: EventStream, TraceID: make([]byte, 16), Warnings: []string{"w"}, Payload: payload},
	} {
		var got Frame
		err := NewReader(bytes.NewReader(AppendFrame(nil, &want, m)), testLimit).Read(&got)
		if err != nil || !reflect.DeepEqual(got.Header, want) || len(got.Body) != 0 {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestOversizedAndTruncatedFrames(t *testing.T) {
	eachFraming(t, func(t *testing.T, f framing) {
		r, frame := f.reader(bytes.NewReader(f.wire(t, make([]byte, testLimit), nil))), new(Frame)
		if err := r.Read(frame); !errors.Is(err, cqlerr.Invalid) || !strings.Contains(err.Error(), "too big") {
			t.Errorf("an oversized frame gave %v", err)
		}
		if err := errors.Join(r.Skip(), r.Read(frame)); err != nil || frame.Stream != 1 {
			t.Errorf("after it came stream %d, %v", frame.Stream, err)
		}
		wire := f.wire(t, make([]byte, 200))
		for n := 1; n < len(wire); n++ {
			if err := f.reader(bytes.NewReader(wire[:n])).Read(new(Frame)); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%d of %d bytes gave %v", n, len(wire), err)
			}
		}
	})
}

// Version 5 notices any flipped bit. Earlier ones may not, but never panic.
func TestFlippedBits(t *testing.T) {
	eachFraming(t, func(t *testing.T, f framing) {
		wire := f.wire(t, bytes.Repeat([]byte("mayfly"), 30))
		for bit := range 8 * len(wire) {
			wire[bit/8] ^= 1 << (bit % 8)
			err := f.reader(bytes.NewReader(wire)).Read(new(Frame))
			unnoticed := err == nil || errors.Is(err, io.ErrUnexpectedEOF)
			if !errors.As(err, new(*cqlerr.Error)) && (f.version >= V5 || !unnoticed) {
				t.Fatalf("bit %d gave %v", bit, err)
			}
			wire[bit/8] ^= 1 << (bit % 8)
		}
	})
}

func TestUnsupportedVersions(t *testing.T) {
	for wire, stream := range map[string]int16{"\x02\x00\x01\x05\x00\x00\x00\x00": 0, "\x42\x00\x00\x07\x05\x00\x00\x00\x00": 7} {
		var frame Frame
		err := NewReader(strings.NewReader(wire), testLimit).Read(&frame)
		want := fmt.Sprintf("Invalid or unsupported protocol version (%d)", wire[0])
		if !errors.Is(err, cqlerr.Protocol) || !strings.HasPrefix(err.Error(), want) || frame.Stream != stream {
			t.Errorf("%x gave %v on stream %d", wire, err, frame.Stream)
		}
	}
}

func TestExecuteAndItsRowsAllocateNothing(t *testing.T) {
	f := framing{V5, NoCompression}
	var wire bytes.Buffer
	r, w := f.reader(&wire), NewWriter(&wire)
	w.Start(f.version, f.compression)
	page := samplePage()
	page.PagingState = nil
	execute := &Execute{ID: []byte{1}}
	execute.Keyspace, execute.Values = "ks", []session.Value{{Bytes: []byte{1}}}
	sent := []Message{execute, &Result{Page: page, SkipMetadata: true}}
	received := []Message{&Execute{}, &Result{Page: new(session.Result), KnownColumns: page.Columns}}
	var frames []byte
	var frame Frame
	allocations := testing.AllocsPerRun(100, func() {
		for i, m := range sent {
			frames = AppendFrame(frames[:0], &Header{Version: V5}, m)
			if err := errors.Join(w.WriteFrames(frames), r.Read(&frame), received[i].Decode(frame.Body, V5)); err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
