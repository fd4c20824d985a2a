package retention_test

import (
	"context"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/retention"
)

const day = 24 * time.Hour

func everyoneOn(tier string) retention.Router {
	return func(context.Context, string) (string, error) { return tier, nil }
}

func (p *process) tiers(route retention.Router) *retention.Tiers[int] {
	lifetimes := map[string]retention.TTL{"free": retention.MustTTL(7 * day), "pro": retention.MustTTL(90 * day)}
	return must(retention.OpenTiers[int](p.w.Context(), p.DB, p.w.name("events"), lifetimes, route))
}

func values(records iter.Seq2[retention.Record[int], error]) (all []int, _ error) {
	for record, err := range records {
		if err != nil {
			return all, err
		}
		all = append(all, record.Value)
	}
	return all, nil
}

func TestReadsSpanAChangeOfTier(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx, start := w.process(), w.Context(), w.time()
		var plan string
		tiers := p.tiers(func(context.Context, string) (string, error) { return plan, nil })
		for i, tier := range []string{"free", "pro", "free", "free", "pro"} {
			plan = tier
			w.ok(tiers.Append(ctx, "acme", "logins", retention.Record[int]{At: w.time(), Value: i}))
			w.advance(day)
		}
		all := tiers.Read(ctx, "acme", "logins", time.Time{}, start.Add(100*day))
		onePerPage := func(q *gocql.Query, send func() error) error { q.PageSize(1); return send() }
		p.on("SELECT", onePerPage, onePerPage)
		w.equal("all", must(values(all)), "[0 1 2 3 4]")
		w.equal("a range", must(values(tiers.Read(ctx, "acme", "logins", start.Add(day), start.Add(3*day)))), "[1 2]")
		w.equal("another tenant", must(values(tiers.Read(ctx, "zeta", "logins", start, w.time()))), "[]")
		for record, err := range all {
			w.ok(err)
			w.equal("the first time", record.At.UnixMilli(), start.UnixMilli())
			break
		}
		p.on("SELECT", loseRequest)
		w.is(failure(values(all)), gocql.ErrTimeoutNoResponse)

		w.advance(5 * day)
		w.equal("after the short tier", must(values(all)), "[1 4]")
		w.advance(84 * day)
		w.equal("after the long tier", must(values(all)), "[]")

		plan = "gold"
		if tiers.Append(ctx, "acme", "logins", retention.Record[int]{At: w.time()}) == nil {
			w.Error("an unknown tier was written to")
		}
	})
}

// lagging returns a process whose clock is at a midnight a month ago. Cassandra's now() cannot be moved,
// so tests of buckets move the client's clock up towards it.
func (w *world) lagging() *process {
	p := w.process()
	p.skew = w.time().Add(-30 * day).Truncate(day).Sub(w.time())
	return p
}

func (p *process) buckets(width time.Duration) *retention.Buckets[int] {
	return must(retention.OpenBuckets[int](p.w.Context(), p.DB, p.w.name("log"), width, retention.MustTTL(day)))
}

func (w *world) bucketTables() []string {
	var names []string
	for _, row := range must(w.session.Query("SELECT table_name FROM system_schema.tables WHERE keyspace_name = ?", w.keyspace).Iter().SliceMap()) {
		if name := row["table_name"].(string); strings.HasPrefix(name, w.name("log")+"_") {
			names = append(names, name)
		}
	}
	return names
}

func TestBucketsRollOver(t *testing.T) {
	onEach(t, func(w *world) {
		ctx := w.Context()
		var all [3]*retention.Buckets[int]
		race(len(all), func(i int) { all[i] = w.lagging().buckets(day) })
		first := w.bucketTables()
		w.equal("tables: yesterday, today and two ahead", len(first), 4)

		p := w.lagging()
		buckets, start := p.buckets(day), p.Now()
		for hours := range []int{0, 1, 2, 3} {
			w.ok(buckets.Append(ctx, "s", retention.Record[int]{At: start.Add(time.Duration(hours-2) * 12 * time.Hour), Value: hours}))
		}
		for _, at := range []time.Time{start.Add(-day - time.Second), start.Add(day), {}} {
			if buckets.Append(ctx, "s", retention.Record[int]{At: at}) == nil {
				w.Errorf("a record at %v was accepted", at)
			}
		}
		everything := buckets.Read(ctx, "s", time.Time{}, start.Add(1000*day))
		w.equal("records", must(values(everything)), "[0 1 2 3]")
		w.advance(day)
		w.equal("a day later, before Maintain", must(values(everything)), "[2 3]")

		w.advance(time.Minute)
		race(len(all), func(i int) { w.ok(all[i].Maintain(ctx)) })
		second := w.bucketTables()
		w.equal("tables kept", second[:len(second)-1], first[1:])
		w.equal("after Maintain", must(values(everything)), "[3]")
	})
}

func TestMaintainDropsOnlyItsOwnOldTables(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.lagging(), w.Context()
		create := func(name string) {
			w.ok(w.session.Query("CREATE TABLE " + w.keyspace + "." + name + " (k int PRIMARY KEY)").Exec())
		}
		foreign := w.name("log") + "_200101010000_200101020000"
		create(foreign)
		// The process is paused as it creates its oldest table, and wakes when that is long overdue.
		p.on("CREATE", before(func() { p.skew += 10 * day }))
		buckets := p.buckets(day)
		stale := w.bucketTables()[1:]
		p.on("CREATE", loseReply, loseRequest, loseRequest, loseRequest)
		w.is(buckets.Maintain(ctx), gocql.ErrTimeoutNoResponse)
		left := w.bucketTables()
		if len(left) != 2 || left[0] != foreign || slices.Contains(stale, left[1]) {
			w.Errorf("tables left: %v", left)
		}

		// Another's table takes the name of one that is needed.
		midnight := p.Now().Truncate(day).UTC()
		create(w.name("log") + midnight.Format("_200601021504") + midnight.Add(day).Format("_200601021504"))
		p.on("CREATE", loseRequest, loseRequest)
		if err := buckets.Maintain(ctx); err == nil || !strings.Contains(err.Error(), "did not make it") {
			w.Errorf("got %v", err)
		}
	})
}

func TestWrongClockDropsNoBucket(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx := w.process(), w.Context()
		buckets, record := p.buckets(2*day), retention.Record[int]{At: w.time(), Value: 1}
		w.ok(buckets.Append(ctx, "s", record))
		p.skew = 400 * day
		w.ok(buckets.Maintain(ctx))
		p.skew = 0
		w.equal("records", must(values(buckets.Read(ctx, "s", record.At, record.At.Add(time.Second)))), "[1]")
	})
}
