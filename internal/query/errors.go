package query

import (
	"errors"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/storage"
)

// clientError gives a protocol code to the errors of storage that a client can do something
// about. Any other, such as a full or damaged disk, goes to it unchanged as a server error.
func clientError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, storage.ErrDropped):
		return cqlerr.Invalidf("The table was dropped while the statement ran")
	case errors.Is(err, storage.ErrTooLarge):
		return cqlerr.Invalidf("Rejected an oversized mutation: one statement or batch may write at most %d bytes", storage.MaxMutationSize)
	case errors.Is(err, storage.ErrNoTestClock):
		return cqlerr.Invalidf("ADVANCE CLOCK needs a server that was started with --test-clock")
	}
	return err
}
