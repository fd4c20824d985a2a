package rules_test

import (
	"fmt"
	"net/netip"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/policy"
)

func (db *database) expect(text, want string) {
	db.tb.Helper()
	if got := fmt.Sprint(db.rows(text)); got != want {
		db.tb.Errorf("%s: got %s, want %s", text, got, want)
	}
}

func TestATableThatTookATTLIsWatchedAfterARestart(t *testing.T) {
	db := open(t, vfs.NewMem(), "CREATE TABLE a (k int PRIMARY KEY)", "CREATE TABLE b (k int PRIMARY KEY)",
		"INSERT INTO a (k) VALUES (1) USING TTL 60", "INSERT INTO b (k) VALUES (1)")
	db.restart()
	db.run("INSERT INTO a (k) VALUES (2)")
	db.run("INSERT INTO b (k) VALUES (2)")
	db.expect("SELECT table_name, client, applied FROM system_ebb.violations", `[["a" "(embedded)" 1]]`)
}

func TestViolationsAreBounded(t *testing.T) {
	db := open(t, vfs.NewMem(), "CREATE TABLE t (k int, v int, PRIMARY KEY (k)) WITH default_time_to_live = 60")
	const extra = 10
	for i := range policy.MaxSources + extra {
		res, err := db.send(fmt.Sprintf("UPDATE t SET v = 1 WHERE k = %d", i))
		if err != nil {
			t.Fatal(err)
		}
		req := request()
		req.Client.Remote = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, byte(i >> 8), byte(i)}), 1) // a label: nothing connects
		if err := db.prepare("INSERT INTO t (k) VALUES (1) USING TTL 0").Execute(req, res); err != nil {
			t.Fatal(err)
		}
	}
	const total = policy.MaxSources + extra
	db.expect("SELECT count(*), sum(applied) FROM system_ebb.violations", fmt.Sprintf("[[%d %d]]", policy.MaxSources+1, 2*total))
	db.expect("SELECT applied FROM system_ebb.violations WHERE kind = 'split'", fmt.Sprintf("[[%d]]", total))
	db.expect("SELECT applied FROM system_ebb.violations WHERE client = '(others)'", fmt.Sprintf("[[%d]]", extra+1))
}

// Two clients move one deadline to and fro while a third adds to the row.
func TestConcurrentWritersLeaveOneDeadline(t *testing.T) {
	db := open(t, vfs.NewMem(), "CREATE TABLE t (k int PRIMARY KEY, v int, s set<int>) WITH retention = {'unit': 'row'}",
		"INSERT INTO t (k, s) VALUES (1, {0}) USING TTL 50")
	const rounds = 100
	var writers sync.WaitGroup
	for _, format := range []string{"USING TTL 10 SET v = %d", "USING TTL 90 SET v = %d", "SET s = s + {%d}"} {
		writers.Go(func() {
			for i := range rounds {
				if _, err := db.send("UPDATE t " + fmt.Sprintf(format, i) + " WHERE k = 1"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	const query = "SELECT row_ttl(), collection_min(ttl(s)), collection_max(ttl(s)) FROM t"
	for range rounds {
		if ttls := db.rows(query)[0]; ttls[0] != ttls[1] || ttls[0] != ttls[2] {
			t.Errorf("the marker and the elements have the TTLs %v", ttls)
		}
	}
	writers.Wait()
	db.expect("SELECT v, collection_count(s) FROM t", fmt.Sprintf("[[%d %d]]", rounds-1, rounds))
}
