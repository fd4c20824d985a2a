package server

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// frame returns a frame on stream 7.
func frame(version byte, flags wire.Flags, op wire.Opcode, body string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{version, byte(flags), 0, 7, byte(op)}, uint32(len(body))), body...)
}

func TestUnsupportedVersions(t *testing.T) {
	fx := overTCP(t, &fake{}, Options{})
	for _, version := range []byte{1, 2, 6, 65, 66} {
		request, header := frame(version, 0, wire.OpOptions, ""), []byte{0x85, 0, 0, 7, 0}
		if version < 3 {
			request, header = []byte{version, 0, 7, 5, 0, 0, 0, 0}, []byte{0x80 | version, 0, 7, 0}
		}
		message := fmt.Sprintf("Invalid or unsupported protocol version (%d); supported versions are (3/v3, 4/v4, 5/v5)", version)
		nc := fx.raw()
		must(nc.Write(request))
		want := append(append(header, 0, 0, 0, byte(6+len(message)), 0, 0, 0, 10, 0, byte(len(message))), message...)
		equal(t, must(io.ReadAll(nc)), want)
	}
}

func TestBadHandshakes(t *testing.T) {
	fx := overTCP(t, &fake{}, Options{})
	for want, request := range map[string][]byte{
		"Unexpected message QUERY, expecting STARTUP or OPTIONS": query(nil, wire.V4, 7, "SLOW"),
		"Missing value CQL_VERSION in STARTUP message":           frame(4, 0, wire.OpStartup, "\x00\x00"),
		"CQL version 2.0.0 is not supported":                     frame(4, 0, wire.OpStartup, "\x00\x01\x00\x0bcql_version\x00\x052.0.0"),
		"Unknown compression algorithm: zip":                     wire.AppendStartup(nil, 7, wire.Framing{Version: wire.V4, Compression: "zip"}),
		"Snappy compression is not supported in protocol V5":     wire.AppendStartup(nil, 7, wire.Framing{Version: wire.V5, Compression: wire.Snappy}),
		"Invalid value for envelope header body length field":    {4, 0, 0, 7, 5, 0xff, 0xff, 0xff, 0xff},
	} {
		nc := fx.raw()
		must(nc.Write(request))
		in := wire.NewReader(nc)
		h := must(in.Header())
		var r wire.Response
		check(r.Decode(h, must(in.Body(h))))
		refused(t, r.Err, cqlerr.Protocol, want)
		equal(t, h.Stream, 7)
	}
}

func TestBadFramesLeaveTheConnectionUsable(t *testing.T) {
	const slow = "\x00\x00\x00\x04SLOW"
	c := overTCP(t, &fake{}, Options{}).connect(client.Options{Version: wire.V4, Compression: wire.LZ4})
	for want, request := range map[string][]byte{
		"Unknown opcode 99":                       frame(4, 0, 99, "body"),
		"Wrong protocol direction":                frame(4, 0, wire.OpResult, ""),
		"Invalid message version. Got 3/v3":       frame(3, 0, wire.OpOptions, ""),
		"Unexpected message STARTUP":              frame(4, 0, wire.OpStartup, ""),
		"Unexpected message AUTH_RESPONSE":        frame(4, 0, wire.OpAuthResponse, ""),
		"Invalid value 'NEWS' for Type":           frame(4, 0, wire.OpRegister, "\x00\x01\x00\x04NEWS"),
		"Cannot read value of length 9":           frame(4, 0, wire.OpQuery, "\x00\x00\x00\x09SLOW"),
		"Cannot read value of length -1":          frame(4, 0, wire.OpQuery, "\xff\xff\xff\xff"),
		"Cannot decode string as UTF8: 'ff'":      frame(4, 0, wire.OpQuery, "\x00\x00\x00\x01\xff"),
		"Unknown code 77 for a consistency level": frame(4, 0, wire.OpQuery, slow+"\x00\x4d\x00"),
		"Invalid ByteBuf length -3":               frame(4, 0, wire.OpQuery, slow+"\x00\x01\x01\x00\x01\xff\xff\xff\xfd"),
		"The page size cannot be 0":               frame(4, 0, wire.OpQuery, slow+"\x00\x01\x04\x00\x00\x00\x00"),
		"Out of bound timestamp":                  frame(4, 0, wire.OpQuery, slow+"\x00\x01\x20\x80\x00\x00\x00\x00\x00\x00\x00"),
		"Invalid BATCH message type 3":            frame(4, 0, wire.OpBatch, "\x03\x00\x00\x00\x01\x00"),
		"Invalid query kind in BATCH":             frame(4, 0, wire.OpBatch, "\x00\x00\x01\x02"),
		"Provided frame does not appear":          frame(4, wire.FlagCompressed, wire.OpQuery, "\x00\x00\x00\x20\xff\xff"),
	} {
		check(c.Send(request))
		r := must(c.Receive())
		refused(t, r.Err, cqlerr.Protocol, want)
		equal(t, r.Header.Stream, 7)
		works(t, c)
	}
}

