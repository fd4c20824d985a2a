package ebbtest_test

import (
	"testing"
	"time"

	"github.com/ebbdb/ebb/ebbtest"
)

func TestAdvance(t *testing.T) {
	s := ebbtest.Start(t, ebbtest.Keyspace("app"), ebbtest.Schema("CREATE TABLE t (k int PRIMARY KEY)"))
	start := s.Now()
	s.Advance(31 * time.Minute)
	if got := s.Now().Sub(start); got != 31*time.Minute {
		t.Errorf("advanced by %v", got)
	}
}
