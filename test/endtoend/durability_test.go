package endtoend

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/wire/client"
)

func TestKillUnderLoad(t *testing.T) {
	t.Parallel()
	dir, l, rng := t.TempDir(), newLoad(t), newRand(0)
	p := run(t, dir, "--memory=64MiB")
	s := create(t, p.address, loadSchema...)
	for range *rounds {
		l.start(s, 1000+rng.Int64N(1500))
		p.signal(os.Kill)
		l.wait()
		s.Close()

		p = run(t, dir, "--memory=64MiB")
		s = connect(t, p.address)
		l.check(s)
	}
	var flushed, rewritten int64
	s.scan("SELECT sum(bytes_flushed), sum(bytes_rewritten) FROM system_ebb.tables", &flushed, &rewritten)
	if flushed == 0 || rewritten == 0 {
		t.Errorf("the load was too light: %d bytes were flushed and %d compacted", flushed, rewritten)
	}
}

// A killed process leaves its writes with the kernel, so only a power loss shows that they were synced.
func TestPowerLossUnderLoad(t *testing.T) {
	t.Parallel()
	server, l := serve(t, node.Config{}), newLoad(t)
	s := create(t, server.address, loadSchema...)
	for range *rounds {
		l.start(s, 500+server.rng.Int64N(1000))
		left := server.losePowerUnderLoad(&l.cut)
		l.wait()
		s.Close()

		server.restartOn(left)
		s = connect(t, server.address)
		l.check(s)
	}
}

// A server that drains answers every request that it has carried out, so the count is exact.
func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := run(t, dir)
	create(t, p.address, "CREATE TABLE ks.t (k int PRIMARY KEY, n counter)")
	var acknowledged atomic.Int64
	var clients sync.WaitGroup
	for range 16 {
		conn := dial(t, p.address, 5)
		clients.Go(func() {
			for {
				if _, err := conn.Query("UPDATE ks.t SET n = n + 1 WHERE k = 0", client.Params{}); err != nil {
					return
				}
				acknowledged.Add(1)
			}
		})
	}
	eventually(t, "the load is under way", func() bool { return acknowledged.Load() > 500 })
	if status := p.signal(syscall.SIGTERM); status != 0 || strings.Contains(p.log(), "level=WARN") {
		t.Errorf("exit status %d, want 0 and no warning", status)
	}
	clients.Wait()
	connect(t, run(t, dir).address).expect("SELECT n FROM ks.t", strconv.FormatInt(acknowledged.Load(), 10))
}

func TestPeriodicSyncKeepsAllButTheLastSecond(t *testing.T) {
	t.Parallel()
	// A busy machine can hold any process up for a second, but hardly every time.
	for range 3 {
		oldest := oldestWriteLost(t)
		if oldest <= time.Second {
			return
		}
		t.Logf("lost a write that was acknowledged %v before the kill", oldest)
	}
	t.Fail()
}

// oldestWriteLost kills a server with --sync periodic under a trickle of writes, too thin to fill a buffer.
func oldestWriteLost(t *testing.T) time.Duration {
	dir := t.TempDir()
	p := run(t, dir, "--sync=periodic")
	if !strings.Contains(p.log(), "may lose the last second") {
		t.Error("the server did not say what it may lose")
	}
	s := create(t, p.address, "CREATE TABLE ks.t (k int, n int, PRIMARY KEY (k, n))")
	var acknowledged []time.Time
	for pace := time.Tick(20 * time.Millisecond); len(acknowledged) < 90; <-pace {
		s.exec("INSERT INTO ks.t (k, n) VALUES (0, ?)", len(acknowledged))
		acknowledged = append(acknowledged, time.Now())
	}
	killed := time.Now()
	p.signal(os.Kill)

	var kept, last int
	connect(t, run(t, dir).address).scan("SELECT count(*), max(n) FROM ks.t", &kept, &last)
	if kept > 0 && last != kept-1 {
		t.Errorf("%d writes were kept, the last being number %d: there is a gap", kept, last)
	}
	if kept == len(acknowledged) {
		return 0
	}
	return killed.Sub(acknowledged[kept])
}

func TestSecondProcessIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := run(t, dir)
	s := create(t, first.address, "CREATE TABLE ks.t (k int PRIMARY KEY)", "INSERT INTO ks.t (k) VALUES (1)")
	if second := launch(t, dir); second.wait() != 2 || !strings.Contains(second.log(), "another server") {
		t.Errorf("the second server ended with status %d", second.wait())
	}

	s.exec("INSERT INTO ks.t (k) VALUES (2)")
	first.signal(os.Kill)
	connect(t, run(t, dir).address).expect("SELECT k FROM ks.t", "1, 2")
}

func TestInMemoryWritesNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := run(t, dir, "--in-memory")
	s := create(t, p.address, "CREATE TABLE ks.t (k int PRIMARY KEY)", "INSERT INTO ks.t (k) VALUES (1)", "FLUSH", "COMPACT")
	s.expect("SELECT k FROM ks.t", "1")
	p.signal(os.Kill) // which leaves it no chance to tidy up
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Errorf("found %v, %v", files, err)
	}
}

func TestVariablesStandForFlags(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	p := run(t, t.TempDir(), "EBB_DATA="+data, "EBB_SYNC=periodic", "EBB_TEST_CLOCK=true", "EBB_LIKE_CASSANDRA=1",
		"EBB_TOMBSTONE_WARN_THRESHOLD=0", "EBB_EXPIRATION_OVERFLOW_POLICY=REJECT", "--expiration-overflow-policy=CAP_NOWARN")
	for _, words := range []string{fmt.Sprintf("data=%s\n", data), "--sync periodic"} {
		if !strings.Contains(p.log(), words) {
			t.Errorf("the log lacks %q", words)
		}
	}
	s := create(t, p.address, "CREATE TABLE ks.t (k int PRIMARY KEY, v int)", "INSERT INTO ks.t (k, v) VALUES (1, 1) USING TTL 5", "ADVANCE CLOCK BY 5")
	if got := query(t, dial(t, p.address, 5), "SELECT * FROM ks.t", client.Params{}); len(got.Rows) != 0 || len(got.Warnings) != 1 {
		t.Errorf("got %d rows and the warnings %q, want no row and a warning of its tombstone", len(got.Rows), got.Warnings)
	}
	s.exec("INSERT INTO ks.t (k, v) VALUES (1, 1) USING TTL 630720000") // the flag beats the variable
}
