package ebb

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/ebbdb/ebb/internal/query/plan"
)

// MinMemory is the smallest budget that Options.Memory may give.
const MinMemory = 64 << 20

// Options configure a DB. The zero value, or a nil pointer, gives the defaults.
type Options struct {
	// Keyspace is where Exec and Query look for a name that has none. It need not exist yet.
	Keyspace string

	// Memory is the budget in bytes that caches, memtables and requests share. Zero means 1 GiB.
	// The data of a database in memory comes on top of it.
	Memory int64
	// SyncPeriodic syncs once a second rather than before each write returns, so a crash may lose
	// the last second of writes.
	SyncPeriodic bool

	// TestClock makes time stand still until the statement ADVANCE CLOCK BY moves it. A directory
	// that was made without it refuses it.
	TestClock bool
	// Now reads the wall clock. Nil means time.Now.
	Now func() time.Time
	// LikeCassandra makes the database warn, fail and refuse where Cassandra would, for testing on
	// Ebb what will run on Cassandra. Start from CassandraLimits. Nil means no such limits.
	LikeCassandra *Limits

	// Advertise is the address that Serve tells drivers to use. Where its address or its port is
	// zero, each is told the one that it connected to.
	Advertise netip.AddrPort
	// Logger hears of recovery, clock jumps and failures in the background. Nil discards them.
	Logger *slog.Logger
}

func (o *Options) validate() error {
	if o.Memory != 0 && o.Memory < MinMemory {
		return fmt.Errorf("a memory budget of %d bytes is below the least, %d MiB", o.Memory, MinMemory>>20)
	}
	switch l := o.LikeCassandra; {
	case l == nil:
	case l.TombstoneWarnThreshold < 0 || l.TombstoneFailureThreshold < 0:
		return errors.New("a tombstone threshold cannot be negative")
	case l.Overflow > OverflowCapNoWarn:
		return fmt.Errorf("there is no overflow policy %d", l.Overflow)
	}
	return nil
}

// Limits are the settings of the Cassandra that Options.LikeCassandra imitates.
type Limits struct {
	// A read that meets more tombstones than these gets a warning, or fails with CodeReadFailure.
	TombstoneWarnThreshold, TombstoneFailureThreshold int
	// ExpireUntil2106 moves the latest expiry from 2038 to 2106, as any storage_compatibility_mode
	// but CASSANDRA_4 does.
	ExpireUntil2106 bool
	// Overflow says what becomes of a write that would expire later.
	Overflow OverflowPolicy
}

// CassandraLimits returns the defaults of Cassandra 5.0.
func CassandraLimits() *Limits {
	return &Limits{TombstoneWarnThreshold: 1000, TombstoneFailureThreshold: 100_000}
}

// OverflowPolicy is Cassandra's expiration_date_overflow_policy.
type OverflowPolicy uint8

// The overflow policies.
const (
	OverflowReject    = OverflowPolicy(plan.Reject)    // refuse the write
	OverflowCap       = OverflowPolicy(plan.Cap)       // expire it at the limit, with a warning
	OverflowCapNoWarn = OverflowPolicy(plan.CapNoWarn) // expire it at the limit
)

func (l *Limits) forPlanner() *plan.Limits {
	if l == nil {
		return nil
	}
	limits := &plan.Limits{
		TombstoneWarnThreshold:    l.TombstoneWarnThreshold,
		TombstoneFailureThreshold: l.TombstoneFailureThreshold,
		MaxExpiry:                 plan.MaxExpiry2038,
		OverflowPolicy:            plan.OverflowPolicy(l.Overflow),
	}
	if l.ExpireUntil2106 {
		limits.MaxExpiry = plan.MaxExpiry2106
	}
	return limits
}
