package write_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/types"
)

const simpleTable = "CREATE TABLE t (k int PRIMARY KEY, v int, b blob, l list<int>)"

func TestExpiryPast2038(t *testing.T) {
	const (
		insert = "INSERT INTO t (k, v) VALUES (1, 1) USING TTL 630720000"
		ttl    = "SELECT ttl(v) FROM t"
		capped = "254027646" // from 2030 to the limit
	)
	like := func(policy plan.OverflowPolicy) *database {
		return open(t, &plan.Limits{MaxExpiry: plan.MaxExpiry2038, OverflowPolicy: policy, TombstoneFailureThreshold: 100}, simpleTable)
	}

	db := open(t, nil, simpleTable)
	db.expectWarning("", insert)
	db.expect(ttl, "630720000")

	db = like(plan.Reject)
	db.expectRefusal("ks.t with ttl of 630720000 seconds exceeds maximum supported expiration date of 2038-01-19T03:14:06+00:00.", insert)
	db.run("INSERT INTO t (k, v) VALUES (1, 1) USING TTL " + capped)
	db.run("ALTER TABLE t WITH default_time_to_live = 630720000")
	db.expectRefusal("with default ttl of 630720000 seconds", "DELETE FROM t WHERE k = 1")
	req := request()
	req.Values = []backend.Value{{Unset: true}}
	if err := db.prepare("INSERT INTO t (k, v) VALUES (2, 1) USING TTL ?").Execute(req, new(backend.Result)); err != nil {
		t.Errorf("an unset TTL: %v", err)
	}
	db.expect(ttl, capped+" "+capped)

	db = like(plan.Cap)
	db.expectWarning("will have its expiration capped", insert)
	db.expect(ttl, capped)

	db = like(plan.CapNoWarn)
	db.expectWarning("", insert)
	db.expect(ttl, capped)
}

func TestBatchThresholds(t *testing.T) {
	batch := func(kind string, partitions, size int) string {
		text := "BEGIN " + kind + " BATCH "
		for k := range partitions {
			text += fmt.Sprintf("INSERT INTO t (k, b) VALUES (%d, 0x%s); ", k, strings.Repeat("00", size))
		}
		return text + "APPLY BATCH"
	}
	db := open(t, nil, simpleTable)
	db.expectWarning("", batch("UNLOGGED", 10, 1))
	db.expectWarning("", batch("", 11, 1))
	db.expectWarning("", batch("", 1, 60_000))
	db.expectWarning("Unlogged batch covering 11 partitions detected against table [ks.t].", batch("UNLOGGED", 11, 1))
	db.expectWarning("exceeding specified threshold of 5120", batch("", 2, 30_000))
	db.run("ALTER TABLE t WITH gc_grace_seconds = 0")
	db.expectWarning("Executing a LOGGED BATCH on table [ks.t], configured with a gc_grace_seconds of 0", batch("", 1, 1))

	db = open(t, &plan.Limits{MaxExpiry: plan.MaxExpiry2038, TombstoneFailureThreshold: 100}, simpleTable)
	db.expectRefusal("Batch too large", batch("", 2, 30_000))
	db.expect("SELECT count(*) FROM t", "0")
}

func TestSizeLimits(t *testing.T) {
	db := open(t, nil, "CREATE TABLE t (k blob, c blob, d blob, v blob, PRIMARY KEY (k, c, d))")
	const insert = "INSERT INTO t (k, c, d) VALUES (?, ?, ?)"
	size := func(n int) []byte { return make([]byte, n) }
	db.run(insert, size(65535), size(65534), size(1))
	db.expectRefusal("Key length of 65536 is longer than maximum of 65535", insert, size(65536), size(1), size(1))
	db.expectRefusal("Key length of 65536 is longer than maximum of 65535", insert, size(1), size(65535), size(1))
	db.expectRefusal("oversized mutation", "UPDATE t SET v = ? WHERE k = 0x01 AND c IN (0x01, 0x02) AND d = 0x", size(9<<20))
	db.expect("SELECT count(*) FROM t", "1")
}

// Cassandra fails inside on a null bound, so there is no answer to record. It deletes nothing.
func TestNullBoundDeletesNothing(t *testing.T) {
	db := open(t, nil, "CREATE TABLE t (k int, c int, PRIMARY KEY (k, c))")
	db.run("INSERT INTO t (k, c) VALUES (1, 1)")
	db.expectRefusal("Invalid null value", "DELETE FROM t WHERE k = 1 AND c > ?", nil)
	db.expect("SELECT c FROM t", "1")
}

