package endtoend

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/wire/client"
)

const textTable = "CREATE TABLE ks.t (k int PRIMARY KEY, v text)"

func (s session) now() (now time.Time) {
	s.t.Helper()
	s.scan("SELECT currentTimestamp() FROM system.local", &now)
	return now
}

func TestClockStartsAtThePresentAndStandsStill(t *testing.T) {
	t.Parallel()
	var wall wallClock
	before := time.Now().Truncate(time.Millisecond)
	server := serve(t, node.Config{TestClock: true, Wall: wall.now})
	after := time.Now()
	s := create(t, server.address, textTable, "INSERT INTO ks.t (k, v) VALUES (0, 'a') USING TTL 10")
	start := s.now()
	if start.Before(before) || start.After(after) {
		t.Errorf("the clock starts at %v, want between %v and %v", start, before, after)
	}

	wall.move(48 * time.Hour)
	if now := s.now(); !now.Equal(start) {
		t.Errorf("the clock has moved by itself from %v to %v", start, now)
	}
	s.expect("SELECT TTL(v) FROM ks.t", "10")
	s.exec("ADVANCE CLOCK BY 9")
	s.expect("SELECT TTL(v) FROM ks.t", "1")
	s.exec("ADVANCE CLOCK BY 1")
	s.expect("SELECT TTL(v) FROM ks.t", "")
}

func TestClockGoesOnFromWhereARestartLeftIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := run(t, dir, "--test-clock")
	s := create(t, p.address, textTable)
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Kill} {
		s.exec("INSERT INTO ks.t (k, v) VALUES (0, 'before') USING TTL 864060")
		s.exec("ADVANCE CLOCK BY 10d")
		for range 20 {
			s.exec("UPDATE ks.t SET v = 'before' WHERE k = 1")
		}
		left := s.now()
		p.signal(signal)

		p = run(t, dir, "--test-clock")
		s = connect(t, p.address)
		if now := s.now(); !now.Equal(left) {
			t.Errorf("%v: the clock was left at %v, and is now at %v", signal, left, now)
		}
		s.expect("SELECT TTL(v) FROM ks.t WHERE k = 0", "60")
		// Time has not moved, so this wins only if the timestamps go on too.
		s.exec("UPDATE ks.t SET v = 'after' WHERE k = 1")
		s.expect("SELECT v FROM ks.t WHERE k = 1", "after")
	}
}

func TestWritetimeAndNowFollowTheClock(t *testing.T) {
	t.Parallel()
	s := create(t, serve(t, node.Config{TestClock: true}).address, "CREATE TABLE ks.t (k int PRIMARY KEY, id timeuuid)")
	want := s.now()
	for by, d := range map[string]time.Duration{"0": 0, "90": 90 * time.Second, "31m": 31 * time.Minute, "400d": 400 * 24 * time.Hour} {
		s.exec("ADVANCE CLOCK BY " + by)
		want = want.Add(d)
		var ids [2]gocql.UUID
		for i := range ids {
			var written int64
			s.exec("INSERT INTO ks.t (k, id) VALUES (0, now())")
			s.scan("SELECT id, WRITETIME(id) FROM ks.t", &ids[i], &written)
			for what, got := range map[string]time.Time{"the time": s.now(), "now()": ids[i].Time(), "WRITETIME": time.UnixMicro(written)} {
				if got.Sub(want).Abs() > 2*time.Millisecond {
					t.Errorf("after a move by %s, %s is %v, want %v", by, what, got, want)
				}
			}
		}
		if ids[0] == ids[1] {
			t.Errorf("now() gave %v twice", ids[0])
		}
	}
}

// A conditional write is stamped by the server and a plain one by the driver, whose clock is first
// ahead of the test clock and then behind it.
func TestLastWriteWinsOnTheTestClock(t *testing.T) {
	t.Parallel()
	s := create(t, serve(t, node.Config{TestClock: true}).address, textTable, "INSERT INTO ks.t (k) VALUES (0)")
	const update = "UPDATE ks.t SET v = ? WHERE k = 0"
	kinds := map[string]func(string){
		"plain":       func(v string) { s.exec(update, v) },
		"batch":       func(v string) { must(t, s.Batch(gocql.LoggedBatch).Query(update, v).Exec()) },
		"conditional": func(v string) { s.exec(update+" IF EXISTS", v) },
	}
	value := 9999 // it falls, since the greater value wins a tie
	write := func(kind string) string {
		value--
		kinds[kind](fmt.Sprint(value))
		return fmt.Sprint(value)
	}
	for _, move := range []string{"", "1", "", "1h", ""} {
		for first := range kinds {
			for second := range kinds {
				write(first)
				if move != "" {
					s.exec("ADVANCE CLOCK BY " + move)
				}
				if want := write(second); s.rows("SELECT v FROM ks.t") != want {
					t.Errorf("a %s write lost to an earlier %s one, with a move of %q between", second, first, move)
				}
			}
		}
	}
}

