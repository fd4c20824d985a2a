// Package ebb embeds Ebb, a database for data that expires, in a Go program. It takes Cassandra's
// CQL, and a statement runs just as it does when a driver sends it.
//
// [Open] a directory, or [OpenInMemory]. Write with [DB.Exec], and read with [DB.Query] and
// [DB.QueryRow]. Statements are prepared and cached by their text, so pass values for markers rather
// than spelling them out. [DB.Serve] lets drivers in as well. Package ebbtest does that for a test.
//
// # Values
//
// Each CQL type converts to and from these Go types, types defined from them, and pointers to them.
// Scanning into an [any] gives the first.
//
//	text, ascii          string, []byte
//	blob                 []byte, string, [N]byte
//	boolean              bool
//	tinyint ... bigint   the int of the same size, any other integer, big.Int
//	counter              int64, any other integer, big.Int
//	varint               *big.Int, any integer, text
//	float, double        float32 and float64; an integer can be bound
//	decimal              string, text; an integer can be bound
//	timestamp            time.Time in UTC, or an integer of milliseconds
//	date                 time.Time at midnight, text
//	time                 time.Duration since midnight, text
//	duration             string, as in "1mo2d"; time.Duration if it has no days or months
//	uuid, timeuuid       string, [16]byte, text
//	inet                 netip.Addr, net.IP, text
//	list, set, vector    a slice or array; for a set also map[T]struct{}
//	map                  a map; or a slice of pairs, for keys that a Go map cannot have
//	tuple                []any, any slice or array, a struct with its fields in order
//	user type            map[string]any, a struct
//
// "Text" is a string, or a type with MarshalText and UnmarshalText. A struct's field matches a user
// type's by its tag, as in `cql:"name"`, or else by its name, whatever the case and underscores;
// `cql:"-"` leaves it out.
//
// A [time.Duration] of whole seconds binds to USING TTL ?, and scans from ttl(column) and row_ttl().
// A [time.Time] binds to USING TIMESTAMP ?, and scans from writetime(column) and row_writetime().
// Both go by the name, so not through a named marker or an alias.
//
// A nil pointer, slice or map is null, and [Unset] is no value at all. Null scans as the zero value;
// scan into a pointer to tell them apart.
//
// A value that does not fit is an error, never cut short. The one exception is that a time.Time is
// rounded down to the unit of a timestamp: milliseconds in a column, microseconds for a write.
package ebb
