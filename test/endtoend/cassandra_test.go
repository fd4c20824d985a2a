//go:build interop

package endtoend

import (
	"fmt"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/cqltest"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

// These tests put the same questions to Cassandra, started by scripts/cassandra, to show that the
// answers expected of Ebb are its own.

func cassandraKeyspace(t *testing.T) (session, string) {
	s, keyspace := connect(t, cqltest.Cassandra()), script.NewKeyspace()
	t.Cleanup(func() { s.exec("DROP KEYSPACE IF EXISTS " + keyspace) })
	return s, keyspace
}

func TestCassandraThresholds(t *testing.T) {
	_, keyspace := cassandraKeyspace(t)
	testTombstoneThresholds(t, cqltest.Cassandra(), keyspace)
}

func TestCassandraCounts(t *testing.T) {
	s, keyspace := cassandraKeyspace(t)
	s.exec("CREATE KEYSPACE " + keyspace + replication)
	start := int(time.Now().Unix()) + 3600 // so that Cassandra purges nothing by its own clock
	for i, shape := range shapes {
		create, writes, read := shape.statements(fmt.Sprint(keyspace, ".t", i))
		s.exec(create)
		for _, write := range writes {
			must(t, s.Query(write).WithNowInSeconds(start).Exec())
		}
		var got counts
		for at, seconds := range readTimes {
			got[at] = s.traceTombstones(s.Query(read).WithNowInSeconds(start + seconds))
		}
		if got != shape.want {
			t.Errorf("%s: Cassandra counts %v, not %v", shape.name, got, shape.want)
		}
	}
}

type traceID []byte

func (id *traceID) Trace(b []byte) { *id = b }

// traceTombstones takes the count from a trace, which has it even below the threshold for a warning.
func (s session) traceTombstones(read *gocql.Query) (count int) {
	var id traceID
	must(s.t, read.Trace(&id).Exec())
	eventually(s.t, "the trace is stored", func() (found bool) {
		var events []string
		iter := s.Query("SELECT activity FROM system_traces.events WHERE session_id = ?", []byte(id)).Consistency(gocql.One).Iter()
		for event := ""; iter.Scan(&event); {
			events = append(events, event)
		}
		must(s.t, iter.Close())
		count, found = tombstonesIn(events)
		return found
	})
	return count
}
