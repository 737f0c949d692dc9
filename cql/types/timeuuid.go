package types

import "encoding/binary"

const (
	// TicksPerMilli converts to the unit of a timeuuid's time, 100 ns.
	TicksPerMilli = 10_000

	// gregorianMillis is the time from 1582-10-15, where timeuuids start, to 1970.
	gregorianMillis = 12_219_292_800_000
)

// AppendTimeUUID appends the timeuuid whose time is ticks after 1970, and whose
// last 8 bytes, its clock sequence and node, are tail.
func AppendTimeUUID(dst []byte, ticks int64, tail uint64) []byte {
	dst = appendUUIDTime(dst, uint64(ticks+gregorianMillis*TicksPerMilli))
	return binary.BigEndian.AppendUint64(dst, tail)
}

// appendUUIDTime appends the first half of a version 1 UUID.
func appendUUIDTime(dst []byte, ticks uint64) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(ticks))
	dst = binary.BigEndian.AppendUint16(dst, uint16(ticks>>32))
	return binary.BigEndian.AppendUint16(dst, uint16(ticks>>48)&0x0FFF|0x1000)
}

// uuidTicks returns the 60-bit time of a version 1 UUID.
func uuidTicks(v []byte) uint64 {
	head := binary.BigEndian.Uint64(v)
	return head&0x0FFF<<48 | head&0xFFFF0000<<16 | head>>32
}

func uuidVersion(v []byte) byte { return v[6] >> 4 }
