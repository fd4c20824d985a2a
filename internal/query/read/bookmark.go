package read

import (
	"encoding/binary"
	"math"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// bookmark is the place where a page ended. It names a key and not a row, so it holds whatever
// expires before the next page. Clients carry it as the paging state:
//
//	version (1 byte) | rows (uvarint) | rows in the partition (uvarint) | key
type bookmark struct {
	// key is that of the last row that went into the result. It is nil before the first page.
	key row.Key
	// rows counts the rows of all the pages so far, and partitionRows those from key's partition.
	rows, partitionRows int
}

const bookmarkVersion = 0xeb

func (b bookmark) appendTo(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, bookmarkVersion), uint64(b.rows))
	return append(binary.AppendUvarint(dst, uint64(b.partitionRows)), b.key...)
}

// parseBookmark reads a paging state, which may be anything. The key aliases it.
func parseBookmark(t *schema.Table, state []byte) (bookmark, error) {
	if len(state) == 0 || state[0] != bookmarkVersion {
		return bookmark{}, invalidPagingState()
	}
	var b bookmark
	state = state[1:]
	for _, count := range []*int{&b.rows, &b.partitionRows} {
		value, n := binary.Uvarint(state)
		if n <= 0 || value > math.MaxInt/2 {
			return bookmark{}, invalidPagingState()
		}
		*count, state = int(value), state[n:]
	}
	if b.key = state; !layout.IsRowKey(t, b.key) {
		return bookmark{}, invalidPagingState()
	}
	return b, nil
}

func invalidPagingState() error { return cqlerr.Protocolf("Invalid value for the paging state") }
