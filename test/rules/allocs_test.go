//go:build !race

package rules_test

import "testing"

// The race detector makes sync.Pool drop what it is given, hence the build constraint.
func TestRulesAllocateNothing(t *testing.T) {
	db := openCosted(t)
	for _, text := range []string{
		"INSERT INTO guarded" + insertRow,
		"INSERT INTO whole" + insertRow,
		"UPDATE whole SET n = 2 WHERE k = ?",
		"UPDATE whole USING TTL 60 SET n = 3 WHERE k = ?",
		"UPDATE guarded USING TTL 60 SET n = 3 WHERE k = ?", // counted as a split
	} {
		if n := testing.AllocsPerRun(1000, db.loop(text)); n != 0 {
			t.Errorf("%s: %v allocations", text, n)
		}
	}
}
