package write

import (
	"fmt"
	"math"
	"time"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// maxTTL is twenty years, in seconds.
const maxTTL = 20 * 365 * 24 * 60 * 60

// using is a USING clause. A term that it lacks is nil.
type using struct {
	timestamp, ttl term.Term
}

func prepareUsing(scope *term.Scope, keyspace, table string, parsed cql.Using) (u using, err error) {
	if parsed.Timestamp != nil {
		if u.timestamp, err = scope.Prepare(parsed.Timestamp, term.NewReceiver(keyspace, table, "[timestamp]", types.Bigint)); err != nil {
			return u, err
		}
	}
	if parsed.TTL != nil {
		u.ttl, err = scope.Prepare(parsed.TTL, term.NewReceiver(keyspace, table, "[ttl]", types.Int))
	}
	return u, err
}

// bindTimestamp returns row.NoTimestamp if the clause gives none.
func (u using) bindTimestamp(c *plan.Call) (row.Timestamp, error) {
	if u.timestamp == nil {
		return row.NoTimestamp, nil
	}
	v, err := u.timestamp.Bind(c)
	switch ts := row.Timestamp(types.Int64(v.Bytes)); {
	case err != nil || v.Unset:
		return row.NoTimestamp, err
	case len(v.Bytes) == 0:
		return 0, cqlerr.Invalidf("Invalid null value of timestamp")
	case ts == row.NoTimestamp:
		return 0, cqlerr.Invalidf("Out of bound timestamp, must be in [%d, %d]", row.NoTimestamp+1, int64(math.MaxInt64))
	default:
		return ts, nil
	}
}

// ttlSource says where the TTL of a write came from.
type ttlSource uint8

const (
	statedTTL  ttlSource = iota
	nullTTL              // none, the marker being bound to null or to no bytes
	defaultTTL           // the table's, there being no USING TTL
	unsetTTL             // the table's, the marker being unset
)

func (s ttlSource) isStated() bool { return s == statedTTL || s == nullTTL }

func (u using) bindTTL(c *plan.Call, t *schema.Table) (int32, ttlSource, error) {
	if u.ttl == nil {
		return t.Options.DefaultTimeToLive, defaultTTL, nil
	}
	v, err := u.ttl.Bind(c)
	ttl := int32(types.Int64(v.Bytes))
	switch {
	case err != nil:
	case v.Unset:
		return t.Options.DefaultTimeToLive, unsetTTL, nil
	case len(v.Bytes) == 0:
		return 0, nullTTL, nil
	case ttl < 0:
		err = cqlerr.Invalidf("A TTL must be greater or equal to 0, but was %d", ttl)
	case ttl > maxTTL:
		err = cqlerr.Invalidf("ttl is too large. requested (%d) maximum (%d)", ttl, maxTTL)
	}
	return ttl, statedTTL, err
}

// bind returns the stamp of a statement's cells, with row.NoTimestamp if the clause gives none.
func (u using) bind(c *plan.Call, t *schema.Table, limits *plan.Limits) (layout.Stamp, ttlSource, error) {
	ts, err := u.bindTimestamp(c)
	if err != nil {
		return layout.Stamp{}, 0, err
	}
	ttl, source, err := u.bindTTL(c, t)
	stamp := layout.Stamp{Timestamp: ts, TTL: ttl, Expiry: row.Never}
	if err != nil || ttl == 0 {
		return stamp, source, err
	}
	stamp.Expiry = c.Now + row.Time(ttl)
	if limits != nil && stamp.Expiry > limits.MaxExpiry {
		stamp.Expiry = limits.MaxExpiry
		err = applyOverflowPolicy(c, t, limits, ttl, source)
	}
	return stamp, source, err
}

// applyOverflowPolicy answers a write whose expiry is past the limit. Like Cassandra, it lets an
// unset TTL by in silence.
func applyOverflowPolicy(c *plan.Call, t *schema.Table, limits *plan.Limits, ttl int32, source ttlSource) error {
	if source == unsetTTL || limits.OverflowPolicy == plan.CapNoWarn {
		return nil
	}
	which := "ttl"
	if source == defaultTTL {
		which = "default ttl"
	}
	problem := fmt.Sprintf("Request on table %s.%s with %s of %d seconds exceeds maximum supported expiration date of %s",
		t.Keyspace, t.Name, which, ttl, time.Unix(int64(limits.MaxExpiry), 0).UTC().Format("2006-01-02T15:04:05-07:00"))
	const upgrade = "or upgrade to a version where this limitation is fixed. See CASSANDRA-14092 and CASSANDRA-14227 for more details."
	if limits.OverflowPolicy == plan.Reject {
		return cqlerr.Invalidf("%s. In order to avoid this use a lower TTL, change the expiration date overflow policy %s", problem, upgrade)
	}
	c.Warnf("%s and will have its expiration capped to that date. In order to avoid this use a lower TTL %s", problem, upgrade)
	return nil
}
