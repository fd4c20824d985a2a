package wire

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// The bytes are what the Python driver's SegmentCodec makes of an OPTIONS frame.
func TestSegmentBytes(t *testing.T) {
	options := BeginFrame(nil, Header{Version: V5, Stream: 1, Opcode: OpOptions})
	for c, want := range map[Compression]string{NoCompression: "090002a4c8c1050000010500000000b5557486", LZ4: "0900000004c2b895050000010500000000b5557486"} {
		if got := hex.EncodeToString(Framing{V5, c}.Append(nil, options)); got != want {
			t.Errorf("%q: got %s, want %s", c, got, want)
		}
	}
}

// hesitant returns a few bytes at a time, and every other time a timeout.
type hesitant struct {
	src    io.Reader
	random *rand.Rand
	pause  bool // timeouts are allowed
}

func (h *hesitant) Read(p []byte) (int, error) {
	if h.pause && h.random.IntN(2) == 0 {
		return 0, iotest.ErrTimeout
	}
	return h.src.Read(p[:min(len(p), 1+h.random.IntN(1<<h.random.IntN(18)))])
}

func TestFramesSurviveAnyFramingAndAnySplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var frames []byte
	for i, size := range []int{0, 1, 200, maxPayload - HeaderSize, 5, maxPayload - HeaderSize + 1, 70_000, 70_000, 2*maxPayload - HeaderSize, 600_000, 0} {
		start := len(frames)
		frames = BeginFrame(frames, Header{Version: V4, Stream: int16(i), Opcode: OpQuery})
		for range size {
			frames = append(frames, byte(random.IntN(1+i%2*255)))
		}
		frames = EndFrame(frames, start)
	}
	for _, f := range []Framing{{V4, NoCompression}, {V4, LZ4}, {V4, Snappy}, {V5, NoCompression}, {V5, LZ4}} {
		src := &hesitant{src: bytes.NewReader(f.Append(nil, frames)), random: random}
		r := NewReader(src)
		if f.Version == V5 {
			r.UseSegments(f.Compression)
		}
		for want, frame := range Frames(frames) {
			src.pause = true
			h, err := r.Header()
			for ; errors.Is(err, iotest.ErrTimeout); h, err = r.Header() {
				r.Release()
			}
			src.pause = false
			body, bodyErr := r.Body(h)
			if bodyErr == nil && f.Compressed(h) {
				body, bodyErr = f.Compression.Expand(nil, body)
			}
			if err != nil || bodyErr != nil || h.Stream != want.Stream || !bytes.Equal(body, frame[HeaderSize:]) {
				t.Fatalf("%v: frame %d came back as %+v with %d bytes: %v, %v", f, want.Stream, h, len(body), err, bodyErr)
			}
		}
	}
}

func decode(t *testing.T, frame []byte) *Response {
	t.Helper()
	r := new(Response)
	if err := r.Decode(parseHeader(frame), frame[HeaderSize:]); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTypesRoundTrip(t *testing.T) {
	list := append(types.Natives(), types.List(types.Date), types.Map(types.Text, types.Duration), types.Set(types.Int),
		types.Tuple(types.Tinyint, types.Time), types.Vector(types.Float, 3),
		types.User("ks", "u", []string{"a", "b"}, []*types.Type{types.Smallint, types.Blob}))
	sig := &backend.Signature{Result: &backend.Columns{}}
	for i, typ := range list {
		sig.Variables = append(sig.Variables, backend.Column{Keyspace: "ks", Table: fmt.Sprint("t", i), Name: "v", Type: typ})
		sig.Result.List = append(sig.Result.List, backend.Column{Keyspace: "ks", Table: "t", Name: "c", Type: typ})
	}
	for v := V3; v <= V5; v++ {
		r := decode(t, Reply{Version: v}.AppendPrepared(nil, Digest{}, sig, NewMetadata(sig.Result)))
		if got, want := fmt.Sprint(r.Variables, r.Columns), fmt.Sprint(sig.Variables, sig.Result.List); got != want {
			t.Errorf("%v:\n got %s\nwant %s", v, got, want)
		}
	}
}

func TestTypesThatAVersionLacksGoByClass(t *testing.T) {
	for typ, since := range map[*types.Type]Version{types.Date: V4, types.Tinyint: V4, types.Duration: V5} {
		for v := V3; v <= V5; v++ {
			if got := bytes.Contains(appendType(nil, types.List(typ), v), []byte(typ.ClassName())); got != (v < since) {
				t.Errorf("%v on %v: sent by class is %v", typ, v, got)
			}
		}
	}
}

func TestLongMessageIsCutBetweenCharacters(t *testing.T) {
	e := &cqlerr.Error{Code: cqlerr.AlreadyExists, Message: strings.Repeat("é", 40_000), Keyspace: "ks"}
	got := decode(t, Reply{Version: V4}.AppendError(nil, e, Replica{})).Err
	if len(got.Message) != 65534 || !utf8.ValidString(got.Message) || got.Keyspace != "ks" {
		t.Errorf("got %d bytes and keyspace %q", len(got.Message), got.Keyspace)
	}
}

// FuzzResponse checks that no reply makes a client panic. Requests are fuzzed through the server.
func FuzzResponse(f *testing.F) {
	columns := &backend.Columns{List: []backend.Column{{Name: "c", Type: types.Map(types.Text, types.Tuple(types.Vector(types.Int, 2)))}}}
	res := &backend.Result{Kind: backend.Rows, Columns: columns, RowCount: 1, PagingState: []byte("next")}
	res.AppendValue(nil)
	reply := Reply{Version: V5, Warnings: []string{"careful"}}
	f.Add(reply.AppendResult(nil, res, Describe{Metadata: NewMetadata(columns), Changed: true}))
	f.Add(reply.AppendPrepared(nil, Digest{}, &backend.Signature{Variables: columns.List, PartitionKey: []uint16{0}}, NewMetadata(nil)))
	f.Add(reply.AppendError(nil, &cqlerr.Error{Code: cqlerr.Function, ArgumentTypes: []string{"int"}}, Replica{}))
	f.Fuzz(func(t *testing.T, frame []byte) {
		var r Response
		if len(frame) < HeaderSize || r.Decode(parseHeader(frame), frame[HeaderSize:]) != nil {
			return
		}
		if rows, err := r.Rows(); err == nil && len(rows) != r.RowCount {
			t.Errorf("got %d rows, want %d", len(rows), r.RowCount)
		}
	})
}
