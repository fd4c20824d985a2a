package types

import "encoding/binary"

// A timeuuid counts ticks of 100 ns from the start of the Gregorian calendar.
const (
	ticksPerMicro    = 10
	ticksPerMilli    = 10_000
	ticksAtUnixEpoch = 0x01B21DD213814000
)

// The second halves of the least and the greatest timeuuid of an instant, which compare as signed bytes.
const (
	minTimeUUIDTail = 0x8080808080808080
	maxTimeUUIDTail = 0x7F7F7F7F7F7F7F7F
)

// AppendTimeUUID appends the timeuuid of an instant, given in microseconds since 1970 plus ticks of
// 100 ns. The tail is its second half: variant, clock sequence and node.
func AppendTimeUUID(dst []byte, micros, ticks int64, tail uint64) []byte {
	return appendTimeUUID(dst, micros*ticksPerMicro+ticks, tail)
}

// AppendMinTimeUUID appends the least timeuuid of a millisecond.
func AppendMinTimeUUID(dst []byte, millis int64) []byte {
	return appendTimeUUID(dst, millis*ticksPerMilli, minTimeUUIDTail)
}

// AppendMaxTimeUUID appends the greatest timeuuid of a millisecond.
func AppendMaxTimeUUID(dst []byte, millis int64) []byte {
	return appendTimeUUID(dst, (millis+1)*ticksPerMilli-1, maxTimeUUIDTail)
}

func appendTimeUUID(dst []byte, unixTicks int64, tail uint64) []byte {
	const version1 = 1 << 60
	head := scatterTime(uint64(unixTicks+ticksAtUnixEpoch)&(version1-1) | version1)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, head), tail)
}

// TimeUUIDMillis returns the instant of a timeuuid in milliseconds since 1970.
func TimeUUIDMillis(v []byte) int64 {
	if len(v) != 16 {
		return 0
	}
	ticks := gatherTime(binary.BigEndian.Uint64(v)) & (1<<60 - 1)
	return int64(ticks/ticksPerMilli) - ticksAtUnixEpoch/ticksPerMilli
}

// gatherTime turns the first half of a timeuuid (time low, middle, version and high) into the
// version followed by the time, most significant bits first.
func gatherTime(head uint64) uint64 { return head<<48 | head<<16&0xFFFF00000000 | head>>32 }

// scatterTime undoes gatherTime.
func scatterTime(t uint64) uint64 { return t<<32 | t>>16&0xFFFF0000 | t>>48 }
