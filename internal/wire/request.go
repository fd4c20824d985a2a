package wire

import (
	"encoding/binary"
	"math"

	"github.com/ebbdb/ebb/internal/backend"
)

// Request is a QUERY, PREPARE, EXECUTE or BATCH message. Decoding reuses its slices, and leaves its
// byte slices pointing into the body.
type Request struct {
	Text             []byte // QUERY and PREPARE
	ID               []byte // EXECUTE
	ResultMetadataID []byte // EXECUTE, from v5

	BatchKind backend.BatchKind
	Batch     []BatchEntry

	// Request has the parameters that are for the back end. The codec leaves its Client alone.
	backend.Request
	Names        [][]byte // one for each of Values, or none
	SkipMetadata bool
	Keyspace     string // from v5; empty for the connection's
}

// BatchEntry is one statement of a BATCH message.
type BatchEntry struct {
	Prepared  bool
	Statement []byte // the id if Prepared, else the text
	Values    []backend.Value
}

// The flags of <query_parameters>.
const (
	paramValues = 1 << iota
	paramSkipMetadata
	paramPageSize
	paramPagingState
	paramSerialConsistency
	paramTimestamp
	paramNames
	paramKeyspace
	paramNow
)

const prepareKeyspace = 1 // the one flag of PREPARE

// Decode fills r from a frame whose opcode is one of the four.
func (r *Request) Decode(h Header, body []byte) error {
	*r = Request{
		Request: backend.Request{Client: r.Client, Values: r.Values[:0], SerialConsistency: backend.Serial},
		Names:   r.Names[:0],
		Batch:   r.Batch[:0],
	}
	d := requestDecoder(h, body)
	switch h.Opcode {
	case OpPrepare:
		r.Text = d.longString()
		if h.Version >= V5 && d.int()&prepareKeyspace != 0 {
			r.Keyspace = d.string()
		}
		return d.err
	case OpQuery:
		r.Text = d.longString()
	case OpExecute:
		r.ID = d.shortBytes()
		if h.Version >= V5 {
			r.ResultMetadataID = d.shortBytes()
		}
	default:
		r.decodeBatch(&d)
	}
	r.decodeParameters(&d, h.Opcode)
	return d.err
}

func requestDecoder(h Header, body []byte) decoder {
	d := decoder{rest: body, version: h.Version}
	if h.Flags&FlagCustomPayload != 0 {
		d.skipCustomPayload()
	}
	return d
}

func (r *Request) decodeBatch(d *decoder) {
	if r.BatchKind = backend.BatchKind(d.byte()); r.BatchKind > backend.CounterBatch {
		d.failf("Invalid BATCH message type %d", int8(r.BatchKind))
	}
	for n := d.short(); n > 0 && d.err == nil; n-- {
		var e BatchEntry
		switch kind := d.byte(); kind {
		case 0:
			e.Statement = d.longString()
		case 1:
			e.Prepared, e.Statement = true, d.shortBytes()
		default:
			d.failf("Invalid query kind in BATCH messages. Must be 0 or 1 but got %d", int8(kind))
		}
		first := len(r.Values)
		r.decodeValues(d, false)
		e.Values = r.Values[first:len(r.Values):len(r.Values)]
		r.Batch = append(r.Batch, e)
	}
}

func (r *Request) decodeValues(d *decoder, named bool) {
	for n := d.short(); n > 0 && d.err == nil; n-- {
		if named {
			r.Names = append(r.Names, d.shortBytes())
		}
		r.Values = append(r.Values, d.value())
	}
}

func (r *Request) decodeParameters(d *decoder, op Opcode) {
	r.Consistency = d.consistency()
	var flags int
	if d.version >= V5 {
		flags = d.int()
	} else {
		flags = int(d.byte())
	}
	if flags&paramValues != 0 {
		r.decodeValues(d, flags&paramNames != 0)
	}
	r.SkipMetadata = flags&paramSkipMetadata != 0
	if flags&paramPageSize != 0 {
		if r.PageSize = d.int(); r.PageSize == 0 && op != OpBatch {
			d.failf("The page size cannot be 0")
		}
	}
	if flags&paramPagingState != 0 {
		r.PagingState = d.bytes()
	}
	if flags&paramSerialConsistency != 0 {
		r.SerialConsistency = d.consistency()
	}
	if r.HasTimestamp = flags&paramTimestamp != 0; r.HasTimestamp {
		if r.Timestamp = d.long(); r.Timestamp == math.MinInt64 {
			d.failf("Out of bound timestamp, must be in [%d, %d] (got %d)", r.Timestamp+1, int64(math.MaxInt64), r.Timestamp)
		}
	}
	if flags&paramKeyspace != 0 {
		r.Keyspace = d.string()
	}
	if r.HasNow = flags&paramNow != 0; r.HasNow {
		r.Now = int64(uint32(d.int())) // Unsigned since Cassandra 5.0, to reach past 2038.
	}
}

