package backend

import "net/netip"

// Request is one execution of a statement. Its slices may point into a network buffer.
type Request struct {
	Client *Client
	// Values are in the order of Signature.Variables; the caller has resolved any names.
	// The back end checks their number.
	Values []Value

	Consistency       Consistency
	SerialConsistency Consistency // Serial unless the client chose another

	PageSize    int // zero or less: no paging
	PagingState []byte

	Timestamp    int64 // the protocol's default timestamp, in microseconds
	HasTimestamp bool
	Now          int64 // protocol v5's now_in_seconds
	HasNow       bool
}

// Client describes a connection.
type Client struct {
	ProtocolVersion int
	// Remote is the client's address, and Local the one that it reached. Both are zero when embedded.
	Remote, Local netip.AddrPort
}

// Value is a bound value in Cassandra's serialized form. Nil Bytes are null; empty ones are not.
type Value struct {
	Bytes []byte
	Unset bool
}

// Consistency is a consistency level, numbered as in the protocol.
type Consistency uint16

// The consistency levels.
const (
	Any Consistency = iota
	One
	Two
	Three
	Quorum
	All
	LocalQuorum
	EachQuorum
	Serial
	LocalSerial
	LocalOne
)

// IsSerial reports whether c is a level for the read of a conditional write.
func (c Consistency) IsSerial() bool { return c == Serial || c == LocalSerial }

// String returns Cassandra's name for a level that the protocol defines.
func (c Consistency) String() string {
	return [...]string{
		"ANY", "ONE", "TWO", "THREE", "QUORUM", "ALL", "LOCAL_QUORUM", "EACH_QUORUM", "SERIAL", "LOCAL_SERIAL", "LOCAL_ONE",
	}[c]
}
