//go:build !interop

package copier_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/tools/toolstest"
)

const ruledTable = "CREATE TABLE ks.t (k int, c int, s int STATIC, at timestamp, l list<int>, v int, PRIMARY KEY (k, c)) WITH default_time_to_live = 5000"

func everyRule(t *testing.T, test func(t *testing.T, rules string)) {
	for _, rules := range []string{
		"'require_ttl': true", "'min_ttl': 4500, 'max_ttl': 5000", "'max_ttl': 5000, 'on_violation': 'warn'", "'erase_within': 60",
		"'unit': 'row', 'min_ttl': 4500", "'column': 'at', 'after': 5000", "'column': 'at', 'after': 5000, 'min_ttl': 4500",
	} {
		t.Run(rules, func(t *testing.T) { test(t, "retention = {"+rules+"}") })
	}
}

func writeWithinRules(s *toolstest.Server, now int64) {
	s.RunAt(now-4000, fmt.Sprintf("INSERT INTO ks.t (k, c, at, l) VALUES (1, 1, %d, [1, 2])", (now-4000)*1000),
		"UPDATE ks.t SET s = 1 WHERE k = 1", "INSERT INTO ks.t (k, c, v) VALUES (1, 2, 2)")
	s.RunAt(now-100, "UPDATE ks.t SET v = 1, l = l + [3] WHERE k = 1 AND c = 1")
	s.RunAt(now-50, "UPDATE ks.t SET l = [0] + l WHERE k = 1 AND c = 1")
}

func TestNewTableGetsRulesAndOlderData(t *testing.T) {
	everyRule(t, func(t *testing.T, rules string) {
		from, to := pair(t, ruledTable)
		now := from.Second()
		from.RunAt(now-100, "INSERT INTO ks.t (k, c, v) VALUES (2, 1, 1) USING TTL 0", "UPDATE ks.t USING TTL 90000 SET l = [1] WHERE k = 2 AND c = 1")
		from.Run("ALTER TABLE ks.t WITH " + rules)
		writeWithinRules(from, now)

		job, dir := newJob(from, to, "t"), t.TempDir()
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		job.Begin = scanning(scan.Options{Progress: func(float64, int64) { interrupt() }})
		if _, err := try(ctx, job, dir); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if _, err := try(t.Context(), job, dir); err != nil {
			t.Fatal(err)
		}
		to.Expect("t", now, from.Dump("t", now)...)
		if got, want := to.Open("t", "").Schema.Options.Retention, from.Open("t", "").Schema.Options.Retention; got != want {
			t.Errorf("the rules are %+v, want %+v", got, want)
		}
	})
}

func TestExistingTableKeepsItsRules(t *testing.T) {
	everyRule(t, func(t *testing.T, rules string) {
		from, to := pair(t, ruledTable+" AND "+rules)
		to.Run(ruledTable + " AND " + rules)
		now := from.Second()
		writeWithinRules(from, now)
		copyAndVerify(t, newJob(from, to, "t"))
		copyAndVerify(t, newJob(from, to, "t"))
	})
}

func TestRulesOfTheTargetStopACopy(t *testing.T) {
	from, to := pair(t, ruledTable, "INSERT INTO ks.t (k, c, v) VALUES (1, 1, 1) USING TTL 0", "UPDATE ks.t SET l = [1] WHERE k = 1 AND c = 1")
	to.Run(ruledTable + " AND retention = {'require_ttl': true}")
	refused(t, newJob(from, to, "t"), "'require_ttl'")
	to.Run("ALTER TABLE ks.t WITH retention = {'unit': 'row'}")
	refused(t, newJob(from, to, "t"), "would change when it expires")

	refused(t, newJob(to, toolstest.StartEbb(t, ebbtest.LikeCassandra()), "t"), "retention")
}
