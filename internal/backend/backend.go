// Package backend is the contract between what accepts statements (the server, an embedding
// program) and what runs them.
package backend

import (
	"github.com/ebbdb/ebb/internal/types"
)

// Backend plans and runs statements. It is safe for concurrent use.
type Backend interface {
	// Prepare plans a statement. Names without a keyspace resolve in keyspace, which may be empty.
	Prepare(keyspace, text string) (Statement, error)

	// Batch runs the statements of a BATCH message as one. The request's own values are unused.
	Batch(kind BatchKind, entries []BatchEntry, req *Request, res *Result) error

	// Durable returns the position up to which writes survive a crash. It never blocks.
	Durable() Position

	// WaitDurable blocks until writes up to p survive a crash. Nothing is synced until somebody
	// waits, so a caller that runs several writes before it waits shares one sync among them.
	WaitDurable(p Position) error
}

// Statement is a plan. It is immutable, and safe for concurrent use.
type Statement interface {
	// Signature describes the bind markers and the result.
	Signature() *Signature

	// Stale reports that the schema has changed under the plan, which must be prepared again.
	Stale() bool

	// Quick reports that the statement touches a bounded number of rows, so that a connection can
	// run it in line without holding up the requests behind it.
	Quick() bool

	// Execute runs the statement and fills res, which the caller has reset. It keeps nothing of
	// req, and it does not wait for a sync: see Result.Position.
	Execute(req *Request, res *Result) error
}

// Position is a place in the order of writes. Zero precedes them all.
type Position uint64

// Signature is what PREPARE tells a client.
type Signature struct {
	Variables []Column
	// PartitionKey gives the variable bound to each partition key column, or is nil unless all are.
	PartitionKey []uint16
	// Result is nil where no rows return, or where their columns depend on the outcome.
	Result *Columns
	// Warnings arise from planning. They go with the reply to PREPARE, or to an unprepared query.
	Warnings []string
}

// Column describes a bind marker or a column of a result.
type Column struct {
	Keyspace, Table, Name string
	Type                  *types.Type
}

// Columns describes the rows of a result. It is immutable, and a Result whose columns are those
// of the Signature carries the same pointer.
type Columns struct {
	List []Column
}

// BatchKind is the type byte of a BATCH message.
type BatchKind byte

// The kinds of batch.
const (
	LoggedBatch BatchKind = iota
	UnloggedBatch
	CounterBatch
)

// BatchEntry is one statement of a BATCH message.
type BatchEntry struct {
	Statement Statement
	Values    []Value
}
