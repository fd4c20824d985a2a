package server

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

func TestValuesOfEverySize(t *testing.T) {
	noise := make([]byte, 400_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	eachFraming(t, func(t *testing.T, opts client.Options) {
		c := overTCP(t, &fake{}, Options{}).connect(opts)
		echo := must(c.Prepare("SELECT echo"))
		for _, size := range []int{0, 1, 500, 70_000, len(noise)} {
			for _, value := range []string{string(noise[:size]), strings.Repeat("a", size)} {
				p := client.Params{Values: values(value), SkipMetadata: true}
				if answer(c.Execute(echo, p)) != value || answer(c.Query("SELECT echo", p)) != value {
					t.Fatalf("a value of %d bytes came back changed", size)
				}
			}
		}
	})
}

func TestParametersReachTheBackEnd(t *testing.T) {
	fx := overTCP(t, &fake{}, Options{})
	nullAndUnset := []backend.Value{{}, {Unset: true}}
	for _, tc := range []struct {
		version wire.Version
		params  client.Params
		want    string
	}{
		{wire.V3, client.Params{Values: nullAndUnset}, `ks null null ONE SERIAL`},
		{wire.V4, client.Params{Values: nullAndUnset}, `ks null unset ONE SERIAL`},
		{wire.V4, client.Params{Values: values("2", "", "3", "4"), Names: []string{"b", "a", "b", "c"}}, `ks "" "2" ONE SERIAL`},
		{wire.V4, client.Params{
			Values: values("1", "2"), Consistency: backend.Quorum, SerialConsistency: backend.LocalSerial,
			PageSize: 7, Timestamp: -5, HasTimestamp: true,
		}, `ks "1" "2" QUORUM LOCAL_SERIAL page=7 timestamp=-5`},
		{wire.V5, client.Params{Values: values("1", "2"), Keyspace: "other", Now: 1 << 31, HasNow: true}, `other "1" "2" ONE SERIAL now=2147483648`},
	} {
		c := fx.connect(client.Options{Version: tc.version})
		equal(t, must(c.Query("USE ks", client.Params{})).Keyspace, "ks")
		equal(t, answer(c.Query("SELECT request", tc.params)), tc.want)
		equal(t, answer(c.Execute(must(c.PrepareIn(tc.params.Keyspace, "SELECT request")), tc.params)), tc.want)
	}
}

func TestBatch(t *testing.T) {
	eachFraming(t, func(t *testing.T, opts client.Options) {
		c := overTCP(t, &fake{}, Options{}).connect(opts)
		pair := []client.BatchEntry{{Prepared: must(c.Prepare("INSERT")), Values: values("a")}, {Text: "INSERT", Values: values("b")}}
		var entries []client.BatchEntry
		for n := range maxInlineBatch {
			equal(t, answer(c.Batch(backend.CounterBatch, entries, client.Params{})), "2"+strings.Repeat(" a b", n))
			entries = append(entries, pair...)
		}
		_, err := c.Batch(backend.LoggedBatch, []client.BatchEntry{{Text: "INSERT"}}, client.Params{})
		refused(t, err, cqlerr.Invalid, "There were 1 markers(?) in CQL but 0 bound variables")

		must(c.Query("ALTER", client.Params{}))
		_, err = c.Batch(backend.LoggedBatch, pair, client.Params{})
		refused(t, err, cqlerr.Unprepared, fmt.Sprintf("Prepared query with ID %x not found", pair[0].Prepared.ID))
	})
}

func TestWarnings(t *testing.T) {
	fx := overTCP(t, &fake{}, Options{})
	c := fx.connect(v4)
	equal(t, must(c.Query("WARN", client.Params{})).Warnings, []string{"planning", "running"})
	equal(t, must(c.Query("WARN slowly", client.Params{})).Warnings, []string{"planning", "running"})
	p := must(c.Prepare("WARN plain"))
	equal(t, p.Warnings, []string{"planning"})
	res, err := c.Execute(p, client.Params{})
	refused(t, err, cqlerr.Server, "disk on fire")
	equal(t, res.Warnings, []string{"running"})
	equal(t, must(fx.connect(client.Options{Version: wire.V3}).Query("WARN", client.Params{})).Warnings, nil)
}

func TestPanicIsContained(t *testing.T) {
	c := overTCP(t, &fake{}, Options{}).connect(v5)
	for _, text := range []string{"PANIC", "PANIC slowly"} {
		_, err := c.Query(text, client.Params{})
		refused(t, err, cqlerr.Server, "Internal error: oops")
		works(t, c)
	}
}

func TestSchemaEvents(t *testing.T) {
	eachFraming(t, func(t *testing.T, opts client.Options) {
		fx := overTCP(t, &fake{}, Options{})
		listener, other := fx.connect(opts), fx.connect(v4)
		check(listener.Register())
		equal(t, must(other.Query("ALTER", client.Params{})).Change, tableUpdated)
		equal(t, must(listener.NextEvent()), tableUpdated)
	})
}

func TestStatementIDs(t *testing.T) {
	id := func(keyspace, text string) string {
		c := overTCP(t, &fake{}, Options{}).connect(v5)
		return fmt.Sprintf("%x", must(c.PrepareIn(keyspace, text)).ID)
	}
	// Clients hold ids over restarts and upgrades. This is the start of the SHA-256 of "1:aSELECT request".
	equal(t, id("a", "SELECT request"), "f177bb3fd9b31748c9f752efe35449ee")
	if id("a", "SELECT request") == id("b", "SELECT request") {
		t.Error("two keyspaces share an id")
	}
	equal(t, id("a", "SELECT echo"), id("", "SELECT echo"))
	equal(t, id("a", "SELECT pages"), id("", "SELECT pages")) // has no markers
}

func TestPreparedCacheIsBounded(t *testing.T) {
	const limit = 20_000
	fx := overTCP(t, &fake{}, Options{PreparedBytes: limit})
	c, one := fx.connect(v5), client.Params{Values: values("v")}
	cold, hot := must(c.Prepare("INSERT cold")), must(c.Prepare("INSERT hot"))
	for i := range 100 {
		must(c.Execute(hot, one))
		must(c.Prepare(fmt.Sprint("INSERT ", i)))
	}
	_, err := c.Execute(cold, one)
	refused(t, err, cqlerr.Unprepared, "Prepared query with ID")
	_, err = c.Prepare("INSERT " + strings.Repeat("x", limit))
	refused(t, err, cqlerr.Invalid, "Prepared statement of size")
}

// executeSkipping runs p as a client that holds its metadata.
func executeSkipping(c *client.Conn, p *client.Prepared) *wire.Response {
	req := wire.Request{ID: p.ID, ResultMetadataID: p.ResultMetadataID, SkipMetadata: true}
	check(c.Send(req.Append(nil, wire.Header{Version: c.Version(), Opcode: wire.OpExecute})))
	return must(c.Receive())
}

func TestNoStaleColumnsOnV5(t *testing.T) {
	fx := overTCP(t, &fake{}, Options{})
	first, second := fx.connect(v5), fx.connect(v5)
	old := must(first.Prepare("SELECT *"))
	equal(t, len(executeSkipping(second, old).Columns), 0)

	must(first.Query("ALTER", client.Params{}))
	refused(t, executeSkipping(first, old).Err, cqlerr.Unprepared, "")
	fresh := must(first.Prepare("SELECT *"))
	equal(t, fresh.ID, old.ID)
	equal(t, len(executeSkipping(first, fresh).Columns), 0)

	r := executeSkipping(second, old)
	equal(t, len(r.Columns), 2)
	equal(t, r.ResultMetadataID, fresh.ResultMetadataID)
}

func TestNoStaleColumnsBeforeV5(t *testing.T) {
	for _, opts := range []client.Options{{Version: wire.V3}, v4} {
		f := &fake{}
		fx := overTCP(t, f, Options{})
		first, second, pooled := fx.connect(opts), fx.connect(opts), fx.connect(opts)
		old := must(first.Prepare("SELECT *"))
		must(second.Prepare("SELECT *"))
		equal(t, len(executeSkipping(second, old).Columns), 0)
		equal(t, len(executeSkipping(pooled, old).Columns), 1)

		must(first.Query("ALTER", client.Params{}))
		for _, c := range []*client.Conn{first, second, pooled} {
			refused(t, executeSkipping(c, old).Err, cqlerr.Unprepared, "")
			must(first.Prepare("SELECT *"))
		}
		for _, c := range []*client.Conn{first, second, pooled} {
			equal(t, len(executeSkipping(c, old).Columns), 2)
		}

		// A new process does not know that the columns changed.
		restarted := overTCP(t, f, Options{})
		first, second = restarted.connect(opts), restarted.connect(opts)
		refused(t, executeSkipping(first, old).Err, cqlerr.Unprepared, "")
		must(first.Prepare("SELECT *"))
		equal(t, len(executeSkipping(first, old).Columns), 2)
		equal(t, len(executeSkipping(second, old).Columns), 2)
	}
}