func TestCustomPayloadAndTracing(t *testing.T) {
	c := overTCP(t, &fake{}, Options{}).connect(v4)
	const payload, useQuery = "\x00\x01\x00\x01k\x00\x00\x00\x01v", "\x00\x00\x00\x06USE ks\x00\x01\x00"
	check(c.Send(frame(4, wire.FlagCustomPayload|wire.FlagTracing, wire.OpQuery, payload+useQuery)))
	r := must(c.Receive())
	equal(t, r.Keyspace, "ks")
	equal(t, r.Warnings, []string{"Tracing is not supported: no trace was recorded"})
}

func TestRequestTooBig(t *testing.T) {
	fx := overTCP(t, &fake{}, Options{})
	huge := client.Params{Values: values(strings.Repeat("x", maxFrameSize))}
	for _, opts := range []client.Options{v5, {Version: wire.V4, Compression: wire.LZ4}, {Version: wire.V4, Compression: wire.Snappy}} {
		c := fx.connect(opts)
		_, err := c.Query("SELECT echo", huge)
		refused(t, err, cqlerr.Invalid, "Request is too big")
		works(t, c)
	}
}

func TestCorruptSegment(t *testing.T) {
	fx := overTCP(t, &fake{}, Options{})
	bystander := fx.connect(v5)
	for offset, want := range map[int]string{1: "CRC mismatch in frame header", 10: "CRC mismatch in frame body"} {
		nc := fx.raw()
		c := must(client.New(nc, v5))
		segment := wire.Framing{Version: wire.V5}.Append(nil, query(nil, wire.V5, 7, "SLOW"))
		segment[offset] ^= 1
		must(nc.Write(segment))
		refused(t, must(c.Receive()).Err, cqlerr.Protocol, want)
		_, err := c.Receive()
		equal(t, err, io.EOF)
		works(t, bystander)
	}
}

// FuzzFrames sends any bytes after a handshake, as they are or inside good segments. The server
// must not panic, leak its budget, or send anything but well-formed replies.
func FuzzFrames(f *testing.F) {
	framings := []wire.Framing{
		{Version: wire.V3, Compression: wire.Snappy}, {Version: wire.V4}, {Version: wire.V4, Compression: wire.LZ4},
		{Version: wire.V5}, {Version: wire.V5, Compression: wire.LZ4},
	}
	for i, framing := range framings {
		req := wire.Request{Text: []byte("SELECT echo"), Batch: []wire.BatchEntry{{Statement: []byte("INSERT"), Values: values("v")}}}
		req.Values, req.Names = values(strings.Repeat("v", 200)), [][]byte{[]byte("v")}
		id := newPrepared("", "SELECT echo", must((&fake{}).Prepare("", "SELECT echo"))).id
		req.ID = id[:]
		frames := wire.AppendRegister(nil, framing.Version, 1)
		for _, op := range []wire.Opcode{wire.OpPrepare, wire.OpExecute, wire.OpQuery, wire.OpBatch} {
			frames = req.Append(frames, wire.Header{Version: framing.Version, Opcode: op})
		}
		f.Add(byte(i), false, framing.Append(nil, frames))
		f.Add(byte(i), true, frames)
	}
	f.Fuzz(func(t *testing.T, choice byte, wrap bool, input []byte) {
		framing := framings[int(choice)%len(framings)]
		if wrap && framing.Version == wire.V5 {
			input = inSegment(framing, input)
		}
		var log bytes.Buffer
		s := New(&fake{}, Options{Logger: textLogger(&log)})
		nc := &scriptedConn{input: bytes.NewReader(append(wire.AppendStartup(nil, 0, framing), input...))}
		newConn(s, nc).serve()
		if strings.Contains(log.String(), "panic") && !strings.Contains(log.String(), "oops") {
			t.Fatal(log.String())
		}
		equal(t, s.requests.used.Load(), 0)
		checkReplies(t, framing, &nc.output)
	})
}

// inSegment wraps any bytes. A segment's checksums can only be had for whole frames, so it makes
// the last frame whole.
func inSegment(framing wire.Framing, input []byte) []byte {
	var frames []byte
	for len(input) >= wire.HeaderSize {
		size := wire.HeaderSize + int(min(binary.BigEndian.Uint32(input[5:]), uint32(len(input)-wire.HeaderSize)))
		frames = wire.EndFrame(append(frames, input[:size]...), len(frames))
		input = input[size:]
	}
	return framing.Append(nil, frames)
}

func checkReplies(t *testing.T, framing wire.Framing, output io.Reader) {
	in := wire.NewReader(output)
	equal(t, must(in.Header()).Opcode, wire.OpReady)
	if framing.Version == wire.V5 {
		in.UseSegments(framing.Compression)
	}
	for {
		h, err := in.Header()
		if err != nil {
			equal(t, err, io.EOF)
			return
		}
		body := must(in.Body(h))
		if framing.Compressed(h) {
			body = must(framing.Compression.Expand(nil, body))
		}
		equal(t, h.Version, framing.Version)
		check(new(wire.Response).Decode(h, body))
	}
}
