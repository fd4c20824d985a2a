package retention

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/google/uuid"
)

const (
	tierSchema = `CREATE TABLE IF NOT EXISTS {table} (tenant text, series text, at timestamp, id uuid, value text,
  PRIMARY KEY ((tenant, series), at, id))
  WITH ID = {id} AND default_time_to_live = {ttl} AND gc_grace_seconds = 10800 AND read_repair = 'NONE'
  AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'MINUTES', 'compaction_window_size': {window}}`
	tierAppend = `INSERT INTO {table} (tenant, series, at, id, value) VALUES (?, ?, ?, ?, ?) USING TTL ?`
	tierRead   = `SELECT at, value FROM {table} WHERE tenant = ? AND series = ? AND at >= ? AND at < ?`
)

const (
	maxTiers       = 16
	windowsPerTier = 25
)

// A Router names the tier that a tenant is on now.
type Router func(ctx context.Context, tenant string) (tier string, err error)

// Tiers keep tenants' time series for as long as their plans say. Each tier has its own table, so that
// lifetimes do not mix and files are dropped whole.
//
// A record keeps the lifetime that it was written with. Reads ask every tier, so a change of tier needs
// no step of its own and cannot hide a record, even one written by a process that has not heard of it.
type Tiers[T any] struct {
	db    *DB
	route Router
	tiers map[string]tier
}

type tier struct {
	table table
	ttl   TTL
}

// OpenTiers returns up to 16 tiers, in tables called name_tier. A tier that is withdrawn must stay in
// lifetimes until its last record has expired.
func OpenTiers[T any](ctx context.Context, db *DB, name string, lifetimes map[string]TTL, route Router) (*Tiers[T], error) {
	if len(lifetimes) == 0 || len(lifetimes) > maxTiers || route == nil {
		return nil, fmt.Errorf("retention: tiers need a router and 1 to %d lifetimes", maxTiers)
	}
	for label, ttl := range lifetimes {
		if err := errors.Join(checkName(name, maxName-2), checkName(label, maxName-1-len(name)), ttl.atLeast(time.Second)); err != nil {
			return nil, err
		}
	}
	tiers := map[string]tier{}
	for label, ttl := range lifetimes {
		window := max(1, int(ttl.Duration()/windowsPerTier/time.Minute))
		t, err := db.open(ctx, name+"_"+label, tierSchema, "{ttl}", strconv.Itoa(int(ttl.seconds)), "{window}", strconv.Itoa(window))
		if err != nil {
			return nil, err
		}
		tiers[label] = tier{t, ttl}
	}
	return &Tiers[T]{db, route, tiers}, nil
}

// Append adds a record to the tenant's tier. Its lifetime counts from now, whatever its own time.
// A series is one partition, so its name should divide a tenant's data into pieces of modest size.
func (t *Tiers[T]) Append(ctx context.Context, tenant, series string, record Record[T]) error {
	label, err := t.route(ctx, tenant)
	if err != nil {
		return err
	}
	tier, ok := t.tiers[label]
	if !ok {
		return fmt.Errorf("retention: tenant %q is routed to %q, which is not a tier", tenant, label)
	}
	text, err := encode(record.Value)
	if err != nil {
		return err
	}
	return t.db.exec(ctx, tier.table.query(tierAppend, tenant, series, record.At.UnixMilli(), gocql.UUID(uuid.New()), text, tier.ttl))
}

// Read yields the records from one time up to but not including another, oldest first.
func (t *Tiers[T]) Read(ctx context.Context, tenant, series string, from, to time.Time) iter.Seq2[Record[T], error] {
	var queries []*gocql.Query
	for _, label := range slices.Sorted(maps.Keys(t.tiers)) {
		queries = append(queries, t.tiers[label].table.query(tierRead, tenant, series, from.UnixMilli(), to.UnixMilli()))
	}
	return merge[T](ctx, t.db, queries...)
}
