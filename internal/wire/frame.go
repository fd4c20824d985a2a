// Package wire owns the bytes of Cassandra's native protocol, versions 3 to 5, in both directions:
// frames, v5's segments, compression, and the body of each message.
//
// It uses the words of versions 3 and 4: a frame is a header and a message. Version 5 calls that
// an envelope, and packs envelopes into checksummed units, here called segments.
//
// Encoders append to a slice. Decoders return views of their input where they can, and a cqlerr
// Protocol error for input that is malformed.
package wire

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Version is a version of the protocol.
type Version byte

// The supported versions.
const (
	V3 Version = 3
	V4 Version = 4
	V5 Version = 5
)

// String returns the version as Cassandra prints it, such as "4/v4".
func (v Version) String() string { return fmt.Sprintf("%d/v%[1]d", byte(v)) }

// Check refuses a version that is not supported. Drivers step down only on this wording.
func (v Version) Check() error {
	if v < V3 || v > V5 {
		return cqlerr.Protocolf("Invalid or unsupported protocol version (%d); supported versions are (%v, %v, %v)",
			byte(v), V3, V4, V5)
	}
	return nil
}

// Opcode is the kind of a message.
type Opcode byte

// The opcodes.
const (
	OpError Opcode = iota
	OpStartup
	OpReady
	OpAuthenticate
	OpCredentials
	OpOptions
	OpSupported
	OpQuery
	OpResult
	OpPrepare
	OpExecute
	OpRegister
	OpEvent
	OpBatch
	OpAuthChallenge
	OpAuthResponse
	OpAuthSuccess
)

// String returns the specification's name for the opcode.
func (op Opcode) String() string {
	if op > OpAuthSuccess {
		return fmt.Sprintf("opcode %d", byte(op))
	}
	return [...]string{
		"ERROR", "STARTUP", "READY", "AUTHENTICATE", "CREDENTIALS", "OPTIONS", "SUPPORTED", "QUERY", "RESULT",
		"PREPARE", "EXECUTE", "REGISTER", "EVENT", "BATCH", "AUTH_CHALLENGE", "AUTH_RESPONSE", "AUTH_SUCCESS",
	}[op]
}

func (op Opcode) isRequest() bool {
	const requests = 1<<OpStartup | 1<<OpCredentials | 1<<OpOptions | 1<<OpQuery | 1<<OpPrepare |
		1<<OpExecute | 1<<OpRegister | 1<<OpBatch | 1<<OpAuthResponse
	return uint32(requests)>>op&1 != 0
}

// Flags are the flags of a frame.
type Flags byte

// The flags.
const (
	FlagCompressed Flags = 1 << iota
	FlagTracing
	FlagCustomPayload
	FlagWarning
)

const (
	// HeaderSize is the size of a frame's header.
	HeaderSize = 9
	// MaxBodySize is the specification's limit on a frame's body.
	MaxBodySize = 256 << 20
	// EventStream is the stream of the messages that a server sends unasked.
	EventStream = -1

	responseBit = 0x80
)

// Header is the start of a frame.
type Header struct {
	Version  Version
	Response bool
	Flags    Flags
	Stream   int16
	Opcode   Opcode
	Length   uint32 // of the body
}

func parseHeader(b []byte) Header {
	_ = b[HeaderSize-1]
	return Header{
		Version:  Version(b[0] &^ responseBit),
		Response: b[0]&responseBit != 0,
		Flags:    Flags(b[1]),
		Stream:   int16(binary.BigEndian.Uint16(b[2:])),
		Opcode:   Opcode(b[4]),
		Length:   binary.BigEndian.Uint32(b[5:]),
	}
}

// CheckRequest refuses a header that no client should send.
func (h Header) CheckRequest() error {
	switch {
	case h.Opcode > OpAuthSuccess:
		return cqlerr.Protocolf("Unknown opcode %d", byte(h.Opcode))
	case h.Response && h.Opcode.isRequest():
		return cqlerr.Protocolf("Wrong protocol direction (expected REQUEST, got RESPONSE) for opcode %d (%v)", byte(h.Opcode), h.Opcode)
	case h.Response:
		return cqlerr.Protocolf("Unexpected RESPONSE message %v, expecting REQUEST", h.Opcode)
	case !h.Opcode.isRequest():
		return cqlerr.Protocolf("Wrong protocol direction (expected RESPONSE, got REQUEST) for opcode %d (%v)", byte(h.Opcode), h.Opcode)
	case h.Flags&FlagCustomPayload != 0 && h.Version < V4:
		return cqlerr.Protocolf("Received frame with CUSTOM_PAYLOAD flag for native protocol version < 4")
	}
	return nil
}

// BeginFrame appends h. The caller appends the body and then calls EndFrame.
func BeginFrame(dst []byte, h Header) []byte {
	first := byte(h.Version)
	if h.Response {
		first |= responseBit
	}
	return append(dst, first, byte(h.Flags), byte(h.Stream>>8), byte(h.Stream), byte(h.Opcode), 0, 0, 0, 0)
}

// EndFrame sets the length of the frame that runs from start to the end of dst.
func EndFrame(dst []byte, start int) []byte {
	binary.BigEndian.PutUint32(dst[start+5:], uint32(len(dst)-start-HeaderSize))
	return dst
}

// Frames walks whole frames that this process encoded. Each slice includes its header.
func Frames(frames []byte) iter.Seq2[Header, []byte] {
	return func(yield func(Header, []byte) bool) {
		for rest := frames; len(rest) > 0; {
			h := parseHeader(rest)
			size := HeaderSize + int(h.Length)
			if !yield(h, rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}
