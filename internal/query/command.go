package query

import (
	"fmt"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/system"
	"github.com/ebbdb/ebb/internal/schema/describe"
)

// command is a statement that needs no plan: it looks at the schema each time that it runs.
type command struct {
	backend   *Backend
	keyspace  string
	statement cql.Statement
	signature backend.Signature // empty: there are no markers
}

func (c *command) Signature() *backend.Signature { return &c.signature }

func (c *command) Stale() bool { return false }

// Quick holds for USE alone, which must take effect before the requests behind it.
func (c *command) Quick() bool {
	_, use := c.statement.(*cql.Use)
	return use
}

func (c *command) Execute(req *backend.Request, res *backend.Result) error {
	if len(req.Values) > 0 {
		return cqlerr.Invalidf("Invalid amount of bind variables")
	}
	return clientError(c.run(req, res))
}

func (c *command) run(req *backend.Request, res *backend.Result) error {
	b := c.backend
	switch s := c.statement.(type) {
	case *cql.Use:
		return b.use(s.Keyspace, res)
	case cql.SchemaStatement:
		return b.changeSchema(c.keyspace, s, res)
	case *cql.Describe:
		env := describe.Env{Keyspace: c.keyspace, ClusterName: system.ClusterName, Tokens: system.Tokens()}
		return describe.Run(b.catalog.Load(), s, env, req, res)
	case *cql.Truncate:
		return b.truncate(c.keyspace, s.Table)
	case *cql.Flush:
		return b.maintain(s.Scope, b.engine.Flush)
	case *cql.Compact:
		return b.maintain(s.Scope, b.engine.Compact)
	case *cql.AdvanceClock:
		return b.advanceClock(s.By)
	}
	return fmt.Errorf("nothing runs a statement of type %T", c.statement)
}

func (b *Backend) use(keyspace string, res *backend.Result) error {
	ks, err := b.catalog.Load().LookupKeyspace(keyspace)
	if err != nil {
		return err
	}
	res.Kind, res.Keyspace = backend.SetKeyspace, ks.Name
	return nil
}
