// Package retention holds the application patterns that are built on TTLs, made safe under races:
// [Sessions], [Leases] with [Fenced] values, [Idempotency] keys, a [Cache], single-use [Tokens] and
// [Codes], retention [Tiers], a rate [Limiter], expiring [Counters], [Buckets] of time that are
// dropped whole, and a [Vault] for fields that can be erased even from backups.
//
// It sends plain CQL through the Apache Go driver, and works alike on Ebb and on Cassandra 5.0.
// Wrap a driver session with [New], then open each pattern on a table of its own:
//
//	db, err := retention.New(session, "app", retention.Options{})
//	sessions, err := retention.OpenSessions[User](ctx, db, "sessions", retention.MustTTL(30*time.Minute))
//
// Everything is safe for concurrent use, and from many processes. Values are stored as JSON.
//
// A table is written either by conditional statements alone or by plain ones alone. The first kind
// takes its timestamps from the server and the second from the client, so where they mix, a write
// can be acknowledged and yet lose to an earlier one. Other programs that write to these tables must
// keep to the statements in docs/patterns.md.
package retention
