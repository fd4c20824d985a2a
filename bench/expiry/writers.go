package main

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

const (
	writerCount = 64
	// maxInFlight is how many writes a writer sends before it waits for their replies.
	maxInFlight      = 64
	statementTimeout = 10 * time.Minute
)

// writer is a connection with a clock of its own, by which it stamps its writes.
type writer struct {
	conn    *client.Conn
	request wire.Request
	frames  []byte
	queued  int16
}

// writerOf returns which writer writes a partition. That is always the same one, so that the last
// write to a row is the one that wins, and a workload knows which rows are live.
func writerOf(partition int64) int64 { return partition % writerCount }

// timestamp returns the time by the clock of a partition's writer. The writers' clocks are spread
// evenly from skew seconds slow to skew seconds fast. With a skew longer than a step, the
// timestamps of each flush overlap those of its neighbours, across every bucket boundary too.
func (l *lab) timestamp(partition, skew int64) int64 {
	offset := skew * micros * (2*writerOf(partition) - (writerCount - 1)) / (writerCount - 1)
	return (l.start+l.now)*micros + offset + l.random.Int64N(micros/2)
}

// prepare returns the id of a statement, which serves on every connection.
func (l *lab) prepare(format string, args ...any) []byte {
	if l.err != nil {
		return nil
	}
	statement := fmt.Sprintf(format, args...)
	prepared, err := l.admin.Prepare(statement)
	if err != nil {
		l.check(fmt.Errorf("%s: %w", statement, err))
		return nil
	}
	return prepared.ID
}

// write queues a statement with a partition's writer.
func (l *lab) write(partition int64, statement []byte, values ...[]byte) {
	if l.err != nil {
		return
	}
	w := &l.writers[writerOf(partition)]
	if w.queued == maxInFlight {
		l.drain()
	}
	r := &w.request
	r.ID, r.Consistency, r.Values = statement, backend.One, r.Values[:0]
	for _, v := range values {
		r.Values = append(r.Values, backend.Value{Bytes: v})
	}
	w.frames = r.Append(w.frames, wire.Header{Version: wire.V4, Stream: w.queued, Opcode: wire.OpExecute})
	w.queued++
}

// drain has all the writers send what they have queued, and then waits for every reply.
func (l *lab) drain() {
	for i := range l.writers {
		if w := &l.writers[i]; w.queued > 0 && l.err == nil {
			l.check(w.conn.Send(w.frames))
		}
	}
	for i := range l.writers {
		w := &l.writers[i]
		for ; w.queued > 0 && l.err == nil; w.queued-- {
			if reply, err := w.conn.Receive(); l.check(err) && reply.Err != nil {
				l.check(reply.Err)
			}
		}
		w.frames, w.queued = w.frames[:0], 0
	}
}

func cqlInt(n int64) []byte { return types.AppendInt(nil, int32(n)) }

func bigint(n int64) []byte { return types.AppendBigint(nil, n) }

// mix is the finalizer of SplitMix64: a bijection whose results look random.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// uuid returns the nth key, whose 16 bytes do not compress.
func uuid(n int64) []byte {
	high := mix(uint64(n) + 1)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 16), high), mix(high))
}

const payloadSize = 96

// payload returns a value that does not compress.
func (l *lab) payload() []byte {
	value := make([]byte, 0, payloadSize)
	for len(value) < payloadSize {
		value = binary.LittleEndian.AppendUint64(value, l.random.Uint64())
	}
	return value
}
