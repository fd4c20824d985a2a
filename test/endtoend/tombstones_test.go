package endtoend

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// readTimes are the seconds after the writes at which tombstones are counted. They lie on both
// sides of a TTL of 10, the grace of 100, their sum, a TTL of 200, and its sum with the grace.
var readTimes = [...]int{9, 10, 100, 101, 110, 111, 200, 300, 301}

// counts are the tombstones that a read meets at each of readTimes.
type counts [len(readTimes)]int

// shape is some dead data in a table of its own, called t, and a read of it.
type shape struct {
	name   string
	writes string // separated by semicolons
	read   string // empty for the whole of partition 0
	want   counts // as Cassandra 5.0.9 counts them
}

const (
	row1      = " WHERE k = 0 AND c = 1"
	liveRow1  = "INSERT INTO t (k, c, a, b) VALUES (0, 1, 1, 1);"
	liveRow5  = "INSERT INTO t (k, c, a) VALUES (0, 5, 1);"
	deadRows  = "DELETE FROM t WHERE k = 0 AND c IN (1, 2, 3, 7, 8);" + liveRow5
	deadRange = "DELETE FROM t WHERE k = 0 AND c > 0 AND c < 4;"
	partition = "SELECT * FROM t WHERE k = 0"
)

var shapes = []shape{
	{"inserted, short TTL", "INSERT INTO t (k, c, a, b) VALUES (0, 1, 1, 1) USING TTL 10", "", counts{0, 2, 2, 1, 1, 0, 0, 0, 0}},
	{"inserted, long TTL", "INSERT INTO t (k, c, a, b) VALUES (0, 1, 1, 1) USING TTL 200", "", counts{0, 0, 0, 0, 0, 0, 1, 1, 0}},
	{"updated, short TTL", "UPDATE t USING TTL 10 SET a = 1, b = 1" + row1, "", counts{0, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"updated, long TTL", "UPDATE t USING TTL 200 SET a = 1, b = 1" + row1, "", counts{}},
	{"only a key", "INSERT INTO t (k, c) VALUES (0, 1) USING TTL 10", "", counts{0, 1, 1, 1, 1, 0, 0, 0, 0}},
	{"expired cell of a live row", liveRow1 + "UPDATE t USING TTL 10 SET a = 2" + row1, "", counts{0, 1, 1, 0, 0, 0, 0, 0, 0}},
	{"expired marker of a live row", "INSERT INTO t (k, c) VALUES (0, 1) USING TTL 10; UPDATE t SET a = 1" + row1, "", counts{}},
	{"inserted nulls", "INSERT INTO t (k, c, a, b) VALUES (0, 1, null, null)", "", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"null in an expiring row", "INSERT INTO t (k, c, a, b) VALUES (0, 1, 1, null) USING TTL 200", "", counts{1, 1, 1, 0, 0, 0, 1, 1, 0}},
	{"deleted cells", liveRow1 + "DELETE a, b FROM t" + row1, "", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"deleted row", liveRow1 + "DELETE FROM t" + row1, "", counts{1, 1, 1, 0, 0, 0, 0, 0, 0}},
	{"deleted row, written again", "DELETE FROM t" + row1 + ";" + liveRow1, "", counts{}},
	{"deleted cells, then their row", "DELETE a, b FROM t" + row1 + "; DELETE FROM t" + row1, "", counts{1, 1, 1, 0, 0, 0, 0, 0, 0}},
	{"deleted row, then its cells", "DELETE FROM t" + row1 + "; DELETE a, b FROM t" + row1, "", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},

	{"range", liveRow1 + deadRange, "", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"open range", "DELETE FROM t WHERE k = 0 AND c > 0", "", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"ranges apart", deadRange + "DELETE FROM t WHERE k = 0 AND c > 6 AND c < 9", "", counts{4, 4, 4, 0, 0, 0, 0, 0, 0}},
	{"ranges that touch", deadRange + "DELETE FROM t WHERE k = 0 AND c >= 4 AND c < 9", "", counts{3, 3, 3, 0, 0, 0, 0, 0, 0}},
	{"ranges that overlap", deadRange + "DELETE FROM t WHERE k = 0 AND c > 2 AND c < 9", "", counts{3, 3, 3, 0, 0, 0, 0, 0, 0}},
	{"range inside an older one", "DELETE FROM t WHERE k = 0 AND c > -5 AND c < 9;" + deadRange, "", counts{4, 4, 4, 0, 0, 0, 0, 0, 0}},
	{"range inside a newer one", deadRange + "DELETE FROM t WHERE k = 0 AND c > -5 AND c < 9", "", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"range over dead rows", deadRows + deadRange, "", counts{4, 4, 4, 0, 0, 0, 0, 0, 0}},
	{"slice inside a range", deadRange, partition + " AND c >= 2 AND c <= 3", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"slice beside a range", deadRange, partition + " AND c >= 4", counts{}},
	{"row inside a range", deadRange, "SELECT * FROM t" + row1, counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"range beyond the limit", liveRow1 + "DELETE FROM t WHERE k = 0 AND c > 6 AND c < 9", partition + " LIMIT 1", counts{}},
	{"partition", liveRow1 + "DELETE FROM t WHERE k = 0", "", counts{}},
	{"partition over dead rows", deadRows + deadRange + "DELETE FROM t WHERE k = 0", "", counts{}},
	{"dead rows after their partition", "DELETE FROM t WHERE k = 0;" + deadRows, "", counts{5, 5, 5, 0, 0, 0, 0, 0, 0}},

	{"inserted collection", "INSERT INTO t (k, c, m) VALUES (0, 1, {1: 1, 2: 2, 3: 3})", "", counts{}},
	{"inserted collection, short TTL", "INSERT INTO t (k, c, m) VALUES (0, 1, {1: 1, 2: 2, 3: 3}) USING TTL 10", "", counts{0, 3, 3, 1, 1, 0, 0, 0, 0}},
	{"added elements, short TTL", "UPDATE t USING TTL 10 SET m = m + {1: 1, 2: 2, 3: 3}" + row1, "", counts{0, 3, 3, 0, 0, 0, 0, 0, 0}},
	{"deleted elements", liveRow1 + "UPDATE t SET m = m - {1, 2, 3}" + row1, "", counts{3, 3, 3, 0, 0, 0, 0, 0, 0}},
	{"deleted collection", "UPDATE t SET m = {1: 1, 2: 2}" + row1 + "; DELETE m FROM t" + row1, "", counts{1, 1, 1, 0, 0, 0, 0, 0, 0}},
	{"expired static cell", "UPDATE t USING TTL 10 SET s = 1 WHERE k = 0", "", counts{0, 1, 1, 0, 0, 0, 0, 0, 0}},
	{"deleted static cell, one row read", liveRow1 + "DELETE s FROM t WHERE k = 0", "SELECT * FROM t" + row1, counts{1, 1, 1, 0, 0, 0, 0, 0, 0}},
	{"deleted static cell, not selected", liveRow1 + "DELETE s FROM t WHERE k = 0", "SELECT a FROM t WHERE k = 0", counts{1, 1, 1, 0, 0, 0, 0, 0, 0}},
	{"deleted cell, not selected", liveRow1 + "DELETE b FROM t" + row1, "SELECT a FROM t WHERE k = 0", counts{1, 1, 1, 0, 0, 0, 0, 0, 0}},

	{"slice", deadRows, partition + " AND c > 2", counts{3, 3, 3, 0, 0, 0, 0, 0, 0}},
	{"named rows", deadRows, partition + " AND c IN (1, 4, 5, 8)", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"limit", deadRows, partition + " LIMIT 1", counts{3, 3, 3, 0, 0, 0, 0, 0, 0}},
	{"limit, backwards", deadRows, partition + " ORDER BY c DESC LIMIT 1", counts{2, 2, 2, 0, 0, 0, 0, 0, 0}},
	{"filter", deadRows, partition + " AND a = 2 ALLOW FILTERING", counts{5, 5, 5, 0, 0, 0, 0, 0, 0}},
	{"count", deadRows, "SELECT count(*) FROM t WHERE k = 0", counts{5, 5, 5, 0, 0, 0, 0, 0, 0}},
	{"whole table", deadRows + "DELETE FROM t WHERE k IN (1, 2) AND c = 1; DELETE FROM t WHERE k = 3 AND c > 0", "SELECT * FROM t", counts{9, 9, 9, 0, 0, 0, 0, 0, 0}},
	{"distinct", deadRows, "SELECT DISTINCT k FROM t", counts{3, 3, 3, 0, 0, 0, 0, 0, 0}},
	{"per partition limit", deadRows, "SELECT * FROM t PER PARTITION LIMIT 1", counts{3, 3, 3, 0, 0, 0, 0, 0, 0}},
}

var tableName = regexp.MustCompile(`\bt\b`)

// statements returns what makes the shape in a table, and what reads it.
func (s shape) statements(table string) (create string, writes []string, read string) {
	create = "CREATE TABLE " + table + " (k int, c int, s int static, a int, b int, m map<int, int>, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 100"
	writes = slices.DeleteFunc(strings.Split(tableName.ReplaceAllString(s.writes, table), ";"), func(w string) bool { return w == "" })
	return create, writes, tableName.ReplaceAllString(cmp.Or(s.read, partition), table)
}

var tombstoneReport = regexp.MustCompile(`^Read \d+ live rows and (\d+) tombstone cells`)

// tombstonesIn adds up the counts in warnings, or in the events of a trace.
func tombstonesIn(messages []string) (count int, found bool) {
	for _, message := range messages {
		if match := tombstoneReport.FindStringSubmatch(message); match != nil {
			n, _ := strconv.Atoi(match[1])
			count, found = count+n, true
		}
	}
	return count, found
}

// The counts must not depend on where the dead data is, or on what compaction has made of it.
func TestTombstonesAreCountedAsCassandraDoes(t *testing.T) {
	t.Parallel()
	for name, upkeep := range map[string]string{"in memory": "", "flushed": "FLUSH", "compacted": "COMPACT"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testTombstoneCounts(t, upkeep)
		})
	}
}

