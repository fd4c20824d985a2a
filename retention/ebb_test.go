//go:build !interop

package retention_test

import "testing"

func servers() map[string]func(*testing.T) server {
	return map[string]func(*testing.T) server{"ebb": startEbb}
}
