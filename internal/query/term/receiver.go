package term

import (
	"fmt"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Receiver is what takes the value of a term. Its name is that of an anonymous bind marker, and
// appears in messages.
type Receiver struct {
	backend.Column
	column *schema.Column // nil unless the receiver is a whole column
}

// NewReceiver returns a receiver that is not a column, such as [ttl].
func NewReceiver(keyspace, table, name string, typ *types.Type) Receiver {
	return Receiver{Column: backend.Column{Keyspace: keyspace, Table: table, Name: name, Type: typ}}
}

// ColumnReceiver returns the receiver of a column's value.
func ColumnReceiver(t *schema.Table, c *schema.Column) Receiver {
	r := NewReceiver(t.Keyspace, t.Name, c.Name, c.Type)
	r.column = c
	return r
}

// As returns another receiver in the same table.
func (r Receiver) As(name string, typ *types.Type) Receiver {
	return NewReceiver(r.Keyspace, r.Table, name, typ)
}

// Key returns the receiver of a map's key.
func (r Receiver) Key() Receiver { return r.As("key("+r.Name+")", r.Type.Key) }

// Value returns the receiver of a map's value, or of an element of a list, set or vector.
func (r Receiver) Value() Receiver { return r.As("value("+r.Name+")", r.Type.Elem) }

// Index returns the receiver of a position in a list.
func (r Receiver) Index() Receiver { return r.As("idx("+r.Name+")", types.Int) }

// Field returns the receiver of a field of a user type or a tuple.
func (r Receiver) Field(i int) Receiver {
	if r.Type.Kind == types.KindUser {
		return r.As(r.Name+"."+r.Type.FieldNames[i], r.Type.Fields[i])
	}
	return r.As(fmt.Sprintf("%s[%d]", r.Name, i), r.Type.Fields[i])
}
