package policy

import (
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// MaxSources is how many sources of violations are told apart for one table.
const MaxSources = 256

// Ledger holds the Tally of each table. The zero value is ready, and safe for concurrent use.
type Ledger struct {
	tallies sync.Map // of *Tally, by the table's StorageID
}

// Tally returns the tally of a table, which lasts through ALTER TABLE.
func (l *Ledger) Tally(t *schema.Table) *Tally {
	tally, ok := l.tallies.Load(t.StorageID)
	if !ok {
		tally, _ = l.tallies.LoadOrStore(t.StorageID, new(Tally))
	}
	return tally.(*Tally)
}

// Prune forgets the tables that a catalog lacks.
func (l *Ledger) Prune(c *schema.Catalog) {
	present := map[uuid.UUID]bool{}
	for _, ks := range c.Keyspaces {
		for _, t := range ks.Tables {
			present[t.StorageID] = true
		}
	}
	for id := range l.tallies.Range {
		if !present[id.(uuid.UUID)] {
			l.tallies.Delete(id)
		}
	}
}

// Source is who commits one kind of violation, and with what.
type Source struct {
	// Statement holds no values: see cql.Shapes. It is empty for the sum of the sources that made
	// way for others.
	Statement string
	// Client is zero for a program that embeds Ebb.
	Client netip.Addr
	Kind   Kind
}

// Count is what one source has done.
type Count struct {
	Source
	// Applied and Refused count statements.
	Applied, Refused int64
	LastSeen         row.Time

	turn uint64 // orders counts by when they last grew
}

// Tally counts the violations on one table. It is safe for concurrent use.
type Tally struct {
	expiring atomic.Bool

	mu     sync.Mutex
	counts map[Source]*Count
	others [PastDeadline + 1]Count // by kind
	turn   uint64
}

// SawTTL records that the table has taken a write with a TTL.
func (t *Tally) SawTTL() {
	if !t.expiring.Load() { // a store each time would pass the cache line from core to core
		t.expiring.Store(true)
	}
}

// Watches reports whether the table's writes are counted. Permanent data is no fault of a table
// that shows no sign of being meant to expire.
func (t *Tally) Watches(r *Rules) bool { return r.declared || t.expiring.Load() }

// Add counts one statement.
func (t *Tally) Add(source Source, refused bool, now row.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.counts[source]
	if c == nil {
		t.makeRoomLocked()
		c = &Count{Source: source}
		t.counts[source] = c
	}
	if refused {
		c.Refused++
	} else {
		c.Applied++
	}
	t.turn++
	c.LastSeen, c.turn = now, t.turn
}

// makeRoomLocked adds the source that has been quiet for longest to the others of its kind, so
// that a new offender always shows and the totals stay right.
func (t *Tally) makeRoomLocked() {
	if t.counts == nil {
		t.counts = map[Source]*Count{}
	}
	if len(t.counts) < MaxSources {
		return
	}
	var oldest *Count
	for _, c := range t.counts {
		if oldest == nil || c.turn < oldest.turn {
			oldest = c
		}
	}
	delete(t.counts, oldest.Source)
	sum := &t.others[oldest.Kind]
	sum.Kind, sum.LastSeen = oldest.Kind, oldest.LastSeen
	sum.Applied += oldest.Applied
	sum.Refused += oldest.Refused
}

// Counts returns a copy of the counts, in no order.
func (t *Tally) Counts() []Count {
	t.mu.Lock()
	defer t.mu.Unlock()
	var counts []Count
	for _, c := range t.counts {
		counts = append(counts, *c)
	}
	for _, c := range t.others {
		if c.Kind != None {
			counts = append(counts, c)
		}
	}
	return counts
}
