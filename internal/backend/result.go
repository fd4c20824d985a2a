package backend

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/internal/quota"
)

// Result is the answer to a statement. The caller owns it and reuses its buffers.
type Result struct {
	Kind ResultKind

	// Position must be durable before anyone sees the result: it covers what the statement wrote
	// and what it read. If the wait fails, its error is the answer.
	Position Position

	Warnings []string // sent with an error too

	Columns     *Columns // Rows
	RowCount    int
	Rows        []byte // the values of each row in turn, as AppendValue writes them
	PagingState []byte // empty on the last page

	Keyspace string       // SetKeyspace
	Change   SchemaChange // SchemaChanged

	// Memory is charged by the back end for rows over SmallResult, if the caller gave it a quota.
	Memory quota.Claim
}

// SmallResult is the size in bytes up to which a result is built whatever memory others hold.
const SmallResult = 64 << 10

// ResultKind says which fields of a Result are set.
type ResultKind byte

// The kinds of result.
const (
	Void ResultKind = iota
	Rows
	SetKeyspace
	SchemaChanged
)

// SchemaChange is the result of a schema statement, and the event that other clients get.
type SchemaChange struct {
	Change   string // CREATED, UPDATED or DROPPED
	Target   string // KEYSPACE, TABLE or TYPE
	Keyspace string
	Name     string // empty for a keyspace
}

// Reset empties r and keeps its buffers and its quota.
func (r *Result) Reset() {
	r.Memory.Set(0)
	*r = Result{Rows: r.Rows[:0], PagingState: r.PagingState[:0], Warnings: r.Warnings[:0], Memory: r.Memory}
}

// AppendValue adds the next value of the current row, in the protocol's [bytes] form. Nil is null.
func (r *Result) AppendValue(value []byte) {
	if value == nil {
		r.Rows = append(r.Rows, 0xff, 0xff, 0xff, 0xff)
		return
	}
	r.Rows = append(binary.BigEndian.AppendUint32(r.Rows, uint32(len(value))), value...)
}

// Observe records that the result depends on the writes up to p.
func (r *Result) Observe(p Position) { r.Position = max(r.Position, p) }

// NextValue splits what AppendValue wrote into the first value and the rest.
func NextValue(rows []byte) (value, rest []byte) {
	size, rows := int32(binary.BigEndian.Uint32(rows)), rows[4:]
	if size < 0 {
		return nil, rows
	}
	return rows[:size:size], rows[size:]
}
