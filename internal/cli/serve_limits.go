package cli

import (
	"fmt"

	"github.com/ebbdb/ebb"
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
func (f cassandraFlags) limits() (*ebb.Limits, error) {
	if !f.LikeCassandra {
		if flag := f.firstSetting(); flag != "" {
			return nil, fmt.Errorf("%s needs --like-cassandra: without it Ebb has no such limit", flag)
		}
		return nil, nil
	}
	limits := ebb.CassandraLimits()
	limits.TombstoneWarnThreshold = valueOr(f.TombstoneWarnThreshold, limits.TombstoneWarnThreshold)
	limits.TombstoneFailureThreshold = valueOr(f.TombstoneFailureThreshold, limits.TombstoneFailureThreshold)
	limits.ExpireUntil2106 = valueOr(f.StorageCompatibilityMode, "CASSANDRA_4") != "CASSANDRA_4"
	switch valueOr(f.ExpirationOverflowPolicy, "REJECT") {
	case "CAP":
		limits.Overflow = ebb.OverflowCap
	case "CAP_NOWARN":
		limits.Overflow = ebb.OverflowCapNoWarn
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
