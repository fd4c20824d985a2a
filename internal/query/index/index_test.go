package index_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/internal/backend"
)

// onDisk reports whether a file under a directory holds the bytes.
func (d *db) onDisk(dir string, canary []byte) bool {
	names, err := d.fs.List(dir)
	d.check(err)
	for _, name := range names {
		path := d.fs.PathJoin(dir, name)
		if info, err := d.fs.Stat(path); err == nil && info.IsDir() {
			if d.onDisk(path, canary) {
				return true
			}
		} else if file, err := d.fs.Open(path); err == nil {
			content, err := io.ReadAll(file)
			d.check(err)
			d.check(file.Close())
			if bytes.Contains(content, canary) {
				return true
			}
		}
	}
	return false
}

func TestEraseWithinCoversIndexes(t *testing.T) {
	// An ordered term keeps the bytes of its value, and an entry for a set's element has it as its path.
	const canary, number = "Qx7vZp2K", 0x517837765a70324b
	write := fmt.Sprintf("SET v = %d, e = e + {'%s'} WHERE k = 1 AND c = 1", number, canary)
	for name, statements := range map[string][2]string{
		"overwrite":        {"UPDATE t " + write, "UPDATE t SET v = 1, e = {'other'} WHERE k = 1 AND c = 1"},
		"cell delete":      {"UPDATE t " + write, "DELETE v, e FROM t WHERE k = 1 AND c = 1"},
		"row delete":       {"UPDATE t " + write, "DELETE FROM t WHERE k = 1 AND c = 1"},
		"range delete":     {"UPDATE t " + write, "DELETE FROM t WHERE k = 1 AND c > 0"},
		"partition delete": {"UPDATE t " + write, "DELETE FROM t WHERE k = 1"},
		"expiry":           {"UPDATE t USING TTL 10 " + write, "ADVANCE CLOCK BY 10"},
		"late write":       {"DELETE FROM t WHERE k = 1", "UPDATE t USING TIMESTAMP 1 " + write},
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, vfs.NewMem())
			d.exec(`CREATE TABLE t (k int, c int, v bigint, e set<text>, PRIMARY KEY (k, c))
				WITH retention = {'erase_within': 100} AND compression = {'enabled': false}`)
			d.exec("CREATE INDEX ON t (v) USING 'sai'")
			d.exec("CREATE INDEX ON t (e)")
			d.exec("INSERT INTO t (k, c, v, e) VALUES (2, 2, 2, {'kept'})")
			d.exec("%s", statements[0])
			d.exec("FLUSH")
			before := d.onDisk(dataDir, []byte(canary))
			d.exec("%s", statements[1])
			if !before && !d.onDisk(dataDir, []byte(canary)) {
				t.Fatal("the search does not find the value while it is stored")
			}
			d.exec("ADVANCE CLOCK BY 100")
			if d.onDisk(dataDir, []byte(canary)) || d.onDisk(dataDir, []byte(canary[1:7])) {
				t.Error("the value is still in a file")
			}
			d.wantRows(1, "SELECT * FROM t WHERE e CONTAINS 'kept'")
		})
	}
}

// crashes runs f, and returns what the disk would have held had the power failed just before each
// of its syncs, and after it.
func crashes(t *testing.T, setup, f func(*db)) []vfs.FS {
	var (
		mu       sync.Mutex
		watching bool
		disks    []vfs.FS
	)
	disk := vfs.NewCrashableMem()
	d := open(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if watching && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			disks = append(disks, disk.CrashClone(vfs.CrashCloneCfg{}))
		}
		return nil
	})))
	watch := func(on bool) {
		mu.Lock()
		defer mu.Unlock()
		watching = on
	}
	setup(d)
	d.exec("FLUSH")
	watch(true)
	f(d)
	watch(false)
	return append(disks, disk.CrashClone(vfs.CrashCloneCfg{}))
}

func TestCrashInMidBuildLeavesNoIndexOrAWholeOne(t *testing.T) {
	const rows = 5000
	disks := crashes(t, func(d *db) {
		d.exec("CREATE TABLE t (k int PRIMARY KEY, v int)")
		insert := d.prepare("INSERT INTO t (k, v) VALUES (?, 1)")
		for k := range rows {
			insert(k)
		}
	}, func(d *db) { d.exec("CREATE INDEX ON t (v)") })

	built := 0
	for _, disk := range disks {
		d := open(t, disk)
		if _, err := d.try(backend.Request{}, "SELECT k FROM t WHERE v = 1 LIMIT 1"); err == nil {
			built++
			d.wantRows(rows, "SELECT k FROM t WHERE v = 1")
		} else if tables := len(d.engine.Tables()); tables != 1 {
			t.Errorf("storage has %d tables, want only the base table", tables)
		}
		d.stop()
	}
	if built == 0 || built == len(disks) {
		t.Errorf("the index is there after %d of %d crashes, want some", built, len(disks))
	}
}

