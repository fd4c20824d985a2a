//go:build !interop

package toolstest

import "testing"

func underTest(t testing.TB) *Server { return StartEbb(t) }
