package cqltest

import (
	"cmp"
	"os"
)

// Cassandra returns the address of the node that scripts/cassandra starts in the same environment.
func Cassandra() string { return "127.0.0.1:" + cmp.Or(os.Getenv("CASSANDRA_PORT"), "19042") }
