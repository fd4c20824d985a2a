package client

import (
	"cmp"
	"errors"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/wire"
)

// Params are the parameters of one request. The zero value is a request at ONE, with no paging.
type Params struct {
	Values []backend.Value
	Names  []string // one for each of Values, or none

	Consistency       backend.Consistency // zero means One, unless ConsistencyAny is set
	ConsistencyAny    bool
	SerialConsistency backend.Consistency // zero leaves it to the server

	PageSize     int
	PagingState  []byte
	SkipMetadata bool

	Timestamp    int64 // in microseconds
	HasTimestamp bool
	Now          int64 // now_in_seconds; needs v5
	HasNow       bool
	Keyspace     string // needs v5
}

// Result is the answer to a statement, or one page of it.
type Result struct {
	Kind     wire.ResultKind
	Warnings []string

	// Columns have types as the protocol gives them: nothing but a tuple and its content is frozen,
	// and a custom type other than a native one or a vector of such is a blob.
	Columns     []backend.Column
	Rows        [][][]byte // nil is null
	PagingState []byte     // empty on the last page

	Keyspace string
	Change   backend.SchemaChange
}

// Prepared is a prepared statement.
type Prepared struct {
	ID, ResultMetadataID []byte
	Variables            []backend.Column
	PartitionKey         []uint16
	Columns              []backend.Column
	Warnings             []string
}

// BatchEntry is one statement of a batch: Prepared, or else Text.
type BatchEntry struct {
	Prepared *Prepared
	Text     string
	Values   []backend.Value
}

// Query runs a statement. Here and in the other methods, the server's refusal is a *cqlerr.Error,
// and comes with a result that has only Warnings. After any other error the connection is unusable.
func (c *Conn) Query(text string, p Params) (*Result, error) {
	req := p.request()
	req.Text = []byte(text)
	return newResult(c.roundTrip(wire.OpQuery, req))
}

// Prepare prepares a statement in the connection's keyspace.
func (c *Conn) Prepare(text string) (*Prepared, error) { return c.PrepareIn("", text) }

// PrepareIn prepares a statement in a keyspace, which needs v5.
func (c *Conn) PrepareIn(keyspace, text string) (*Prepared, error) {
	r, err := c.roundTrip(wire.OpPrepare, &wire.Request{Text: []byte(text), Keyspace: keyspace})
	if err != nil {
		return nil, err
	}
	if r.Err != nil {
		return nil, r.Err
	}
	return &Prepared{
		ID: r.ID, ResultMetadataID: r.ResultMetadataID,
		Variables: r.Variables, PartitionKey: r.PartitionKey, Columns: r.Columns, Warnings: r.Warnings,
	}, nil
}

// Execute runs a prepared statement, and updates it if the server says that its columns have changed.
func (c *Conn) Execute(s *Prepared, p Params) (*Result, error) {
	req := p.request()
	req.ID, req.ResultMetadataID = s.ID, s.ResultMetadataID
	r, err := c.roundTrip(wire.OpExecute, req)
	if err == nil && r.Kind == wire.ResultRows {
		if r.ResultMetadataID != nil {
			s.ResultMetadataID, s.Columns = r.ResultMetadataID, r.Columns
		}
		if r.Columns == nil {
			r.Columns = s.Columns
		}
	}
	return newResult(r, err)
}

// Batch sends a BATCH message.
func (c *Conn) Batch(kind backend.BatchKind, entries []BatchEntry, p Params) (*Result, error) {
	req := p.request()
	req.BatchKind = kind
	for _, e := range entries {
		entry := wire.BatchEntry{Statement: []byte(e.Text), Values: e.Values}
		if e.Prepared != nil {
			entry.Prepared, entry.Statement = true, e.Prepared.ID
		}
		req.Batch = append(req.Batch, entry)
	}
	return newResult(c.roundTrip(wire.OpBatch, req))
}

func (p Params) request() *wire.Request {
	req := &wire.Request{
		Request: backend.Request{
			Values: p.Values, Consistency: cmp.Or(p.Consistency, backend.One), SerialConsistency: p.SerialConsistency,
			PageSize: p.PageSize, PagingState: p.PagingState,
			Timestamp: p.Timestamp, HasTimestamp: p.HasTimestamp, Now: p.Now, HasNow: p.HasNow,
		},
		SkipMetadata: p.SkipMetadata,
		Keyspace:     p.Keyspace,
	}
	if p.ConsistencyAny {
		req.Consistency = backend.Any
	}
	for _, name := range p.Names {
		req.Names = append(req.Names, []byte(name))
	}
	return req
}

func (c *Conn) roundTrip(op wire.Opcode, req *wire.Request) (*wire.Response, error) {
	if c.version < wire.V5 && (req.HasNow || req.Keyspace != "") {
		return nil, errors.New("now_in_seconds and a request's own keyspace need protocol v5")
	}
	if len(req.Names) > 0 && len(req.Names) != len(req.Values) {
		return nil, errors.New("each value needs a name, or none")
	}
	if err := c.Send(req.Append(nil, wire.Header{Version: c.version, Opcode: op})); err != nil {
		return nil, err
	}
	return c.Receive()
}

func newResult(r *wire.Response, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	res := &Result{
		Kind: r.Kind, Warnings: r.Warnings, Columns: r.Columns, PagingState: r.PagingState,
		Keyspace: r.Keyspace, Change: r.Change,
	}
	if r.Err != nil {
		return res, r.Err
	}
	if res.Rows, err = r.Rows(); err != nil {
		return nil, errors.New("malformed rows: " + err.Error())
	}
	return res, nil
}