func TestChosenTimestampsAreKept(t *testing.T) {
	t.Parallel()
	s := create(t, serve(t, node.Config{TestClock: true}).address, textTable, "ADVANCE CLOCK BY 1d")
	present := time.Now()
	s.exec("INSERT INTO ks.t (k, v) VALUES (0, 'a') USING TIMESTAMP ?", present.UnixMicro())
	s.expect("SELECT WRITETIME(v) FROM ks.t WHERE k = 0", fmt.Sprint(present.UnixMicro()))

	// In the protocol, one is taken for a driver's own only within a minute of the wall clock.
	for offset, kept := range map[time.Duration]bool{-2 * time.Minute: true, -30 * time.Second: false, 30 * time.Second: false, 2 * time.Minute: true} {
		sent, k := time.Now().Add(offset).UnixMicro(), int(offset.Seconds())
		must(t, s.Query("INSERT INTO ks.t (k, v) VALUES (?, 'a')", k).WithTimestamp(sent).Exec())
		var written int64
		if s.scan(fmt.Sprint("SELECT WRITETIME(v) FROM ks.t WHERE k = ", k), &written); (written == sent) != kept {
			t.Errorf("%v from the wall clock: sent %d, and WRITETIME is %d", offset, sent, written)
		}
	}
}

func TestRealDataCannotBeAged(t *testing.T) {
	t.Parallel()
	server := serve(t, node.Config{})
	create(t, server.address, textTable, "INSERT INTO ks.t (k, v) VALUES (0, 'a') USING TTL 3600")
	_, err := dial(t, server.address, 5).Query("ADVANCE CLOCK BY 1d", client.Params{})
	expectRefusal(t, err, cqlerr.Invalid, "--test-clock")

	server.stop()
	if _, err := node.Open(node.Config{Dir: dataDir, FS: server.disk, TestClock: true}); err == nil || !strings.Contains(err.Error(), "test clock") {
		t.Fatalf("opening the directory with a test clock: %v", err)
	}
	server.start()
	connect(t, server.address).expect("SELECT v FROM ks.t", "a")
}

func TestClockAYearAheadLosesNoRow(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*server){
		"running": func(*server) {}, "restart": (*server).restart, "power loss": (*server).losePower,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testClockAYearAhead(t, interrupt)
		})
	}
}

// maintenanceTurn is long enough for an idle server to look for work. That it finds none cannot be waited for.
const maintenanceTurn = 600 * time.Millisecond

func testClockAYearAhead(t *testing.T, interrupt func(*server)) {
	const year = 365 * 24 * time.Hour
	var wall wallClock
	server := serve(t, node.Config{Wall: wall.now})
	s := create(t, server.address, textTable+" WITH gc_grace_seconds = 0 AND retention = {'erase_within': 60}",
		"CREATE TABLE ks.leases (name text PRIMARY KEY, owner text)",
		"INSERT INTO ks.t (k, v) VALUES (1, 'flushed') USING TTL 86400", "FLUSH",
		"INSERT INTO ks.t (k, v) VALUES (2, 'logged') USING TTL 86400")
	disturb := func() {
		s.Close()
		interrupt(server)
		s = connect(t, server.address)
	}
	acquire := func(owner string) bool {
		return s.applied("INSERT INTO ks.leases (name, owner) VALUES ('leader', ?) IF NOT EXISTS USING TTL 300", owner)
	}

	wall.move(year)
	s.expect("SELECT v FROM ks.t", "")
	s.exec("INSERT INTO ks.leases (name, owner) VALUES ('other', 'x') IF NOT EXISTS") // takes a timestamp a year ahead
	if !acquire("early") || !s.applied("DELETE FROM ks.leases WHERE name = 'leader' IF owner = 'early'") {
		t.Error("the lease was not taken and released")
	}
	for range 2 {
		wall.move(5 * time.Minute)
		time.Sleep(maintenanceTurn)
		disturb()
		s.exec("FLUSH")
	}
	wall.move(-year - 10*time.Minute)
	disturb()
	s.expect("SELECT v FROM ks.t", "flushed, logged")

	s.exec("UPDATE ks.t SET v = 'conditional' WHERE k = 1 IF EXISTS")
	s.exec("UPDATE ks.t SET v = 'by the driver' WHERE k = 1")
	s.expect("SELECT v FROM ks.t WHERE k = 1", "by the driver")

	if !s.applied("UPDATE ks.leases USING TTL 60 SET owner = 'y' WHERE name = 'other' IF owner = 'x'") {
		t.Error("a lease from the wrong time cannot be handed on")
	}
	s.expect("SELECT owner FROM ks.leases", "y")
	if !acquire("ann") || acquire("bob") {
		t.Error("the lease did not go to the first to ask")
	}
	wall.move(5 * time.Minute)
	if !acquire("bob") {
		t.Error("the lease has not lapsed")
	}
}
