package endtoend

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/node"
)

const eraseWithin = 600

var retention = fmt.Sprintf("retention = {'erase_within': %d}", eraseWithin)

// filesWith lists the files under dir that hold a canary. It looks for the middle of it, because
// a file may store the start of a key only once, and a compressor may match either end.
func filesWith(t *testing.T, disk vfs.FS, dir, canary string) (files []string) {
	t.Helper()
	names, err := disk.List(dir)
	must(t, err)
	for _, name := range names {
		path := disk.PathJoin(dir, name)
		if info, err := disk.Stat(path); err == nil && info.IsDir() {
			files = append(files, filesWith(t, disk, path, canary)...)
			continue
		}
		file, err := disk.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			// The server has just moved its content elsewhere, perhaps to where the search has been.
			return filesWith(t, disk, dir, canary)
		}
		must(t, err)
		content, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		if bytes.Contains(content, []byte(canary[6:20])) {
			files = append(files, path)
		}
	}
	return files
}

// death is a way for data to die. In its statements $ stands for the canary.
type death struct {
	name, write string
	// kill is empty for data that the write gives a TTL.
	kill string
}

const (
	erasedTable = "CREATE TABLE ks.t (k text, c text, s text static, v text, w text, m map<text, text>, PRIMARY KEY (k, c)) WITH "
	insertValue = "INSERT INTO ks.t (k, c, v) VALUES ('k', 'c', '$')"
	insertKey   = "INSERT INTO ks.t (k, c, w) VALUES ('$', '$', 'w')"
	forAMonth   = " USING TTL 2592000"
	theRow      = " WHERE k = 'k' AND c = 'c'"
)

var deaths = []death{
	{"expired value", insertValue + forAMonth, ""},
	{"short-lived value", insertValue + " USING TTL 5", ""},
	{"expired beside a permanent value", "BEGIN BATCH " + insertValue + forAMonth + " UPDATE ks.t SET w = 'w'" + theRow + " APPLY BATCH", ""},
	{"expired static value", "INSERT INTO ks.t (k, s) VALUES ('k', '$')" + forAMonth, ""},
	{"expired element", "UPDATE ks.t" + forAMonth + " SET m['$'] = '$'" + theRow, ""},
	{"key of an expired row", insertKey + forAMonth, ""},
	{"overwritten", insertValue, "UPDATE ks.t SET v = 'new'" + theRow},
	{"overwritten with a short TTL", insertValue, "UPDATE ks.t USING TTL 5 SET v = 'new'" + theRow},
	{"overwritten collection", "UPDATE ks.t SET m = {'$': '$'}" + theRow, "UPDATE ks.t SET m = {'a': 'b'}" + theRow},
	{"deleted value", insertValue, "DELETE v FROM ks.t" + theRow},
	{"deleted element", "UPDATE ks.t SET m['$'] = '$'" + theRow, "DELETE m['$'] FROM ks.t" + theRow},
	{"deleted row", insertValue, "DELETE FROM ks.t" + theRow},
	{"key of a deleted row", insertKey, "DELETE FROM ks.t WHERE k = '$' AND c = '$'"},
	{"deleted range", "INSERT INTO ks.t (k, c, v) VALUES ('k', '$', '$')", "DELETE FROM ks.t WHERE k = 'k' AND c >= '$' AND c < 'z'"},
	{"deleted partition", insertKey, "DELETE FROM ks.t WHERE k = '$'"},
	{"dropped column", insertValue, "ALTER TABLE ks.t DROP v"},
	{"truncated table", insertKey, "TRUNCATE ks.t"},
	{"dropped table", insertKey, "DROP TABLE ks.t"},
}

// circumstance is where a canary is when it dies, and what befalls the server then.
type circumstance struct {
	name, options string
	// afterWrite and afterDeath may be nil.
	afterWrite, afterDeath func(*erasure)
}

var circumstances = []circumstance{
	{name: "in the log", options: retention},
	{name: "flushed", options: retention, afterWrite: flush},
	{name: "flushed apart, uncompressed", options: retention + " AND compression = {'enabled': false}", afterWrite: flush, afterDeath: flush},
	{name: "restart", options: retention, afterWrite: flush, afterDeath: restart},
	{name: "power loss", options: retention, afterDeath: losePower},
	{name: "compaction off", options: retention + " AND compaction = {'class': 'TimeWindowCompactionStrategy', 'enabled': false}", afterWrite: flush},
	{name: "indexed", options: retention + "; CREATE INDEX ON ks.t (w); CREATE INDEX ON ks.t (c); CREATE INDEX ON ks.t (ENTRIES(m))", afterWrite: flush},
	{name: "option set later, in the log", options: "compression = {'enabled': false}", afterDeath: setOption},
	{name: "option set later, flushed", options: "compression = {'enabled': false}", afterWrite: flush, afterDeath: func(e *erasure) { restart(e); setOption(e) }},
}

// erasure is a server with a session that follows it through restarts.
type erasure struct {
	server *server
	session
}

func flush(e *erasure) { e.exec("FLUSH ks.t") }

func restart(e *erasure) {
	e.Close()
	e.server.restart()
	e.session = connect(e.t, e.server.address)
}

func losePower(e *erasure) {
	e.Close()
	e.server.losePower()
	e.session = connect(e.t, e.server.address)
}

func setOption(e *erasure) { e.exec("ALTER TABLE ks.t WITH " + retention) }

func (e *erasure) filesWith(canary string) []string {
	return filesWith(e.t, e.server.disk, dataDir, canary)
}

