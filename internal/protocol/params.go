package protocol

import (
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

const (
	paramValues       = 0x001
	paramSkipMetadata = 0x002
	paramPageSize     = 0x004
	paramPagingState  = 0x008
	paramSerial       = 0x010
	paramTimestamp    = 0x020
	paramNames        = 0x040
	paramKeyspace     = 0x080
	paramNow          = 0x100

	batchParams = paramSerial | paramTimestamp | paramKeyspace | paramNow
)

// Params are the options of a [Query], an [Execute] or a [Batch].
type Params struct {
	// Request holds the options that a session understands. Only a Query
	// carries its CQL, and only version 5 its Keyspace.
	session.Request

	Consistency Consistency

	// SerialConsistency is Serial, LocalSerial, or 0 if none is given.
	SerialConsistency Consistency

	// SkipMetadata asks for rows without their columns.
	SkipMetadata bool

	// Now, if HasNow, is the time to run at, in seconds. It needs version 5.
	Now    int32
	HasNow bool
}

// Check refuses parameters that version v cannot carry.
func (p *Params) Check(v Version) error {
	tooLong := func(name string) bool { return len(name) > MaxShort }
	switch {
	case len(p.Values) > MaxShort:
		return cqlerr.Invalid.Errorf("Too many values: %d, where the limit is %d", len(p.Values), MaxShort)
	case p.Names != nil && len(p.Names) != len(p.Values):
		return cqlerr.Invalid.Errorf("There are %d names for %d values", len(p.Names), len(p.Values))
	case tooLong(p.Keyspace) || slices.ContainsFunc(p.Names, tooLong):
		return cqlerr.Invalid.Errorf("A name is longer than the limit of %d bytes", MaxShort)
	case v < V4 && slices.ContainsFunc(p.Values, func(value session.Value) bool { return value.Unset }):
		return cqlerr.Invalid.Errorf("Unset values need protocol version 4 or later")
	}
	return nil
}

func (p *Params) flags(v Version) int {
	return flagIf(len(p.Values) > 0, paramValues) |
		flagIf(len(p.Names) > 0, paramNames) |
		flagIf(p.SkipMetadata, paramSkipMetadata) |
		flagIf(p.PageSize > 0, paramPageSize) |
		flagIf(p.PagingState != nil, paramPagingState) |
		flagIf(p.SerialConsistency != 0, paramSerial) |
		flagIf(p.HasTimestamp, paramTimestamp) |
		flagIf(p.Keyspace != "" && v >= V5, paramKeyspace) |
		flagIf(p.HasNow && v >= V5, paramNow)
}

func appendParams(dst []byte, p *Params, flags int, v Version) []byte {
	dst = appendShort(dst, int(p.Consistency))
	if v >= V5 {
		dst = appendInt(dst, flags)
	} else {
		dst = append(dst, byte(flags))
	}
	if flags&paramValues != 0 {
		dst = appendValues(dst, p.Values, p.Names)
	}
	if flags&paramPageSize != 0 {
		dst = appendInt(dst, min(p.PageSize, math.MaxInt32))
	}
	if flags&paramPagingState != 0 {
		dst = appendBytes(dst, p.PagingState)
	}
	if flags&paramSerial != 0 {
		dst = appendShort(dst, int(p.SerialConsistency))
	}
	if flags&paramTimestamp != 0 {
		dst = appendLong(dst, p.Timestamp)
	}
	if flags&paramKeyspace != 0 {
		dst = appendString(dst, p.Keyspace)
	}
	if flags&paramNow != 0 {
		dst = appendInt(dst, int(p.Now))
	}
	return dst
}

func appendValues(dst []byte, values []session.Value, names []string) []byte {
	dst = appendShort(dst, len(values))
	for i, value := range values {
		if len(names) > 0 {
			dst = appendString(dst, names[i])
		}
		dst = appendValue(dst, value)
	}
	return dst
}

// params overwrites p, and returns the flags that it was sent with.
func (d *decoder) params(p *Params) (flags int) {
	previousKeyspace := p.Keyspace
	*p = Params{Request: session.Request{Values: p.Values[:0]}, Consistency: d.consistency()}
	if d.version >= V5 {
		flags = d.int()
	} else {
		flags = int(d.byte()) &^ paramKeyspace
	}
	p.SkipMetadata = flags&paramSkipMetadata != 0
	if flags&paramValues != 0 {
		for range d.count(d.short(), 4) {
			if flags&paramNames != 0 {
				p.Names = append(p.Names, d.string())
			}
			p.Values = append(p.Values, d.value())
		}
	}
	if flags&paramPageSize != 0 {
		p.PageSize = max(d.int(), 0)
	}
	if flags&paramPagingState != 0 {
		p.PagingState = d.bytes()
	}
	if flags&paramSerial != 0 {
		p.SerialConsistency = d.consistency()
	}
	if p.HasTimestamp = flags&paramTimestamp != 0; p.HasTimestamp {
		if p.Timestamp = d.long(); p.Timestamp == math.MinInt64 {
			d.fail("Out of bound timestamp, must be in [%d, %d]", int64(math.MinInt64+1), int64(math.MaxInt64))
		}
	}
	if flags&paramKeyspace != 0 {
		p.Keyspace = d.stringLike(previousKeyspace)
	}
	if p.HasNow = flags&paramNow != 0; p.HasNow {
		p.Now = int32(d.int())
	}
	return flags
}
