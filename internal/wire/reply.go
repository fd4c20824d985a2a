package wire

import (
	"net/netip"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// ResultKind is the first field of a RESULT message.
type ResultKind int32

// The kinds of result.
const (
	ResultVoid ResultKind = iota + 1
	ResultRows
	ResultSetKeyspace
	ResultPrepared
	ResultSchemaChange
)

// Reply appends the frame that answers a request.
type Reply struct {
	Version  Version
	Stream   int16
	Warnings []string // v3 has no place for them
}

func (r Reply) begin(dst []byte, op Opcode) (_ []byte, start int) {
	h := Header{Version: r.Version, Response: true, Stream: r.Stream, Opcode: op}
	if len(r.Warnings) == 0 || r.Version < V4 {
		return BeginFrame(dst, h), len(dst)
	}
	h.Flags = FlagWarning
	return appendStringList(BeginFrame(dst, h), r.Warnings), len(dst)
}

// Describe says how rows are to describe their columns. The zero value encodes them in full.
type Describe struct {
	// Metadata, if not nil, is the result's columns already encoded.
	Metadata *Metadata
	// Skip leaves the columns out.
	Skip bool
	// Changed sends Metadata's id with it, to replace the one that a v5 client holds.
	Changed bool
}

// AppendResult appends a RESULT.
func (r Reply) AppendResult(dst []byte, res *backend.Result, describe Describe) []byte {
	dst, start := r.begin(dst, OpResult)
	switch res.Kind {
	case backend.Void:
		dst = appendInt(dst, int(ResultVoid))
	case backend.Rows:
		dst = describe.append(appendInt(dst, int(ResultRows)), res.Columns.List, res.PagingState, r.Version)
		dst = append(appendInt(dst, res.RowCount), res.Rows...)
	case backend.SetKeyspace:
		dst = appendString(appendInt(dst, int(ResultSetKeyspace)), res.Keyspace)
	case backend.SchemaChanged:
		dst = appendSchemaChange(appendInt(dst, int(ResultSchemaChange)), res.Change)
	}
	return EndFrame(dst, start)
}

func (d Describe) append(dst []byte, columns []backend.Column, pagingState []byte, v Version) []byte {
	flags := flagIf(metaMorePages, len(pagingState) > 0) | flagIf(metaChanged, d.Changed)
	switch {
	case d.Skip:
		flags |= metaNone
	case d.Metadata != nil:
		flags |= d.Metadata.flags
	default:
		flags |= tableFlag(columns)
	}
	dst = appendInt(appendInt(dst, flags), len(columns))
	if len(pagingState) > 0 {
		dst = appendBytes(dst, pagingState)
	}
	if d.Changed {
		dst = appendShortBytes(dst, d.Metadata.ID[:])
	}
	switch {
	case d.Skip:
		return dst
	case d.Metadata != nil:
		return append(dst, d.Metadata.specs[v-V3]...)
	}
	return appendColumns(dst, columns, v)
}

// AppendPrepared appends the reply to PREPARE. The metadata is that of sig.Result.
func (r Reply) AppendPrepared(dst []byte, id Digest, sig *backend.Signature, metadata *Metadata) []byte {
	dst, start := r.begin(dst, OpResult)
	dst = appendShortBytes(appendInt(dst, int(ResultPrepared)), id[:])
	if r.Version >= V5 {
		dst = appendShortBytes(dst, metadata.ID[:])
	}
	flags := tableFlag(sig.Variables)
	dst = appendInt(appendInt(dst, flags), len(sig.Variables))
	if r.Version >= V4 {
		key := sig.PartitionKey
		if flags == 0 {
			key = nil // The variables of several tables route nowhere.
		}
		dst = appendInt(dst, len(key))
		for _, i := range key {
			dst = appendShort(dst, int(i))
		}
	}
	dst = appendColumns(dst, sig.Variables, r.Version)
	var columns []backend.Column
	if sig.Result != nil {
		columns = sig.Result.List
	}
	return EndFrame(Describe{Metadata: metadata}.append(dst, columns, nil, r.Version), start)
}

// Replica is what a ReadFailure says of the read and of the one node that tried it.
type Replica struct {
	Consistency backend.Consistency
	Address     netip.Addr
}

// ReadTimeout is the code that v3, which lacks ReadFailure, gets in its place.
const ReadTimeout cqlerr.Code = 0x1200

// AppendError appends an ERROR, in the form that the version knows.
func (r Reply) AppendError(dst []byte, e *cqlerr.Error, replica Replica) []byte {
	code, message := e.Code, e.Message
	if r.Version < V4 && code == cqlerr.ReadFailure {
		code, message = ReadTimeout, "Operation timed out - received only 0 responses."
	} else if r.Version < V4 && code == cqlerr.Function {
		code, message = cqlerr.Invalid, "ERROR FUNCTION_FAILURE: "+message
	}
	dst, start := r.begin(dst, OpError)
	dst = appendString(appendInt(dst, int(code)), message)
	switch code {
	case cqlerr.ReadFailure, ReadTimeout:
		dst = replica.appendFailure(dst, r.Version)
	case cqlerr.Function:
		dst = appendStringList(appendString(appendString(dst, e.Keyspace), e.Name), e.ArgumentTypes)
	case cqlerr.AlreadyExists:
		dst = appendString(appendString(dst, e.Keyspace), e.Name)
	case cqlerr.Unprepared:
		dst = appendShortBytes(dst, e.StatementID)
	}
	return EndFrame(dst, start)
}

func (r Replica) appendFailure(dst []byte, v Version) []byte {
	const received, required, failures, tooManyTombstones, dataPresent = 0, 1, 1, 1, 0
	dst = appendInt(appendInt(appendShort(dst, int(r.Consistency)), received), required)
	if v >= V4 {
		dst = appendInt(dst, failures)
	}
	if v >= V5 {
		address := []byte{127, 0, 0, 1}
		if r.Address.IsValid() {
			address = r.Address.AsSlice()
		}
		dst = appendShort(append(append(dst, byte(len(address))), address...), tooManyTombstones)
	}
	return append(dst, dataPresent)
}

// AppendVersionError appends the refusal of a frame whose version fails Check. It speaks v to a
// client that is ahead, and versions 1 and 2 in their own shorter header.
func AppendVersionError(dst []byte, request Header, v Version, e *cqlerr.Error) []byte {
	if request.Version != 1 && request.Version != 2 {
		return Reply{Version: v, Stream: request.Stream}.AppendError(dst, e, Replica{})
	}
	start := len(dst)
	dst = Reply{Version: request.Version, Stream: request.Stream}.AppendError(dst, e, Replica{})
	return append(dst[:start+2], dst[start+3:]...) // without the stream's high byte
}
