package cli

import (
	"errors"
	"fmt"

	"github.com/ebbdb/ebb/internal/query/plan"
)

// cassandraFlags are --like-cassandra and its settings, which are nil unless given.
type cassandraFlags struct {
	LikeCassandra bool `help:"Warn, fail and refuse where Cassandra would: for testing on Ebb what will run on Cassandra."`

	TombstoneWarnThreshold    *int    `placeholder:"N" help:"Warn of a read that meets more tombstones (default: 1000)."`
	TombstoneFailureThreshold *int    `placeholder:"N" help:"Fail a read that meets more tombstones (default: 100000)."`
	StorageCompatibilityMode  *string `enum:"CASSANDRA_4,UPGRADING,NONE" placeholder:"MODE" help:"CASSANDRA_4 (the default) ends expiry in 2038; UPGRADING and NONE end it in 2106."`
	ExpirationOverflowPolicy  *string `enum:"REJECT,CAP,CAP_NOWARN" placeholder:"POLICY" help:"What becomes of a write that would expire later: REJECT (the default), CAP or CAP_NOWARN."`
}

// limits returns nil without --like-cassandra.
func (f cassandraFlags) limits() (*plan.Limits, error) {
	if !f.LikeCassandra {
		if flag := f.firstSetting(); flag != "" {
			return nil, fmt.Errorf("%s needs --like-cassandra: without it Ebb has no such limit", flag)
		}
		return nil, nil
	}
	limits := &plan.Limits{
		TombstoneWarnThreshold:    valueOr(f.TombstoneWarnThreshold, 1000),
		TombstoneFailureThreshold: valueOr(f.TombstoneFailureThreshold, 100_000),
		MaxExpiry:                 plan.MaxExpiry2106,
	}
	if limits.TombstoneWarnThreshold < 0 || limits.TombstoneFailureThreshold < 0 {
		return nil, errors.New("a tombstone threshold cannot be negative")
	}
	if valueOr(f.StorageCompatibilityMode, "CASSANDRA_4") == "CASSANDRA_4" {
		limits.MaxExpiry = plan.MaxExpiry2038
	}
	switch valueOr(f.ExpirationOverflowPolicy, "REJECT") {
	case "CAP":
		limits.OverflowPolicy = plan.Cap
	case "CAP_NOWARN":
		limits.OverflowPolicy = plan.CapNoWarn
	}
	return limits, nil
}

// firstSetting names a setting that was given, or returns "".
func (f cassandraFlags) firstSetting() string {
	switch {
	case f.TombstoneWarnThreshold != nil:
		return "--tombstone-warn-threshold"
	case f.TombstoneFailureThreshold != nil:
		return "--tombstone-failure-threshold"
	case f.StorageCompatibilityMode != nil:
		return "--storage-compatibility-mode"
	case f.ExpirationOverflowPolicy != nil:
		return "--expiration-overflow-policy"
	}
	return ""
}

func valueOr[T any](flag *T, fallback T) T {
	if flag == nil {
		return fallback
	}
	return *flag
}