func TestEraseWithin(t *testing.T) {
	t.Parallel()
	for _, c := range circumstances {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			for _, d := range deaths {
				if d.name == "dropped table" && c.afterDeath != nil && c.name != "restart" && c.name != "power loss" {
					continue // there is no table left to flush or alter
				}
				t.Run(d.name, func(t *testing.T) { testErasure(t, c, d) })
			}
		})
	}
}

var usingTTL = regexp.MustCompile(`USING TTL (\d+)`)

func testErasure(t *testing.T, c circumstance, d death) {
	canary, survivor := rand.Text(), rand.Text()
	e := &erasure{server: serve(t, node.Config{TestClock: true})}
	e.session = create(t, e.server.address, strings.Split(erasedTable+c.options, ";")...)
	e.exec("CREATE TABLE ks.idle (k int PRIMARY KEY, v text)")
	e.exec("INSERT INTO ks.t (k, c, w) VALUES ('k', 'z', 'neighbour')")
	// Among rows that are permanent, or expire just after it, the canary is not worth a compaction for its space.
	for c, ttl := range map[string]int{"permanent": 0, "expiring": 2592000 + 2*eraseWithin} {
		e.exec("UPDATE ks.t USING TTL ? SET w = ? WHERE k IN ? AND c = ?", ttl, strings.Repeat("ballast ", 50), strings.Split("0123456789ABCDEFGHIJ", ""), c)
	}
	e.exec(strings.ReplaceAll(d.write, "$", canary))
	if c.afterWrite != nil {
		c.afterWrite(e)
	}
	if ttl := usingTTL.FindStringSubmatch(d.write); ttl != nil {
		seconds, err := strconv.Atoi(ttl[1])
		must(t, err)
		e.exec(fmt.Sprint("ADVANCE CLOCK BY ", seconds-1))
	}
	// The idle table is never flushed by the test, and so holds on to the log.
	e.exec("INSERT INTO ks.idle (k, v) VALUES (0, ?)", survivor)
	if e.filesWith(canary) == nil {
		t.Fatal("the search does not find the canary while it lives")
	}

	if d.kill == "" {
		e.exec("ADVANCE CLOCK BY 1")
	} else {
		e.exec(strings.ReplaceAll(d.kill, "$", canary))
	}
	if c.afterDeath != nil {
		c.afterDeath(e)
	}
	// Time passes in steps, as it does in life, so that sweeps fall where they may.
	for left := eraseWithin; left > 0; {
		step := min(left, 1+e.server.rng.IntN(eraseWithin/3))
		e.exec(fmt.Sprint("ADVANCE CLOCK BY ", step))
		left -= step
	}
	if files := e.filesWith(canary); files != nil {
		t.Errorf("the canary is still in %v", files)
	}

	losePower(e)
	if files := e.filesWith(canary); files != nil {
		t.Errorf("after a power loss the canary is back in %v", files)
	}
	e.expect("SELECT v FROM ks.idle", survivor)
	if !strings.HasSuffix(d.name, "table") {
		e.expect("SELECT w FROM ks.t WHERE k = 'k' AND c = 'z'", "neighbour")
	}
}

// A decimal in the clustering key makes each write store how it was spelled, in a cell of its own.
func TestKeyIsErasedWithItsLastColumn(t *testing.T) {
	t.Parallel()
	const row = " WHERE k = '$' AND c = 1.50"
	for _, d := range []death{
		{"deleted", "UPDATE ks.t SET v = 1" + row, "DELETE v FROM ks.t" + row},
		{"set to null", "UPDATE ks.t" + forAMonth + " SET v = 1" + row, "UPDATE ks.t SET v = null" + row},
		{"overwritten with a short TTL", "UPDATE ks.t SET v = 1" + row, "UPDATE ks.t USING TTL 5 SET v = 2" + row},
	} {
		for _, between := range []string{"FLUSH ks.t", "ADVANCE CLOCK BY 1"} {
			t.Run(d.name+", "+between, func(t *testing.T) {
				canary, server := rand.Text(), serve(t, node.Config{TestClock: true})
				s := create(t, server.address, "CREATE TABLE ks.t (k text, c decimal, v int, PRIMARY KEY (k, c)) WITH "+retention)
				s.exec(strings.ReplaceAll(d.write, "$", canary))
				s.exec(between)
				s.exec(strings.ReplaceAll(d.kill, "$", canary))
				if filesWith(t, server.disk, dataDir, canary) == nil {
					t.Fatal("the search does not find the canary before it is due")
				}
				s.exec(fmt.Sprint("ADVANCE CLOCK BY ", eraseWithin))
				if files := filesWith(t, server.disk, dataDir, canary); files != nil {
					t.Errorf("the key is still in %v", files)
				}
			})
		}
	}
}

func TestIdleServerErasesByTheWallClock(t *testing.T) {
	t.Parallel()
	var wall wallClock
	server := serve(t, node.Config{Wall: wall.now})
	s := create(t, server.address, erasedTable+retention)
	flushed, logged := rand.Text(), rand.Text()
	s.exec(strings.ReplaceAll(insertKey, "$", flushed) + " USING TTL 100")
	s.exec("FLUSH")
	s.exec(strings.ReplaceAll(insertKey, "$", logged) + " USING TTL 100")
	s.Close()
	found := func(canary string) bool { return filesWith(t, server.disk, dataDir, canary) != nil }
	if !found(flushed) || !found(logged) {
		t.Fatal("the search does not find the canaries while they live")
	}
	// The server has a tenth of the period left, in real time.
	wall.move((100 + eraseWithin*9/10) * time.Second)
	eventually(t, "the canaries are erased", func() bool { return !found(flushed) && !found(logged) })
}