// Append appends r as a frame whose opcode is one of the four. Before v5, Keyspace and Now cannot
// be sent. A SerialConsistency of zero is left to the server.
func (r *Request) Append(dst []byte, h Header) []byte {
	start := len(dst)
	dst = BeginFrame(dst, h)
	switch h.Opcode {
	case OpPrepare:
		return EndFrame(r.appendPrepare(dst, h.Version), start)
	case OpQuery:
		dst = appendBytes(dst, r.Text)
	case OpExecute:
		dst = appendShortBytes(dst, r.ID)
		if h.Version >= V5 {
			dst = appendShortBytes(dst, r.ResultMetadataID)
		}
	default:
		dst = r.appendBatch(dst)
	}
	return EndFrame(r.appendParameters(dst, h), start)
}

func (r *Request) appendPrepare(dst []byte, v Version) []byte {
	dst = appendBytes(dst, r.Text)
	switch {
	case v < V5:
		return dst
	case r.Keyspace == "":
		return appendInt(dst, 0)
	}
	return appendString(appendInt(dst, prepareKeyspace), r.Keyspace)
}

func (r *Request) appendBatch(dst []byte) []byte {
	dst = appendShort(append(dst, byte(r.BatchKind)), len(r.Batch))
	for _, e := range r.Batch {
		if e.Prepared {
			dst = appendShortBytes(append(dst, 1), e.Statement)
		} else {
			dst = appendBytes(append(dst, 0), e.Statement)
		}
		dst = appendValues(dst, e.Values, nil)
	}
	return dst
}

func appendValues(dst []byte, values []backend.Value, names [][]byte) []byte {
	dst = appendShort(dst, len(values))
	for i, v := range values {
		if len(names) > 0 {
			dst = appendShortBytes(dst, names[i])
		}
		dst = appendValue(dst, v)
	}
	return dst
}

func (r *Request) parameterFlags(h Header) int {
	return flagIf(paramValues, len(r.Values) > 0 && h.Opcode != OpBatch) |
		flagIf(paramSkipMetadata, r.SkipMetadata) |
		flagIf(paramPageSize, r.PageSize != 0) |
		flagIf(paramPagingState, len(r.PagingState) > 0) |
		flagIf(paramSerialConsistency, r.SerialConsistency != 0) |
		flagIf(paramTimestamp, r.HasTimestamp) |
		flagIf(paramNames, len(r.Names) > 0) |
		flagIf(paramKeyspace, r.Keyspace != "" && h.Version >= V5) |
		flagIf(paramNow, r.HasNow && h.Version >= V5)
}

func flagIf(flag int, set bool) int {
	if set {
		return flag
	}
	return 0
}

func (r *Request) appendParameters(dst []byte, h Header) []byte {
	dst = appendShort(dst, int(r.Consistency))
	flags := r.parameterFlags(h)
	if h.Version >= V5 {
		dst = appendInt(dst, flags)
	} else {
		dst = append(dst, byte(flags))
	}
	if flags&paramValues != 0 {
		dst = appendValues(dst, r.Values, r.Names)
	}
	if flags&paramPageSize != 0 {
		dst = appendInt(dst, r.PageSize)
	}
	if flags&paramPagingState != 0 {
		dst = appendBytes(dst, r.PagingState)
	}
	if flags&paramSerialConsistency != 0 {
		dst = appendShort(dst, int(r.SerialConsistency))
	}
	if flags&paramTimestamp != 0 {
		dst = binary.BigEndian.AppendUint64(dst, uint64(r.Timestamp))
	}
	if flags&paramKeyspace != 0 {
		dst = appendString(dst, r.Keyspace)
	}
	if flags&paramNow != 0 {
		dst = appendInt(dst, int(r.Now))
	}
	return dst
}
