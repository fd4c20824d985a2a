package storage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"go.uber.org/goleak"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/compaction"
	"github.com/ebbdb/ebb/internal/storage/crashfs"
	"github.com/ebbdb/ebb/internal/storage/disk"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	columnA = row.FirstColumn + iota
	columnB
	columnSet
	columnCounter

	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// fixture is an engine on a disk that can crash, with a test clock and no goroutines.
type fixture struct {
	*Engine
	t       testing.TB
	fs      *crashfs.FS
	options Options
	rng     *rand.Rand
	table   *Table // the first
}

func spec(number byte, grace int32) TableSpec {
	return TableSpec{
		ID: TableID{number}, Name: fmt.Sprintf("ks.t%d", number), Grace: grace, Collections: []row.ColumnID{columnSet},
		Compaction: compaction.Settings{Threshold: 4, Ratio: 3, HiddenShare: 0.2},
	}
}

func testOptions() Options {
	return Options{Dir: "/data", TestClock: true, Wall: func() time.Time { return start }, manual: true}
}

func newFixture(t testing.TB, specs ...TableSpec) *fixture {
	return newFixtureWith(t, testOptions(), specs...)
}

func newFixtureWith(t testing.TB, options Options, specs ...TableSpec) *fixture {
	f := &fixture{t: t, fs: crashfs.New(), options: options, rng: rand.New(rand.NewPCG(1, 2))}
	f.open()
	t.Cleanup(f.abandon)
	f.alter(specs...)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) tryOpen() (err error) {
	f.options.FS = f.fs
	if f.Engine, err = Open(f.options); err == nil {
		f.table = f.Table(TableID{1})
	}
	return err
}

func (f *fixture) open() {
	f.t.Helper()
	f.must(f.tryOpen())
}

func (f *fixture) alter(specs ...TableSpec) {
	f.must(f.SetCatalog(nil, specs))
	f.table = f.Table(TableID{1})
}

// abandon frees the engine without letting it write.
func (f *fixture) abandon() {
	if f.Engine != nil {
		f.background.stop()
		f.must(f.release())
		f.Engine = nil
	}
}

func (f *fixture) close() {
	f.must(f.Close())
	f.Engine = nil
}

func (f *fixture) restart() {
	f.close()
	f.open()
}

// powerLoss restarts on only what was synced.
func (f *fixture) powerLoss() {
	crashed := f.fs.Crash(f.rng, 0)
	f.abandon()
	f.fs = crashed
	f.open()
}

func (f *fixture) now() row.Time { return f.clock.Now().Seconds() }

func (f *fixture) stamp() row.Timestamp { return f.clock.Timestamp(f.clock.Now()) }

func (f *fixture) wait(seconds int) { f.must(f.AdvanceClock(time.Duration(seconds) * time.Second)) }

func (f *fixture) flush() { f.must(f.Flush(f.Tables()...)) }

func partitionNamed(name string) row.Key {
	token := uint64(14695981039346656037)
	for _, c := range []byte(name) {
		token = (token ^ uint64(c)) * 1099511628211 * 0x9e3779b97f4a7c15
	}
	return slices.Clip(row.AppendPartition(nil, row.Token(token), []byte(name)))
}

func keyOf(partition string, clustering int) row.Key {
	return partitionNamed(partition).Row(binary.BigEndian.AppendUint32(nil, uint32(clustering)))
}

// put writes a row durably.
func (f *fixture) put(t *Table, key row.Key, cells ...row.Cell) {
	f.t.Helper()
	var m Mutation
	m.Put(t, key, cells)
	p, err := f.Apply(&m)
	f.must(err)
	f.must(f.WaitDurable(p))
}

func (f *fixture) value(column row.ColumnID, text string, ts row.Timestamp, ttl int32) row.Cell {
	return row.NewValue(column, nil, []byte(text), ts, ttl, f.now())
}

func (f *fixture) inserted(text string, ts row.Timestamp, ttl int32) []row.Cell {
	return []row.Cell{f.value(row.MarkerColumn, "", ts, ttl), f.value(columnA, text, ts, ttl)}
}

func (f *fixture) insert(key row.Key, text string, ttl int32) {
	f.t.Helper()
	f.put(f.table, key, f.inserted(text, f.stamp(), ttl)...)
}

// insertRows writes rows from..to of a partition in one mutation.
func (f *fixture) insertRows(partition string, from, to int, ttl int32) {
	var m Mutation
	for i := from; i < to; i++ {
		m.Put(f.table, keyOf(partition, i), f.inserted("value", f.stamp(), ttl))
	}
	_, err := f.Apply(&m)
	f.must(err)
}

func (f *fixture) deleteRow(key row.Key) {
	f.put(f.table, key, row.NewTombstone(row.DeletionColumn, nil, f.stamp(), f.now()))
}

// values returns the live values of the table's columns, in key order.
func (f *fixture) values() string {
	f.t.Helper()
	r := f.table.NewReader(f.now())
	defer r.Close()
	var values []string
	for r.Seek(row.Span{}, false); r.Next(); {
		for _, c := range r.Cells() {
			if c.Column >= row.FirstColumn {
				values = append(values, string(c.Value))
			}
		}
	}
	f.must(r.Err())
	return strings.Join(values, " ")
}

func (f *fixture) expect(want string) {
	f.t.Helper()
	if got := f.values(); got != want {
		f.t.Fatalf("the table holds %q, want %q", got, want)
	}
}

func listFiles(fs vfs.FS, dir string) (paths []string) {
	names, _ := fs.List(dir)
	slices.Sort(names)
	for _, name := range names {
		path := fs.PathJoin(dir, name)
		if info, err := fs.Stat(path); err == nil && info.IsDir() {
			paths = append(paths, listFiles(fs, path)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

func (f *fixture) files(suffix string) []string {
	return slices.DeleteFunc(listFiles(f.fs, f.options.Dir), func(path string) bool { return !strings.HasSuffix(path, suffix) })
}

// filesWith searches the data directory for text. It looks inside compressed blocks, and at the
// keys of manifests, by also asking the open runs.
func (f *fixture) filesWith(text string) (paths []string) {
	for _, path := range f.files("") {
		data, err := disk.ReadFile(f.fs, path)
		f.must(err)
		if bytes.Contains(data, []byte(text)) {
			paths = append(paths, path)
		}
	}
	for _, t := range f.Tables() {
		for _, r := range t.version.Load().runs {
			found, err := t.anyRow(sourcesOf(nil, []*run{r}), bucket.Unfiltered(), new(lookup), func(key row.Key, cells []row.Cell) bool {
				return bytes.Contains(row.Encode(slices.Clone(key), cells), []byte(text))
			})
			if f.must(err); found {
				paths = append(paths, r.files[0].Path())
			}
		}
	}
	return paths
}

func (f *fixture) expectErased(texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if paths := f.filesWith(text); len(paths) > 0 {
			f.t.Fatalf("%q is still in %v", text, paths)
		}
	}
}
