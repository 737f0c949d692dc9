package protocol

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// decoder consumes a body. After its first failure it yields zero values, so
// callers check err once, at the end. Bytes left over are ignored, as the
// protocol asks.
type decoder struct {
	rest    []byte
	version Version
	err     error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = cqlerr.Protocol.Errorf(format, args...)
	}
	d.rest = nil
}

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.fail("Malformed message: a field of %d bytes where %d remain", n, len(d.rest))
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

var zeros [8]byte

func (d *decoder) fixed(n int) []byte {
	if b := d.take(n); b != nil {
		return b
	}
	return zeros[:n]
}

func (d *decoder) byte() byte  { return d.fixed(1)[0] }
func (d *decoder) short() int  { return int(binary.BigEndian.Uint16(d.fixed(2))) }
func (d *decoder) int() int    { return int(int32(binary.BigEndian.Uint32(d.fixed(4)))) }
func (d *decoder) long() int64 { return int64(binary.BigEndian.Uint64(d.fixed(8))) }

// count returns n if n items of at least size bytes can follow, so that a
// false count never drives an allocation or a long loop.
func (d *decoder) count(n, size int) int {
	if n < 0 || n > len(d.rest)/size {
		d.fail("Malformed message: %d items where %d bytes remain", n, len(d.rest))
		return 0
	}
	return n
}

func (d *decoder) text(b []byte) string {
	if !utf8.Valid(b) {
		d.fail("Cannot decode string as UTF8")
		return ""
	}
	return string(b)
}

func (d *decoder) shortBytes() []byte { return d.take(d.short()) }
func (d *decoder) string() string     { return d.text(d.shortBytes()) }
func (d *decoder) longString() string { return d.text(d.take(d.int())) }

// stringLike reads a string, and allocates none if it equals previous.
func (d *decoder) stringLike(previous string) string {
	if b := d.shortBytes(); string(b) != previous {
		return d.text(b)
	}
	return previous
}

func (d *decoder) bytes() []byte {
	if n := d.int(); n >= 0 {
		return d.take(n)
	}
	return nil
}

func (d *decoder) value() session.Value {
	switch n := d.int(); {
	case n == nullLength, n < 0 && d.version < V4:
		return session.Value{}
	case n == unsetLength:
		return session.Value{Unset: true}
	default:
		return session.Value{Bytes: d.take(n)}
	}
}

func (d *decoder) strings() []string {
	var list []string
	for range d.count(d.short(), 2) {
		list = append(list, d.string())
	}
	return list
}

func (d *decoder) consistency() Consistency {
	level := Consistency(d.short())
	if level > LocalOne {
		d.fail("Unknown code %d for a consistency level", level)
	}
	return level
}

func decodeMap[V any](d *decoder, decodeOne func() V) map[string]V {
	m := map[string]V{}
	for range d.count(d.short(), 4) {
		key := d.string()
		m[key] = decodeOne()
	}
	return m
}
