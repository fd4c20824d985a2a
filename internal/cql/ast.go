// Package cql turns the text of a statement into a syntax tree. It accepts Cassandra 5.0's grammar
// and Ebb's FLUSH, COMPACT and ADVANCE CLOCK, and knows nothing of schemas or values.
//
// Every name in a tree is in its internal form: in lower case unless it was quoted, and without
// its quotes. The strings of a tree may share memory with the text.
package cql

// Statement is one of *Select, *Insert, *Update, *Delete, *Batch, *Use, *Truncate, *Describe,
// *Flush, *Compact and *AdvanceClock, or a SchemaStatement.
type Statement interface{ statement() }

// Parsed is a statement and its bind markers.
type Parsed struct {
	Statement Statement
	Markers   []*Marker // by Index
}

// Use is USE.
type Use struct{ Keyspace string }

// Truncate is TRUNCATE.
type Truncate struct{ Table Name }

// Scope is the [ks[.table]] of FLUSH and COMPACT. With both empty it is every table.
type Scope struct{ Keyspace, Table string }

// Flush is FLUSH [ks[.table]].
type Flush struct{ Scope Scope }

// Compact is COMPACT [ks[.table]].
type Compact struct{ Scope Scope }

// AdvanceClock is ADVANCE CLOCK BY. Its amount is an integer, in seconds, or a duration.
type AdvanceClock struct{ By *Constant }

func (*Select) statement()       {}
func (*Insert) statement()       {}
func (*Update) statement()       {}
func (*Delete) statement()       {}
func (*Batch) statement()        {}
func (*Use) statement()          {}
func (*Truncate) statement()     {}
func (*Describe) statement()     {}
func (*Flush) statement()        {}
func (*Compact) statement()      {}
func (*AdvanceClock) statement() {}
