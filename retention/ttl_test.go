package retention_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/retention"
)

func TestTTLRange(t *testing.T) {
	for d, want := range map[time.Duration]time.Duration{
		-time.Second: 0, 0: 0, 1800: 0, time.Second - 1: 0, retention.MaxTTL + 1: 0, 1<<63 - 1: 0,
		time.Second: time.Second, time.Second + 1: 2 * time.Second, retention.MaxTTL: 630_720_000 * time.Second,
	} {
		if ttl, err := retention.NewTTL(d); ttl.Duration() != want || (err == nil) != (want != 0) {
			t.Errorf("NewTTL(%v) = %v, %v; want %v", d, ttl, err, want)
		}
	}
}

func TestTTLAsText(t *testing.T) {
	var ttl retention.TTL
	if _, err := json.Marshal(ttl); err == nil {
		t.Error("the zero TTL was written")
	}
	for _, text := range []string{`"0s"`, `"-1h"`, `"30"`, `""`, `"200000h"`} {
		if err := json.Unmarshal([]byte(text), &ttl); err == nil {
			t.Errorf("%s was read as %v", text, ttl)
		}
	}
	if err := json.Unmarshal(must(json.Marshal(seconds(90))), &ttl); err != nil || ttl != seconds(90) {
		t.Errorf("got %v, %v", ttl, err)
	}
}

func TestTTLIsBound(t *testing.T) {
	onEach(t, func(w *world) {
		w.ok(w.cql("CREATE TABLE %s (k int PRIMARY KEY, v int)", "t").Exec())
		const insert = "INSERT INTO %s (k, v) VALUES (1, 1) USING TTL ?"
		if err := w.cql(insert, "t", retention.TTL{}).Exec(); err == nil {
			w.Error("the zero TTL was sent")
		}
		w.ok(w.cql(insert, "t", seconds(30)).Exec())
		w.advance(29 * time.Second)
		w.equal("rows after 29 s", len(w.dump("t")), 1)
		w.advance(time.Millisecond)
		w.equal("rows after 29.001 s", len(w.dump("t")), 0)
	})
}

func TestBadSettingsSendNothing(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx, hour, unset := w.process(), w.Context(), seconds(3600), retention.TTL{}
		secret, route := make([]byte, 16), everyoneOn("a")
		errs := []error{
			failure(retention.New(nil, "app", retention.Options{})),
			failure(retention.New(w.session, "app", retention.Options{Consistency: gocql.One})),
			failure(retention.New(w.session, "app", retention.Options{SerialConsistency: gocql.Quorum})),
			failure(retention.OpenSessions[int](ctx, p.DB, "t", unset)),
			failure(retention.OpenSessions[int](ctx, p.DB, "t", retention.MustTTL(retention.MaxTTL))),
			failure(retention.OpenLeases(ctx, p.DB, "t", seconds(2))),
			failure(retention.OpenIdempotency[int](ctx, p.DB, "t", unset, hour)),
			failure(retention.OpenIdempotency[int](ctx, p.DB, "t", hour, seconds(2))),
			failure(retention.OpenCache[int](ctx, p.DB, "t", seconds(1))),
			failure(retention.OpenTokens[int](ctx, p.DB, "t", unset)),
			failure(retention.OpenCodes(ctx, p.DB, "t", unset, secret)),
			failure(retention.OpenCodes(ctx, p.DB, "t", hour, secret[:15])),
			failure(retention.OpenLimiter(ctx, p.DB, "t", 0, time.Minute)),
			failure(retention.OpenLimiter(ctx, p.DB, "t", 1, 1500*time.Millisecond)),
			failure(retention.OpenCounters(ctx, p.DB, "t", 0, hour)),
			failure(retention.OpenCounters(ctx, p.DB, "t", 2*time.Hour, hour)),
			failure(retention.OpenCounters(ctx, p.DB, "t", time.Second, seconds(86400))),
			failure(retention.OpenTiers[int](ctx, p.DB, "t", nil, route)),
			failure(retention.OpenTiers[int](ctx, p.DB, "t", map[string]retention.TTL{"a": hour}, nil)),
			failure(retention.OpenTiers[int](ctx, p.DB, "t", map[string]retention.TTL{"a": hour, "b": unset}, route)),
			failure(retention.OpenBuckets[int](ctx, p.DB, "t", 0, hour)),
			failure(retention.OpenBuckets[int](ctx, p.DB, "t", time.Minute, seconds(86400))),
			failure(retention.OpenBuckets[int](ctx, p.DB, strings.Repeat("t", 23), time.Hour, hour)),
			failure(retention.OpenKeyTable(ctx, p.DB, w.keyspace, hour)),
			failure(retention.OpenKeyTable(ctx, p.DB, w.keyKeyspace, unset)),
		}
		for _, name := range []string{"", "a b", "a.b", `a"b`, "a;b", "a--", "{id}", "é", "a\n", strings.Repeat("a", 49)} {
			errs = append(errs,
				failure(retention.New(w.session, name, retention.Options{})),
				failure(retention.OpenFenced[int](ctx, p.DB, name)),
				failure(retention.OpenTiers[int](ctx, p.DB, name, map[string]retention.TTL{"a": hour}, route)),
				failure(retention.OpenTiers[int](ctx, p.DB, "t", map[string]retention.TTL{name: hour}, route)),
				failure(retention.OpenBuckets[int](ctx, p.DB, name, time.Hour, hour)),
				failure(retention.OpenKeyTable(ctx, p.DB, name, hour)))
		}
		for i, err := range errs {
			if err == nil {
				w.Errorf("case %d was accepted", i)
			}
		}
		w.equal("requests", p.trips.Load(), 0)
	})
}
