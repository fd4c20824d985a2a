package wire

import (
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// This file has the messages that set a connection up: OPTIONS, STARTUP and REGISTER, their
// replies, and the events that follow.

// CQLVersion is the version of the language that Cassandra 5.0 reports.
const CQLVersion = "3.4.7"

const (
	optionCQLVersion  = "CQL_VERSION"
	optionCompression = "COMPRESSION"
	eventSchemaChange = "SCHEMA_CHANGE"
)

// AppendStartup appends a STARTUP frame that asks for f.
func AppendStartup(dst []byte, stream int16, f Framing) []byte {
	options := []string{optionCQLVersion, "3.0.0"}
	if f.Compression != NoCompression {
		options = append(options, optionCompression, string(f.Compression))
	}
	start := len(dst)
	dst = BeginFrame(dst, Header{Version: f.Version, Stream: stream, Opcode: OpStartup})
	dst = appendShort(dst, len(options)/2)
	for _, s := range options {
		dst = appendString(dst, s)
	}
	return EndFrame(dst, start)
}

// DecodeStartup returns the framing that a STARTUP asks for. Unknown options are allowed: drivers
// use them to describe themselves.
func DecodeStartup(h Header, body []byte) (Framing, error) {
	d := requestDecoder(h, body)
	options := map[string]string{}
	for n := d.short(); n > 0 && d.err == nil; n-- {
		name := strings.ToUpper(d.string())
		options[name] = d.string()
	}
	if d.err != nil {
		return Framing{}, d.err
	}
	version, ok := options[optionCQLVersion]
	if !ok {
		return Framing{}, cqlerr.Protocolf("Missing value CQL_VERSION in STARTUP message")
	}
	f, err := Framing{Version: h.Version}, checkCQLVersion(version)
	if name, ok := options[optionCompression]; ok && err == nil {
		f.Compression, err = parseCompression(name, h.Version)
	}
	return f, err
}

func checkCQLVersion(version string) error {
	first, _, dotted := strings.Cut(version, ".")
	major, err := strconv.ParseUint(first, 10, 31)
	switch {
	case err != nil || !dotted:
		return cqlerr.Protocolf("Invalid version value: %s", version)
	case major < 3:
		return cqlerr.Protocolf("CQL version %s is not supported by the binary protocol (supported version are >= 3.0.0)", version)
	}
	return nil
}

// AppendRegister appends a REGISTER frame for schema changes.
func AppendRegister(dst []byte, v Version, stream int16) []byte {
	start := len(dst)
	dst = BeginFrame(dst, Header{Version: v, Stream: stream, Opcode: OpRegister})
	return EndFrame(appendStringList(dst, []string{eventSchemaChange}), start)
}

// DecodeRegister reports whether a REGISTER asks for schema changes. The other events are about
// other nodes, and never happen.
func DecodeRegister(h Header, body []byte) (schemaChanges bool, err error) {
	d := requestDecoder(h, body)
	for _, event := range d.stringList() {
		switch strings.ToUpper(event) {
		case eventSchemaChange:
			schemaChanges = true
		case "TOPOLOGY_CHANGE", "STATUS_CHANGE", "TRACE_COMPLETE":
		default:
			d.failf("Invalid value '%s' for Type", event)
		}
	}
	return schemaChanges, d.err
}

// AppendReady appends the reply to STARTUP or REGISTER.
func (r Reply) AppendReady(dst []byte) []byte {
	dst, start := r.begin(dst, OpReady)
	return EndFrame(dst, start)
}

// AppendSupported appends the reply to OPTIONS.
func (r Reply) AppendSupported(dst []byte) []byte {
	// Cassandra offers Snappy on v5 too, and then refuses it. A driver that takes any algorithm on
	// offer is better off not seeing it.
	algorithms := []string{string(Snappy), string(LZ4)}
	if r.Version >= V5 {
		algorithms = algorithms[1:]
	}
	dst, start := r.begin(dst, OpSupported)
	dst = appendShort(dst, 3)
	dst = appendStringList(appendString(dst, "PROTOCOL_VERSIONS"), []string{V3.String(), V4.String(), V5.String()})
	dst = appendStringList(appendString(dst, optionCompression), algorithms)
	dst = appendStringList(appendString(dst, optionCQLVersion), []string{CQLVersion})
	return EndFrame(dst, start)
}

// AppendSchemaEvent appends an EVENT frame.
func AppendSchemaEvent(dst []byte, v Version, change backend.SchemaChange) []byte {
	dst, start := Reply{Version: v, Stream: EventStream}.begin(dst, OpEvent)
	return EndFrame(appendSchemaChange(appendString(dst, eventSchemaChange), change), start)
}

const targetKeyspace = "KEYSPACE"

func appendSchemaChange(dst []byte, c backend.SchemaChange) []byte {
	dst = appendString(appendString(appendString(dst, c.Change), c.Target), c.Keyspace)
	if c.Target != targetKeyspace {
		dst = appendString(dst, c.Name)
	}
	return dst
}

func (d *decoder) schemaChange() backend.SchemaChange {
	c := backend.SchemaChange{Change: d.string(), Target: d.string(), Keyspace: d.string()}
	if c.Target != targetKeyspace {
		c.Name = d.string()
	}
	return c
}
