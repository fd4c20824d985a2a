package retention_test

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/ebbdb/ebb"
	"github.com/ebbdb/ebb/retention"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// start gives the examples a keyspace on an embedded Ebb.
func start() (ctx context.Context, db *retention.DB, stop func()) {
	ctx = context.Background()
	store, listener := must(ebb.OpenInMemory(nil)), must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = store.Serve(listener) }()
	must(store.Exec(ctx, createKeyspace("app")))
	must(store.Exec(ctx, createKeyspace("app_keys")))
	session := must(connect(listener.Addr().String()))
	return ctx, must(retention.New(session, "app", retention.Options{})), func() {
		session.Close()
		check(store.Close())
	}
}

func ExampleNewTTL() {
	fmt.Println(retention.NewTTL(30 * time.Minute))
	_, err := retention.NewTTL(0) // in CQL, "never expire"
	fmt.Println(err)
	// Output:
	// 30m0s <nil>
	// retention: a TTL must be between 1 second and 20 years, not 0s
}

func ExampleSessions() {
	ctx, db, stop := start()
	defer stop()

	type visit struct{ User, Theme string }
	sessions := must(retention.OpenSessions[visit](ctx, db, "sessions", retention.MustTTL(30*time.Minute)))
	id := must(sessions.Create(ctx, visit{User: "ann"}))
	check(sessions.Update(ctx, id, func(v *visit) error {
		v.Theme = "dark"
		return nil
	}))
	fmt.Println(sessions.Get(ctx, id))
	check(sessions.Delete(ctx, id))
	fmt.Println(sessions.Get(ctx, id))
	// Output:
	// {ann dark} <nil>
	// { } retention: not found
}

func ExampleLeases() {
	ctx, db, stop := start()
	defer stop()

	leases := must(retention.OpenLeases(ctx, db, "leases", retention.MustTTL(30*time.Second)))
	lease := must(leases.Acquire(ctx, "compactor"))
	// Work under lease.Context(), which is cancelled before the lease can lapse.
	_, err := leases.TryAcquire(ctx, "compactor")
	fmt.Println(lease.Epoch(), err)
	check(lease.Release(ctx))
	// Output: 1 retention: the lease is held
}

func ExampleFenced() {
	ctx, db, stop := start()
	defer stop()

	leases := must(retention.OpenLeases(ctx, db, "leases", retention.MustTTL(30*time.Second)))
	offsets := must(retention.OpenFenced[int](ctx, db, "offsets"))
	for range 2 {
		lease := must(leases.Acquire(ctx, "importer"))
		offset := must(offsets.Claim(lease.Context(), "orders", lease.Epoch()))
		check(offsets.Put(lease.Context(), "orders", lease.Epoch(), offset+100))
		check(lease.Release(ctx))
	}
	fmt.Println(offsets.Put(ctx, "orders", 1, 150)) // the first holder wakes from a pause
	fmt.Println(offsets.Get(ctx, "orders"))
	// Output:
	// retention: fenced off by a later epoch
	// 200 <nil>
}

func ExampleIdempotency() {
	ctx, db, stop := start()
	defer stop()

	keep, claim := retention.MustTTL(24*time.Hour), retention.MustTTL(30*time.Second)
	payments := must(retention.OpenIdempotency[string](ctx, db, "payments", keep, claim))
	for range 2 {
		fmt.Println(payments.Do(ctx, "ann/order-17", func(context.Context) (string, error) {
			fmt.Println("charging")
			return "receipt 1", nil
		}))
	}
	// Output:
	// charging
	// receipt 1 <nil>
	// receipt 1 <nil>
}

func ExampleCache() {
	ctx, db, stop := start()
	defer stop()

	prices := must(retention.OpenCache[int](ctx, db, "prices", retention.MustTTL(5*time.Minute)))
	price := 10
	load := func(context.Context) (int, error) { return price, nil }
	fmt.Println(must(prices.Get(ctx, "tea", load)))
	price = 12
	fmt.Println(must(prices.Get(ctx, "tea", load)))
	check(prices.Invalidate(ctx, "tea"))
	fmt.Println(must(prices.Get(ctx, "tea", load)))
	// Output:
	// 10
	// 10
	// 12
}

