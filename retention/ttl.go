package retention

import (
	"errors"
	"fmt"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// MaxTTL is the longest lifetime that CQL allows: 20 years of 365 days. Cassandra, as it is
// configured by default, also refuses any expiry after January 2038.
const MaxTTL = 20 * 365 * 24 * time.Hour

var errUnsetTTL = errors.New("retention: the TTL is not set: make one with NewTTL")

// A TTL is a lifetime of whole seconds, from one second to [MaxTTL]. It may be bound to the marker
// in USING TTL ?, where a 0 or a null would mean "never expire". The zero value is refused wherever
// it is used, there too.
//
// Servers round the time of a write down, so data with a TTL of 30 s may be gone just after 29.
type TTL struct{ seconds int32 }

// NewTTL rounds d up to whole seconds. It refuses less than a second, which is most often a
// number of seconds that lacks its unit.
func NewTTL(d time.Duration) (TTL, error) {
	if d < time.Second || d > MaxTTL {
		return TTL{}, fmt.Errorf("retention: a TTL must be between 1 second and 20 years, not %v", d)
	}
	return TTL{int32((d + time.Second - 1) / time.Second)}, nil
}

// MustTTL is [NewTTL] for constants. It panics if d is out of range.
func MustTTL(d time.Duration) TTL {
	ttl, err := NewTTL(d)
	if err != nil {
		panic(err)
	}
	return ttl
}

// Duration returns the lifetime.
func (t TTL) Duration() time.Duration { return time.Duration(t.seconds) * time.Second }

func (t TTL) String() string { return t.Duration().String() }

// MarshalCQL implements [gocql.Marshaler].
func (t TTL) MarshalCQL(info gocql.TypeInfo) ([]byte, error) {
	if err := t.atLeast(time.Second); err != nil {
		return nil, err
	}
	return gocql.Marshal(info, t.seconds)
}

// MarshalText writes the form that UnmarshalText reads.
func (t TTL) MarshalText() ([]byte, error) { return []byte(t.String()), t.atLeast(time.Second) }

// UnmarshalText reads a duration such as "30m", so that a TTL can be a flag or a setting.
func (t *TTL) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("retention: %w", err)
	}
	ttl, err := NewTTL(d)
	if err == nil {
		*t = ttl
	}
	return err
}

func (t TTL) atLeast(least time.Duration) error {
	switch {
	case t.seconds == 0:
		return errUnsetTTL
	case t.Duration() < least:
		return fmt.Errorf("retention: this TTL must be at least %v, not %v", least, t)
	}
	return nil
}
