package ebbtest

import (
	"log/slog"
	"time"

	"github.com/ebbdb/ebb"
)

// An Option changes what Start starts.
type Option func(*config)

type config struct {
	options ebb.Options
	schema  []string
	start   time.Time
}

// Keyspace creates a keyspace. Schema, Exec and DB then find names in it.
func Keyspace(name string) Option { return func(c *config) { c.options.Keyspace = name } }

// Schema runs statements, one in each string, before Start returns.
func Schema(statements ...string) Option {
	return func(c *config) { c.schema = append(c.schema, statements...) }
}

// RealClock makes time pass by itself, as in production. Advance then fails the test.
func RealClock() Option { return func(c *config) { c.options.TestClock = false } }

// StartAt sets the clock, for a test that depends on the date.
func StartAt(start time.Time) Option {
	return func(c *config) { c.start = start }
}

// Logger receives what the server logs, which is otherwise discarded.
func Logger(logger *slog.Logger) Option { return func(c *config) { c.options.Logger = logger } }

// LikeCassandra makes the server warn, fail and refuse where Cassandra 5.0 does by default.
func LikeCassandra() Option { return Limits(ebb.CassandraLimits()) }

// Limits is LikeCassandra with other settings, such as a threshold that a small test can reach.
func Limits(limits *ebb.Limits) Option { return func(c *config) { c.options.LikeCassandra = limits } }