func TestLargeCollections(t *testing.T) {
	db := open(t, nil, "CREATE TABLE t (k int PRIMARY KEY, l list<int>, s set<int>)")
	var all, even [][]byte
	for i := range 50_000 {
		if all = append(all, integer(i)); i%2 == 0 {
			even = append(even, integer(i))
		}
	}
	whole, half := types.List(types.Int).Pack(nil, all), types.List(types.Int).Pack(nil, even)
	db.run("INSERT INTO t (k, l, s) VALUES (1, ?, ?)", whole, whole)
	db.run("UPDATE t SET l = l - ?, s = s - ? WHERE k = 1 IF s = ? AND l[49999] = 49999", half, half, whole)
	db.expect("SELECT collection_count(l), collection_count(s), collection_min(l) FROM t", "25000 25000 1")
}

func TestListsKeepTheirOrderAcrossRestarts(t *testing.T) {
	db := open(t, nil, simpleTable)
	for i := 1; i <= 3; i++ {
		db.run(fmt.Sprintf("UPDATE t USING TIMESTAMP 1 SET l = [-%d] + l, l = l + [%[1]d] WHERE k = 1", i))
		db.stop()
		db.start()
	}
	db.expect("SELECT l FROM t", "[-3, -2, -1, 1, 2, 3]")
}

func TestConcurrentWritesLoseNothing(t *testing.T) {
	db := open(t, nil, simpleTable, "CREATE TABLE n (k int PRIMARY KEY, c counter)")
	db.run("INSERT INTO t (k, v) VALUES (1, 0)")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 100 {
				db.run("UPDATE n SET c = c + 1 WHERE k IN (1, 2)")
				db.run("UPDATE t SET l = l + [1] WHERE k = 1")
				for seen := 0; ; {
					answer := values(db.run("UPDATE t SET v = ? WHERE k = 1 IF v = ?", integer(seen+1), integer(seen)))
					if len(answer) < 2 {
						break
					}
					seen = int(types.Int64(answer[1]))
				}
			}
		})
	}
	wg.Wait()
	db.expect("SELECT c FROM n", "800 800")
	db.expect("SELECT v, collection_count(l) FROM t", "800 800")
}

func TestFailedConditionWaitsForWhatItRead(t *testing.T) {
	db := open(t, nil, simpleTable)
	written := db.run("INSERT INTO t (k) VALUES (1)").Position
	if read := db.run("INSERT INTO t (k) VALUES (1) IF NOT EXISTS").Position; written == 0 || read < written {
		t.Errorf("the answer waits for position %d, but shows a write at %d", read, written)
	}
}

func TestPartitionKeyVariables(t *testing.T) {
	db := open(t, nil, "CREATE TABLE t (a int, b int, v int, PRIMARY KEY ((a, b)))")
	for text, want := range map[string][]uint16{
		"INSERT INTO t (v, b, a) VALUES (?, :x, ?)":                  {2, 1},
		"UPDATE t USING TTL ? SET v = 1 WHERE a = ? AND b = ?":       {1, 2},
		"BEGIN BATCH INSERT INTO t (a, b) VALUES (?, ?) APPLY BATCH": {0, 1},
		"DELETE FROM t WHERE a = ? AND b = 1":                        nil,
		"DELETE FROM t WHERE a = ? AND b IN ?":                       nil,
		"INSERT INTO t JSON ?":                                       nil,
	} {
		if got := db.prepare(text).Signature().PartitionKey; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestLongSumsPrepare(t *testing.T) {
	db := open(t, nil, simpleTable)
	db.run("INSERT INTO t (k, v) VALUES (1, 1" + strings.Repeat(" + 1", 39) + ")")
	db.expect("SELECT v FROM t", "40")
}

func TestTimestampNowIsTheStatementsTime(t *testing.T) {
	db := open(t, nil, "CREATE TABLE t (k int PRIMARY KEY, at timestamp)")
	db.run("INSERT INTO t (k, at) VALUES (1, 'now')")
	db.expect("SELECT at FROM t", `"2030-01-01 00:00:00.000Z"`)
}

// insertLoop returns a function that runs a plain prepared INSERT of another row each time.
func insertLoop(tb testing.TB) func() {
	db := open(tb, nil, "CREATE TABLE t (k int, c int, a text, b blob, PRIMARY KEY (k, c))")
	s := db.prepare("INSERT INTO t (k, c, a, b) VALUES (?, ?, ?, ?) USING TTL ?")
	req, res := request(integer(0), integer(1), []byte("sensor"), make([]byte, 100), integer(3600)), new(backend.Result)
	k := int32(0)
	return func() {
		k++
		types.AppendInt(req.Values[0].Bytes[:0], k)
		res.Reset()
		if err := s.Execute(req, res); err != nil {
			tb.Fatal(err)
		}
	}
}

func BenchmarkInsert(b *testing.B) {
	insert := insertLoop(b)
	b.ReportAllocs()
	for b.Loop() {
		insert()
	}
}
