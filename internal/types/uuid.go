package types

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

const uuidSize = 16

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

// TimeUUIDMillis returns the instant of a timeuuid in milliseconds since 1970. As in Cassandra, an
// earlier instant is rounded down to the microsecond and then up to the millisecond.
func TimeUUIDMillis(v []byte) int64 {
	if len(v) != uuidSize {
		return 0
	}
	ticks := gatherTime(binary.BigEndian.Uint64(v)) & (1<<60 - 1)
	return (int64(ticks/ticksPerMicro) - ticksAtUnixEpoch/ticksPerMicro) / 1000
}

// gatherTime turns the first half of a timeuuid (time low, middle, version and high) into the
// version followed by the time, most significant bits first.
func gatherTime(head uint64) uint64 { return head<<48 | head<<16&0xFFFF00000000 | head>>32 }

// scatterTime undoes gatherTime.
func scatterTime(t uint64) uint64 { return t<<32 | t>>16&0xFFFF0000 | t>>48 }

func uuidVersion(v []byte) byte { return v[6] >> 4 }

// uuidRank returns the numbers that order uuids of one version. Version 1 goes by time. The second
// half compares as unsigned bytes in a uuid but as signed ones in a timeuuid.
func (t *Type) uuidRank(v []byte) (head, tail uint64) {
	head, tail = binary.BigEndian.Uint64(v), binary.BigEndian.Uint64(v[8:])
	if uuidVersion(v) == 1 {
		head = gatherTime(head)
	}
	if t.Kind == KindTimeUUID {
		tail ^= minTimeUUIDTail
	}
	return head, tail
}

// appendRankedUUID undoes uuidRank.
func (t *Type) appendRankedUUID(dst []byte, version byte, head, tail uint64) []byte {
	if version == 1 {
		head = scatterTime(head)
	}
	if t.Kind == KindTimeUUID {
		tail ^= minTimeUUIDTail
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, head), tail)
}

func formatUUID(v []byte) string {
	s := hex.EncodeToString(v)
	return s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:]
}

func (t *Type) parseUUID(text string) ([]byte, error) {
	v, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	wellFormed := err == nil && len(v) == uuidSize && strings.EqualFold(formatUUID(v), text)
	switch {
	case !wellFormed && t.Kind == KindUUID:
		return nil, cqlerr.Invalidf("Unable to make UUID from '%s'", text)
	case !wellFormed:
		return nil, cqlerr.Invalidf("Unknown timeuuid representation: %s", text)
	case t.Kind == KindTimeUUID && uuidVersion(v) != 1:
		return nil, cqlerr.Invalidf("TimeUUID supports only version 1 UUIDs")
	default:
		return v, nil
	}
}
