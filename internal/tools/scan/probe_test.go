package scan_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

// hidingMarkers returns an Ebb that refuses row_ttl(), with one row that has 100 seconds left.
func hidingMarkers(t *testing.T) *toolstest.Server {
	t.Parallel()
	s := toolstest.StartEbb(t, ebbtest.LikeCassandra())
	s.Keyspace = "hidden"
	s.CreateKeyspace(toolstest.SingleReplica)
	s.Run("CREATE TABLE ks.t (k int PRIMARY KEY, v int)", "INSERT INTO ks.t (k, v) VALUES (1, 1) USING TTL 100")
	return s
}

func TestProbingStopsOnceItIsUnsafe(t *testing.T) {
	s := hidingMarkers(t)
	table := s.Open("t", scan.ProbeExact)
	s.Run("ALTER KEYSPACE hidden WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}")
	err := table.Scanner(scan.Options{}).All(t.Context(), func(context.Context, int, *scan.Page) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "no longer safe") {
		t.Errorf("got %v", err)
	}
}

// withoutV5 makes a server refuse protocol v5, as a proxy in front of Cassandra may.
type withoutV5 struct{ net.Conn }

func (withoutV5) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return withoutV5{conn}, err
}

func (c withoutV5) Write(p []byte) (int, error) {
	if p[0] == 5 {
		p = append([]byte{42}, p[1:]...)
	}
	return c.Conn.Write(p)
}

// Before v5 the driver leaves now_in_seconds out, so a probe would find every row there for ever.
func TestNoProbingWithoutV5(t *testing.T) {
	s := hidingMarkers(t)
	old := toolstest.Connect(t, client.Config{Host: s.Host, Dialer: withoutV5{}})
	old.Keyspace = s.Keyspace
	if got := old.Dump("t", s.Second()); len(got) != 1 || !strings.HasSuffix(got[0], "|100") {
		t.Errorf("got %q", got)
	}
}
