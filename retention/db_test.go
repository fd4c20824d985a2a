package retention_test

import (
	"errors"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/retention"
)

func TestNamesMayBeReservedWords(t *testing.T) {
	onEach(t, func(w *world) {
		for _, name := range []string{"select", "1Mixed"} {
			values := must(retention.OpenFenced[string](w.Context(), w.process().DB, name))
			w.ok(values.Put(w.Context(), `it's "{table}"`, 1, name))
			w.equal("value", must(values.Get(w.Context(), `it's "{table}"`)), name)
		}
	})
}

func TestDefaultConsistency(t *testing.T) {
	onEach(t, func(w *world) {
		p := w.process()
		tokens := must(retention.OpenTokens[int](w.Context(), p.DB, w.name("tokens"), seconds(60)))
		p.on("UPDATE", func(q *gocql.Query, send func() error) error {
			serial, _ := q.GetSerialConsistency()
			w.equal("levels, and whether the driver may retry", []any{q.GetConsistency(), serial, q.IsIdempotent()}, "[LOCAL_QUORUM LOCAL_SERIAL false]")
			return send()
		})
		must(tokens.Issue(w.Context(), 1))
	})
}

func TestSkipCreate(t *testing.T) {
	onEach(t, func(w *world) {
		db := must(retention.New(w.session, w.keyspace, retention.Options{SkipCreate: true}))
		_, err := must(retention.OpenTokens[int](w.Context(), db, w.name("missing"), seconds(60))).Issue(w.Context(), 1)
		if _, refused := errors.AsType[gocql.RequestError](err); !refused || errors.Is(err, retention.ErrUnknownOutcome) {
			w.Errorf("got %v, want a plain refusal", err)
		}
	})
}

// One node serializes its schema changes, so what keeps several safe is checked directly: whichever
// creates the table gives it the same ID.
func TestRacingCreatorsMakeOneTable(t *testing.T) {
	onEach(t, func(w *world) {
		var statements [4]string
		race(len(statements), func(i int) {
			p := w.process()
			p.on("WITH ID = ", func(q *gocql.Query, send func() error) error {
				statements[i] = q.Statement()
				return send()
			})
			values := must(retention.OpenFenced[int](w.Context(), p.DB, w.name("raced")))
			w.ok(values.Put(w.Context(), string(rune('a'+i)), 1, i))
		})
		w.equal("statements", statements, [4]string{statements[0], statements[0], statements[0], statements[0]})
		w.equal("rows", len(w.dump("raced")), len(statements))
	})
}