func ExampleTokens() {
	ctx, db, stop := start()
	defer stop()

	resets := must(retention.OpenTokens[string](ctx, db, "resets", retention.MustTTL(time.Hour)))
	token := must(resets.Issue(ctx, "ann"))
	for range 2 {
		user, err := resets.Redeem(ctx, token)
		fmt.Printf("%q %v\n", user, err)
	}
	// Output:
	// "ann" <nil>
	// "" retention: not found
}

func ExampleCodes() {
	ctx, db, stop := start()
	defer stop()

	secret := []byte("random, and from your own secret store")
	codes := must(retention.OpenCodes(ctx, db, "codes", retention.MustTTL(5*time.Minute), secret))
	code := must(codes.Issue(ctx, "ann@example.com"))
	fmt.Println(len(code), codes.Redeem(ctx, "ann@example.com", code), codes.Redeem(ctx, "ann@example.com", code))
	// Output: 6 <nil> retention: not found
}

func ExampleTiers() {
	ctx, db, stop := start()
	defer stop()

	plans := map[string]string{"acme": "free"}
	events := must(retention.OpenTiers[string](ctx, db, "events",
		map[string]retention.TTL{"free": retention.MustTTL(7 * 24 * time.Hour), "pro": retention.MustTTL(90 * 24 * time.Hour)},
		func(_ context.Context, tenant string) (string, error) { return plans[tenant], nil }))
	now := time.Now()
	check(events.Append(ctx, "acme", "audit", retention.Record[string]{At: now, Value: "kept for 7 days"}))
	plans["acme"] = "pro"
	check(events.Append(ctx, "acme", "audit", retention.Record[string]{At: now.Add(time.Second), Value: "kept for 90"}))
	for record, err := range events.Read(ctx, "acme", "audit", now, now.Add(time.Hour)) {
		fmt.Println(record.Value, err)
	}
	// Output:
	// kept for 7 days <nil>
	// kept for 90 <nil>
}

func ExampleLimiter() {
	ctx, db, stop := start()
	defer stop()

	trials := must(retention.OpenLimiter(ctx, db, "trials", 2, 365*24*time.Hour))
	for range 3 {
		fmt.Println(must(trials.Allow(ctx, "ann")).Allowed)
	}
	// Output:
	// true
	// true
	// false
}

func ExampleCounters() {
	ctx, db, stop := start()
	defer stop()

	views := must(retention.OpenCounters(ctx, db, "views", time.Minute, retention.MustTTL(time.Hour)))
	check(views.Add(ctx, "/home", 2))
	check(views.Add(ctx, "/home", 3))
	fmt.Println(must(views.Sum(ctx, "/home")), "in the last hour")
	// Output: 5 in the last hour
}

func ExampleBuckets() {
	ctx, db, stop := start()
	defer stop()

	readings := must(retention.OpenBuckets[float64](ctx, db, "readings", 24*time.Hour, retention.MustTTL(7*24*time.Hour)))
	now := time.Now()
	check(readings.Append(ctx, "boiler", retention.Record[float64]{At: now.Add(-48 * time.Hour), Value: 61.5}))
	check(readings.Append(ctx, "boiler", retention.Record[float64]{At: now, Value: 63}))
	for record, err := range readings.Read(ctx, "boiler", now.Add(-72*time.Hour), now.Add(time.Second)) {
		fmt.Println(record.Value, err)
	}
	check(readings.Maintain(ctx)) // at least daily, from any process
	// Output:
	// 61.5 <nil>
	// 63 <nil>
}

func ExampleVault() {
	ctx, db, stop := start()
	defer stop()

	vault := retention.NewVault(must(retention.OpenKeyTable(ctx, db, "app_keys", retention.MustTTL(time.Hour))))
	sealed := must(vault.Seal(ctx, "ann", "email", []byte("ann@example.com"))) // store it, back it up
	fmt.Printf("%s\n", must(vault.Open(ctx, "ann", "email", sealed)))
	check(vault.Forget(ctx, "ann"))
	_, err := vault.Open(ctx, "ann", "email", sealed)
	fmt.Println(err)
	// Output:
	// ann@example.com
	// retention: the user has been forgotten
}
