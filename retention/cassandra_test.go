//go:build interop

package retention_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/cqltest"
	"github.com/ebbdb/ebb/internal/cqltest/script"
)

// Schema changes are slow on Cassandra, so its tests share their keyspaces.
var (
	cassandraTests atomic.Int64
	cassandra      = sync.OnceValue(func() server {
		s := server{address: cqltest.Cassandra(), keyspace: script.NewKeyspace(), keyKeyspace: script.NewKeyspace()}
		s.session = must(connect(s.address))
		for _, keyspace := range []string{s.keyspace, s.keyKeyspace} {
			check(s.session.Query(createKeyspace(keyspace)).Exec())
		}
		return s
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if cassandraTests.Load() > 0 {
		s := cassandra()
		check(s.session.Query("DROP KEYSPACE " + s.keyspace).Exec())
		check(s.session.Query("DROP KEYSPACE " + s.keyKeyspace).Exec())
	}
}

// joinCassandra starts an hour ahead, so that compaction, which goes by the real time, purges nothing.
func joinCassandra(*testing.T) server {
	s := cassandra()
	s.suffix, s.start = fmt.Sprint(cassandraTests.Add(1)), time.Now().Add(time.Hour).Truncate(time.Second)
	return s
}

func servers() map[string]func(*testing.T) server {
	return map[string]func(*testing.T) server{"ebb": startEbb, "cassandra": joinCassandra}
}
