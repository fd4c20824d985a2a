package retention_test

import (
	"context"
	"errors"
	"time"

	"github.com/ebbdb/ebb/retention"
)

// A call is a row of the tables of round trips and of times in docs/patterns.md. Given a key that is
// new, run prepares what it needs and hands the call itself to measure.
type call struct {
	name string
	run  func(key string, measure func(func()))
}

func calls(ctx context.Context, db *retention.DB, s server, now func() time.Time) []call {
	hour, week := seconds(3600), retention.MustTTL(7*day)
	sessions := must(retention.OpenSessions[int](ctx, db, "sessions"+s.suffix, hour))
	nearlyIdle := must(retention.OpenSessions[int](ctx, db, "sessions"+s.suffix, seconds(60)))
	leases := must(retention.OpenLeases(ctx, db, "leases"+s.suffix, hour))
	fenced := must(retention.OpenFenced[int](ctx, db, "fenced"+s.suffix))
	keys := must(retention.OpenIdempotency[int](ctx, db, "keys"+s.suffix, hour, hour))
	cache := must(retention.OpenCache[int](ctx, db, "cache"+s.suffix, hour))
	tokens := must(retention.OpenTokens[int](ctx, db, "tokens"+s.suffix, hour))
	codes := must(retention.OpenCodes(ctx, db, "codes"+s.suffix, hour, make([]byte, 16)))
	limiter := must(retention.OpenLimiter(ctx, db, "limits"+s.suffix, 2, day))
	counters := must(retention.OpenCounters(ctx, db, "counts"+s.suffix, day, week))
	tiers := must(retention.OpenTiers[int](ctx, db, "events"+s.suffix, map[string]retention.TTL{"a": hour, "b": week}, everyoneOn("a")))
	buckets := must(retention.OpenBuckets[int](ctx, db, "log"+s.suffix, day, hour))
	vault := retention.NewVault(must(retention.OpenKeyTable(ctx, db, s.keyKeyspace, hour)))

	// repeated measures f after it has been called n times with the same key.
	repeated := func(name string, n int, f func(key string)) call {
		return call{name, func(key string, measure func(func())) {
			for range n {
				f(key)
			}
			measure(func() { f(key) })
		}}
	}
	// following measures f on what first returns.
	following := func(name string, first func(key string) string, f func(key, made string)) call {
		return call{name, func(key string, measure func(func())) {
			made := first(key)
			measure(func() { f(key, made) })
		}}
	}
	login := func(string) string { return must(sessions.Create(ctx, 1)) }
	use := func(_, id string) { must(sessions.Get(ctx, id)) }
	put := func(key string) { check(fenced.Put(ctx, key, 1, 1)) }
	claim := func(key string) { must(fenced.Claim(ctx, key, 1)) }
	do := func(key string) { must(keys.Do(ctx, key, returns(1))) }
	get := func(key string) { must(cache.Get(ctx, key, returns(1))) }
	issue := func(string) string { return must(tokens.Issue(ctx, 1)) }
	issueCode := func(key string) string { return must(codes.Issue(ctx, key)) }
	allow := func(key string) { must(limiter.Allow(ctx, key)) }
	add := func(key string) { check(counters.Add(ctx, key, 1)) }
	start := now()
	record, end := retention.Record[int]{At: start, Value: 1}, start.Add(time.Millisecond)
	appendTier := func(key string) { check(tiers.Append(ctx, key, "s", record)) }
	appendBucket := func(key string) { check(buckets.Append(ctx, key, record)) }
	seal := func(key string) string { return string(must(vault.Seal(ctx, key, "f", []byte("value")))) }
	made := func(f func(string)) func(string) string { return func(key string) string { f(key); return "" } }

	return []call{
		repeated("`Sessions.Create`", 0, func(key string) { login(key) }),
		following("`Sessions.Get`", login, use),
		following("`Sessions.Get`, refreshing", func(string) string { return must(nearlyIdle.Create(ctx, 1)) }, use),
		following("`Sessions.Update`", login, func(_, id string) { check(sessions.Update(ctx, id, increment)) }),
		following("`Sessions.Delete`", login, func(_, id string) { check(sessions.Delete(ctx, id)) }),
		{"`Leases.TryAcquire`", func(key string, measure func(func())) {
			var lease *retention.Lease
			measure(func() { lease = must(leases.TryAcquire(ctx, key)) })
			check(lease.Release(ctx))
		}},
		{"`Leases.TryAcquire`, held", func(key string, measure func(func())) {
			lease := must(leases.TryAcquire(ctx, key))
			measure(func() {
				if _, err := leases.TryAcquire(ctx, key); !errors.Is(err, retention.ErrHeld) {
					panic(err)
				}
			})
			check(lease.Release(ctx))
		}},
		{"`Lease.Release`", func(key string, measure func(func())) {
			lease := must(leases.TryAcquire(ctx, key))
			measure(func() { check(lease.Release(ctx)) })
		}},
		repeated("`Fenced.Claim`", 1, claim),
		repeated("`Fenced.Put`", 1, put),
		repeated("`Fenced.Put`, new name", 0, put),
		following("`Fenced.Get`", made(put), func(key, _ string) { must(fenced.Get(ctx, key)) }),
		repeated("`Idempotency.Do`", 0, do),
		repeated("`Idempotency.Do`, repeated", 1, do),
		repeated("`Cache.Get`, hit", 1, get),
		repeated("`Cache.Get`, miss", 0, get),
		following("`Cache.Invalidate`", made(get), func(key, _ string) { check(cache.Invalidate(ctx, key)) }),
		repeated("`Tokens.Issue`", 0, func(key string) { issue(key) }),
		following("`Tokens.Redeem`", issue, func(_, token string) { must(tokens.Redeem(ctx, token)) }),
		repeated("`Codes.Issue`", 0, func(key string) { issueCode(key) }),
		following("`Codes.Redeem`", issueCode, func(key, code string) { check(codes.Redeem(ctx, key, code)) }),
		repeated("`Limiter.Allow`", 1, allow),
		repeated("`Limiter.Allow`, first in a window", 0, allow),
		repeated("`Limiter.Allow`, refused", 2, allow),
		repeated("`Counters.Add`", 1, add),
		repeated("`Counters.Add`, first in a bucket", 0, add),
		following("`Counters.Sum`", made(add), func(key, _ string) { must(counters.Sum(ctx, key)) }),
		repeated("`Tiers.Append`", 0, appendTier),
		following("`Tiers.Read`, two tiers at once", made(appendTier), func(key, _ string) { must(values(tiers.Read(ctx, key, "s", start, end))) }),
		repeated("`Buckets.Append`", 0, appendBucket),
		following("`Buckets.Read`, one bucket", made(appendBucket), func(key, _ string) { must(values(buckets.Read(ctx, key, start, end))) }),
		repeated("`Buckets.Maintain`, nothing to do", 1, func(string) { check(buckets.Maintain(ctx)) }),
		repeated("`Vault.Seal`", 1, func(key string) { seal(key) }),
		repeated("`Vault.Seal`, new user", 0, func(key string) { seal(key) }),
		following("`Vault.Open`", seal, func(key, sealed string) { must(vault.Open(ctx, key, "f", []byte(sealed))) }),
		following("`Vault.Forget`", seal, func(key, _ string) { check(vault.Forget(ctx, key)) }),
	}
}