func testTombstoneCounts(t *testing.T, upkeep string) {
	limits := &plan.Limits{TombstoneWarnThreshold: 0, TombstoneFailureThreshold: 100, MaxExpiry: plan.MaxExpiry2106}
	server := serve(t, node.Config{TestClock: true, LikeCassandra: limits})
	conn := dial(t, server.address, 5)
	do := func(statement string) []string {
		return query(t, conn, statement, client.Params{PageSize: 5000}).Warnings
	}
	do("CREATE KEYSPACE ks" + replication)
	reads, got := make([]string, len(shapes)), make([]counts, len(shapes))
	for i, shape := range shapes {
		table := fmt.Sprint("ks.t", i)
		create, writes, read := shape.statements(table)
		do(create)
		for _, write := range writes {
			if do(write); upkeep != "" {
				do("FLUSH " + table)
			}
		}
		reads[i] = read
	}
	now := 0
	for at, then := range readTimes {
		do(fmt.Sprint("ADVANCE CLOCK BY ", then-now))
		if now = then; upkeep != "" {
			do(upkeep)
		}
		for i, read := range reads {
			got[i][at], _ = tombstonesIn(do(read))
		}
	}
	for i, shape := range shapes {
		if got[i] != shape.want {
			t.Errorf("%s: got %v, want %v", shape.name, got[i], shape.want)
		}
	}
}
