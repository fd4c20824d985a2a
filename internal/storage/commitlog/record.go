package commitlog

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/row"
)

// A segment is a series of records, each holding the mutations of one sync:
//
//	checksum (4) | length of the whole record (4) | first position (8) | time (8) | timestamp (8) | mutations
//
// Numbers are little-endian, and each mutation is preceded by its length (uvarint). The checksum
// is CRC-32C of the rest. It starts from a secret of the data directory, so that a record which a
// client has stored inside a value is never taken for a real one.
const (
	lengthAt    = 4
	positionAt  = 8
	timeAt      = 16
	timestampAt = 24
	headerSize  = 32
)

type record []byte

// seal fills in the header of a record.
func (r record) seal(salt uint32, first Position, state clock.State) {
	binary.LittleEndian.PutUint32(r[lengthAt:], uint32(len(r)))
	binary.LittleEndian.PutUint64(r[positionAt:], uint64(first))
	binary.LittleEndian.PutUint64(r[timeAt:], uint64(state.Time))
	binary.LittleEndian.PutUint64(r[timestampAt:], uint64(state.Timestamp))
	binary.LittleEndian.PutUint32(r, r.checksum(salt))
}

func (r record) checksum(salt uint32) uint32 {
	return crc32.Update(salt, crc32.MakeTable(crc32.Castagnoli), r[lengthAt:])
}

func (r record) first() Position { return Position(binary.LittleEndian.Uint64(r[positionAt:])) }

func (r record) clockState() clock.State {
	return clock.State{
		Time:      clock.Instant(binary.LittleEndian.Uint64(r[timeAt:])),
		Timestamp: row.Timestamp(binary.LittleEndian.Uint64(r[timestampAt:])),
	}
}

// recordAt returns the whole record that starts data, if its first position is from low to high.
func recordAt(data []byte, salt uint32, low, high Position) record {
	if len(data) < headerSize {
		return nil
	}
	r := record(data)
	length := int64(binary.LittleEndian.Uint32(r[lengthAt:]))
	if first := r.first(); first < low || first > high || length < headerSize || length > int64(len(data)) {
		return nil
	}
	if r = r[:length]; r.checksum(salt) != binary.LittleEndian.Uint32(r) {
		return nil
	}
	return r
}
