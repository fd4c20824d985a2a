//go:build interop

package toolstest

import (
	"testing"

	"github.com/ebbdb/ebb/internal/cqltest"
	"github.com/ebbdb/ebb/internal/tools/client"
)

func underTest(t testing.TB) *Server { return Connect(t, client.Config{Host: cqltest.Cassandra()}) }