func TestBuildBesideWriters(t *testing.T) {
	const rows, writers = 6000, 3
	d := open(t, vfs.NewMem())
	d.exec("CREATE TABLE t (k int PRIMARY KEY, v int)")
	insert := d.prepare("INSERT INTO t (k, v) VALUES (?, 0)")
	for k := range rows {
		insert(k)
	}
	var group sync.WaitGroup
	for w := range writers {
		update := d.prepare("UPDATE t SET v = 1 WHERE k = ?") // planned before the index exists
		group.Go(func() {
			for k := w; k < rows; k += writers {
				update(k)
			}
		})
	}
	d.exec("CREATE INDEX ON t (v)")
	group.Wait()
	d.wantRows(rows, "SELECT k FROM t WHERE v = 1")
	if got := d.entries(); got != rows {
		t.Errorf("%d entries, want %d", got, rows)
	}
}

// fillPartition makes a partition whose entries are too many for the mutation that deletes it.
func fillPartition(d *db, rows int) {
	d.exec("CREATE TABLE t (k text, c int, v int, PRIMARY KEY (k, c))")
	d.exec("CREATE INDEX ON t (v)")
	d.exec("INSERT INTO t (k, c, v) VALUES ('other', 0, 0)")
	insert := d.prepare("INSERT INTO t (k, c, v) VALUES ('" + longKey + "', ?, 0)")
	for c := range rows {
		insert(c)
	}
}

var longKey = strings.Repeat("k", 30_000)

func TestDeleteOfMoreEntriesThanAMutationHolds(t *testing.T) {
	d := open(t, vfs.NewMem())
	fillPartition(d, 600)
	d.exec(`BEGIN BATCH DELETE FROM t USING TIMESTAMP %d WHERE k = '%s';
		INSERT INTO t (k, c, v) VALUES ('%[2]s', 599, 0) USING TIMESTAMP %d; APPLY BATCH`, 1<<60, longKey, 1<<61)
	d.wantRows(2, "SELECT c FROM t WHERE v = 0")
	if got := d.entries(); got != 2 {
		t.Errorf("%d entries, want 2", got)
	}
}

func TestCrashInMidRemovalLeavesNoStaleEntry(t *testing.T) {
	for _, statement := range []string{"TRUNCATE t", "DELETE FROM t WHERE k = '" + longKey + "'"} {
		setup := func(d *db) { fillPartition(d, 100) }
		for _, disk := range crashes(t, setup, func(d *db) { d.exec("%s", statement) }) {
			d := open(t, disk)
			if entries, rows := d.entries(), d.exec("SELECT c FROM t").count; entries != rows {
				t.Errorf("%.20s: %d entries for %d rows", statement, entries, rows)
			}
			d.stop()
		}
	}
}

func TestValueTooLargeForALegacyIndex(t *testing.T) {
	d := open(t, vfs.NewMem())
	d.exec("CREATE TABLE t (k int PRIMARY KEY, v text)")
	d.exec("CREATE INDEX ON t (v)")
	value := strings.Repeat("v", 65534)
	d.exec("INSERT INTO t (k, v) VALUES (1, '%s')", value)
	const want = "Cannot index value of size 65535 for index t_v_idx on ks.t(v) (maximum allowed size=65535)"
	if _, err := d.try(backend.Request{}, "INSERT INTO t (k, v) VALUES (1, 'v"+value+"')"); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	d.wantRows(1, "SELECT k FROM t WHERE v = '%s'", value)
}

func BenchmarkOverwrite(b *testing.B) {
	d := open(b, vfs.NewMem())
	d.exec("CREATE TABLE t (k int PRIMARY KEY, v int)")
	d.exec("CREATE INDEX ON t (v)")
	insert := d.prepare("INSERT INTO t (k, v) VALUES (?, ?)")
	for i := 0; b.Loop(); i++ {
		insert(i%100_000, i)
	}
}

func BenchmarkPutInLargeMap(b *testing.B) {
	d := open(b, vfs.NewMem())
	d.exec("CREATE TABLE t (k int PRIMARY KEY, m map<int, int>)")
	d.exec("CREATE INDEX ON t (m)")
	put := d.prepare("UPDATE t SET m[?] = ? WHERE k = 0")
	for i := 0; b.Loop(); i++ {
		put(i%50_000, i)
	}
}

func BenchmarkMillionRows(b *testing.B) {
	d := open(b, vfs.NewMem())
	d.exec("CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))")
	insert := d.prepare("INSERT INTO t (k, c, v) VALUES (0, ?, ?)")
	for c := range 1_000_000 {
		insert(c, c*7919%1_000_000)
	}
	for _, step := range [][2]string{
		{"build", "CREATE INDEX ON t (v) USING 'sai'"},
		{"value", "SELECT * FROM t WHERE v = 500000"},
		{"narrow range", "SELECT * FROM t WHERE v >= 500000 AND v < 501000"},
		{"wide range with limit", "SELECT * FROM t WHERE v > 0 LIMIT 10"},
		{"delete", "DELETE FROM t WHERE k = 0"},
	} {
		start := b.Elapsed()
		d.exec("%s", step[1])
		b.ReportMetric(float64((b.Elapsed() - start).Microseconds()), strings.ReplaceAll(step[0], " ", "-")+"-µs")
	}
}
