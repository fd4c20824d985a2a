//go:build !race

package write_test

import "testing"

// The race detector makes sync.Pool drop what it is given, hence the build constraint.
func TestPlainInsertAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(1000, insertLoop(t)); n != 0 {
		t.Errorf("%v allocations for each INSERT", n)
	}
}
