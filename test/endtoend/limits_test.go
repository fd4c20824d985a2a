package endtoend

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// thresholdCounts lie on both sides of Cassandra's default thresholds.
var thresholdCounts = []int{1000, 1001, 100_000, 100_001}

// fillWithTombstones makes a table with a partition for each of thresholdCounts, which holds one
// live row and that many tombstones.
func fillWithTombstones(t *testing.T, address, keyspace string) {
	conn := dial(t, address, 5)
	query(t, conn, "CREATE KEYSPACE "+keyspace+replication, client.Params{})
	query(t, conn, "CREATE TABLE "+keyspace+".t (k int PRIMARY KEY, v int, tags set<int>)", client.Params{})
	for _, count := range thresholdCounts {
		elements := make([]string, count)
		for i := range elements {
			elements[i] = strconv.Itoa(i)
		}
		query(t, conn, fmt.Sprintf("UPDATE %s.t SET v = 1, tags = tags - {%s} WHERE k = %d", keyspace, strings.Join(elements, ","), count), client.Params{})
	}
}

func readTombstones(conn *client.Conn, keyspace string, count int) (*client.Result, error) {
	return conn.Query(fmt.Sprintf("SELECT * FROM %s.t WHERE k = %d", keyspace, count), client.Params{PageSize: 5000})
}

func TestTombstoneThresholds(t *testing.T) {
	t.Parallel()
	testTombstoneThresholds(t, run(t, t.TempDir(), "--like-cassandra").address, "ks")
}

func testTombstoneThresholds(t *testing.T, address, keyspace string) {
	const readTimeout cqlerr.Code = 0x1200 // v3 has no code for a failure
	fillWithTombstones(t, address, keyspace)
	for version, failure := range map[wire.Version]cqlerr.Code{3: readTimeout, 4: cqlerr.ReadFailure, 5: cqlerr.ReadFailure} {
		conn := dial(t, address, version)
		_, err := readTombstones(conn, keyspace, 100_001)
		if version == 3 {
			expectRefusal(t, err, failure, "Operation timed out - received only 0 responses.")
		} else {
			expectRefusal(t, err, failure, "Operation failed - received 0 responses and 1 failures: READ_TOO_MANY_TOMBSTONES from ")
		}

		for _, count := range thresholdCounts[:3] {
			want := `^$`
			if count > 1000 && version > 3 { // v3 has no warnings
				want = fmt.Sprintf(`^Read 1 live rows and %d tombstone cells for query SELECT \* FROM %s.t WHERE k = %[1]d.*; token -?\d+ \(see tombstone_warn_threshold\)$`, count, keyspace)
			}
			result, err := readTombstones(conn, keyspace, count)
			must(t, err)
			if len(result.Rows) != 1 || !regexp.MustCompile(want).MatchString(strings.Join(result.Warnings, "\n")) {
				t.Errorf("v%d, %d tombstones: got %d rows and the warnings %q", version, count, len(result.Rows), result.Warnings)
			}
		}
	}

	err := connect(t, address).Query("SELECT * FROM " + keyspace + ".t WHERE k = 100001").Exec()
	if failure, ok := errors.AsType[*gocql.RequestErrReadFailure](err); !ok || failure.NumFailures != 1 || !slices.Equal(slices.Collect(maps.Values(failure.ErrorMap)), []uint16{1}) {
		t.Errorf("the driver got %#v, want a failure of one replica for reason 1", err)
	}
}

func TestByDefaultTombstonesDoNotMatter(t *testing.T) {
	t.Parallel()
	address := ebbtest.Start(t, ebbtest.RealClock()).Addr()
	fillWithTombstones(t, address, "ks")
	conn := dial(t, address, 5)
	for _, count := range thresholdCounts {
		if result, err := readTombstones(conn, "ks", count); err != nil || len(result.Rows) != 1 || len(result.Warnings) > 0 {
			t.Errorf("%d tombstones: got %+v, %v", count, result, err)
		}
	}
}

// The last second in which Cassandra's two file formats let data expire.
const (
	lastIn2038 = 2147483646
	lastIn2106 = 4294967293
)

func TestExpiryLimits(t *testing.T) {
	t.Parallel()
	const (
		like     = "--like-cassandra"
		mode     = " --storage-compatibility-mode="
		policy   = " --expiration-overflow-policy="
		refused  = "refused"
		warned   = "capped with a warning"
		capped   = "capped"
		accepted = "accepted"
	)
	for _, test := range []struct {
		flags  string
		limit  int64
		beyond string // what becomes of a write that would expire a second after the limit
	}{
		{"", lastIn2038, accepted},
		{"", lastIn2106, accepted},
		{like, lastIn2038, refused},
		{like + policy + "CAP", lastIn2038, warned},
		{like + policy + "CAP_NOWARN", lastIn2038, capped},
		{like + mode + "UPGRADING", lastIn2106, refused},
		{like + mode + "NONE", lastIn2038, accepted},
		{like + mode + "NONE" + policy + "CAP", lastIn2106, warned},
	} {
		t.Run(fmt.Sprint(test.flags, " ", test.limit), func(t *testing.T) {
			const ttl = 1000
			p := run(t, t.TempDir(), strings.Fields("--in-memory --test-clock "+test.flags)...)
			s := create(t, p.address, fmt.Sprint(textTable, " WITH default_time_to_live = ", ttl+1))
			s.exec(fmt.Sprint("ADVANCE CLOCK BY ", test.limit-ttl-s.now().Unix()))
			conn := dial(t, p.address, 5)
			exceeds := "exceeds maximum supported expiration date of " + time.Unix(test.limit, 0).UTC().Format("2006-01-02T15:04:05")

			outcome := func(k int, using string) string {
				result, err := conn.Query(fmt.Sprintf("INSERT INTO ks.t (k, v) VALUES (%d, 'v') %s", k, using), client.Params{})
				if err != nil {
					expectRefusal(t, err, cqlerr.Invalid, exceeds)
					return refused
				}
				s.exec("FLUSH")
				left := s.rows(fmt.Sprint("SELECT TTL(v) FROM ks.t WHERE k = ", k))
				switch warning := strings.Join(result.Warnings, "\n"); {
				case left == "1001" && warning == "":
					return accepted
				case left == "1000" && warning == "":
					return capped
				case left == "1000" && strings.Contains(warning, exceeds) && strings.Contains(warning, "will have its expiration capped"):
					return warned
				}
				return fmt.Sprintf("a TTL of %s and the warnings %q", left, result.Warnings)
			}
			for k, using := range []string{"USING TTL 1001", ""} {
				if got := outcome(k, using); got != test.beyond {
					t.Errorf("%q: got %s, want %s", using, got, test.beyond)
				}
			}

			if result := query(t, conn, "INSERT INTO ks.t (k, v) VALUES (2, 'v') USING TTL 1000", client.Params{}); len(result.Warnings) > 0 {
				t.Errorf("expiry at the limit itself draws %q", result.Warnings)
			}
			s.exec("ADVANCE CLOCK BY 999")
			s.expect("SELECT TTL(v) FROM ks.t WHERE k = 2", "1")
			s.exec("ADVANCE CLOCK BY 2")
			s.expect("SELECT k FROM ks.t", "")
		})
	}
}
