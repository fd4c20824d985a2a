package schema

import (
	"github.com/ebbdb/ebb/internal/types"
)

// Quote returns a name as CQL must spell it: in double quotes if it is reserved or not in lower case.
func Quote(name string) string { return types.QuoteIdentifier(name) }
