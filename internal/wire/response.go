package wire

import (
	"bytes"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Response is a server's message as a client sees it. Its byte slices point into the body.
type Response struct {
	Header   Header
	Warnings []string

	Err *cqlerr.Error // ERROR

	Kind     ResultKind           // RESULT
	Keyspace string               // ResultSetKeyspace
	Change   backend.SchemaChange // ResultSchemaChange, and EVENT

	ID           []byte // ResultPrepared
	Variables    []backend.Column
	PartitionKey []uint16

	// The rest is for ResultRows, and the first three for ResultPrepared too.
	ColumnCount      int
	Columns          []backend.Column // nil if the server left them out
	ResultMetadataID []byte           // from v5; with rows, only if it has changed
	PagingState      []byte
	RowCount         int
	rows             []byte

	last *decodedColumns
}

type decodedColumns struct {
	flags   int
	encoded []byte
	columns []backend.Column
}

// Decode fills r from a frame. Rows take no allocation if they come without metadata, or with the
// same as the last that r decoded, whose Columns they then share.
func (r *Response) Decode(h Header, body []byte) error {
	*r = Response{Header: h, last: r.last}
	d := decoder{rest: body, version: h.Version}
	if h.Flags&FlagTracing != 0 {
		d.take(16)
	}
	if h.Flags&FlagWarning != 0 {
		r.Warnings = d.stringList()
	}
	if h.Flags&FlagCustomPayload != 0 {
		d.skipCustomPayload()
	}
	switch h.Opcode {
	case OpError:
		r.Err = d.error()
	case OpResult:
		r.decodeResult(&d)
	case OpEvent:
		if d.string() == eventSchemaChange {
			r.Change = d.schemaChange()
		}
	}
	return d.err
}

func (d *decoder) error() *cqlerr.Error {
	// A message may quote bytes that are not UTF-8.
	e := &cqlerr.Error{Code: cqlerr.Code(d.int()), Message: string(d.shortBytes())}
	switch e.Code {
	case cqlerr.Function:
		e.Keyspace, e.Name, e.ArgumentTypes = d.string(), d.string(), d.stringList()
	case cqlerr.AlreadyExists:
		e.Keyspace, e.Name = d.string(), d.string()
	case cqlerr.Unprepared:
		e.StatementID = d.shortBytes()
	}
	return e
}

func (r *Response) decodeResult(d *decoder) {
	switch r.Kind = ResultKind(d.int()); r.Kind {
	case ResultVoid:
	case ResultRows:
		r.decodeMetadata(d)
		r.RowCount, r.rows = d.int(), d.rest
		if r.RowCount < 0 || r.ColumnCount < 0 || int64(r.RowCount)*int64(max(r.ColumnCount, 1)) > int64(len(r.rows)/4) {
			d.failf("%d rows of %d columns cannot fit in %d bytes", r.RowCount, r.ColumnCount, len(r.rows))
		}
	case ResultSetKeyspace:
		r.Keyspace = d.string()
	case ResultPrepared:
		r.decodePrepared(d)
	case ResultSchemaChange:
		r.Change = d.schemaChange()
	default:
		d.failf("Unknown kind id %d in RESULT message", r.Kind)
	}
}

func (r *Response) decodePrepared(d *decoder) {
	r.ID = d.shortBytes()
	if d.version >= V5 {
		r.ResultMetadataID = d.shortBytes()
	}
	flags, count := d.int(), d.int()
	if d.version >= V4 {
		for n := d.int(); n > 0 && d.err == nil; n-- {
			r.PartitionKey = append(r.PartitionKey, uint16(d.short()))
		}
	}
	r.Variables = d.columns(flags, count)
	r.decodeMetadata(d)
}

func (r *Response) decodeMetadata(d *decoder) {
	flags := d.int()
	r.ColumnCount = d.int()
	if flags&metaMorePages != 0 {
		r.PagingState = d.bytes()
	}
	if flags&metaChanged != 0 {
		r.ResultMetadataID = d.shortBytes()
	}
	if flags&metaNone != 0 {
		return
	}
	if l := r.last; l != nil && l.flags == flags && len(l.columns) == r.ColumnCount && bytes.HasPrefix(d.rest, l.encoded) {
		d.take(len(l.encoded))
		r.Columns = l.columns
		return
	}
	start := d.rest
	if r.Columns = d.columns(flags, r.ColumnCount); d.err == nil {
		r.last = &decodedColumns{flags, bytes.Clone(start[:len(start)-len(d.rest)]), r.Columns}
	}
}

// FirstValue returns the first value of the first row, or nil.
func (r *Response) FirstValue() []byte {
	if len(r.rows) == 0 {
		return nil
	}
	d := decoder{rest: r.rows}
	return d.bytes()
}

// Rows returns the values of each row. Nil is null.
func (r *Response) Rows() ([][][]byte, error) {
	d := decoder{rest: r.rows}
	rows := make([][][]byte, r.RowCount)
	for i := range rows {
		rows[i] = make([][]byte, r.ColumnCount)
		for j := range rows[i] {
			rows[i][j] = d.bytes()
		}
	}
	return rows, d.err
}
