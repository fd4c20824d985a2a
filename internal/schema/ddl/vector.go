package ddl

import (
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// checkVectors refuses a keyspace with a column that could not be described to a client. The
// protocol spells a vector as one name, which holds those of any user types in it and their fields.
func checkVectors(ks *schema.Keyspace) error {
	tooLong := func(t *types.Type) bool {
		return t.Kind == types.KindVector && len(t.ClassName()) > types.MaxNameLength
	}
	for _, table := range ks.Tables {
		for _, c := range table.Columns {
			if c.Type.Contains(tooLong) {
				return cqlerr.Invalidf("The vector type of column %s of %s would take more than %d bytes to describe: "+
					"use fewer fields or shorter names", c, table, types.MaxNameLength)
			}
		}
	}
	return nil
}
