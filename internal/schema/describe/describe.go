// Package describe runs DESCRIBE. Its columns and its text are Cassandra's, and the statements
// that it returns, run in order, recreate the schema.
package describe

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Env is what DESCRIBE depends on besides the catalog.
type Env struct {
	// Keyspace is the connection's keyspace, or empty.
	Keyspace    string
	ClusterName string
	// Tokens are the node's tokens, as system.local shows them.
	Tokens []string
}

// Run fills res with a page of the answer to stmt.
func Run(c *schema.Catalog, stmt *cql.Describe, env Env, req *backend.Request, res *backend.Result) error {
	offset, err := readPagingState(c, req.PagingState)
	if err != nil {
		return err
	}
	if stmt.Kind == cql.DescribeCluster {
		describeCluster(c, env, req.Client, res)
		return nil
	}
	elements, err := find(c, stmt, env.Keyspace)
	if err != nil {
		return err
	}
	elements = elements[min(offset, uint64(len(elements))):]
	if req.PageSize > 0 && len(elements) > req.PageSize {
		elements = elements[:req.PageSize]
		res.PagingState = binary.BigEndian.AppendUint64(append(res.PagingState, c.Version[:]...), offset+uint64(req.PageSize))
	}

	res.Kind, res.RowCount = backend.Rows, len(elements)
	res.Columns = textColumns("keyspace_name", "type", "name", "create_statement")
	if isListing(stmt.Kind) {
		res.Columns.List = res.Columns.List[:3]
	}
	for _, e := range elements {
		appendText(res, schema.Quote(e.keyspace), e.kind, schema.Quote(e.name))
		if !isListing(stmt.Kind) {
			appendText(res, e.cql(stmt.Internals))
		}
	}
	return nil
}

// readPagingState returns the number of rows already sent. The state is the schema's version, then that number.
func readPagingState(c *schema.Catalog, state []byte) (uint64, error) {
	if len(state) == 0 {
		return 0, nil
	}
	if len(state) != len(c.Version)+8 {
		return 0, cqlerr.Invalidf("Invalid paging state.")
	}
	offset, current := bytes.CutPrefix(state, c.Version[:])
	if !current {
		return 0, cqlerr.Invalidf("The schema has changed since the previous page of the DESCRIBE statement result. " +
			"Please retry the DESCRIBE statement.")
	}
	return binary.BigEndian.Uint64(offset), nil
}

// describeCluster adds who owns the ring if the connection is in a user's keyspace.
func describeCluster(c *schema.Catalog, env Env, client *backend.Client, res *backend.Result) {
	res.Kind, res.RowCount = backend.Rows, 1
	res.Columns = textColumns("cluster", "partitioner", "snitch")
	appendText(res, env.ClusterName, "Murmur3Partitioner", "DynamicEndpointSnitch")
	if ks := c.Keyspace(env.Keyspace); ks == nil || ks.Kind != schema.UserKeyspace {
		return
	}
	endpoint := "/127.0.0.1:0"
	if client != nil && client.Local.IsValid() {
		endpoint = "/" + client.Local.String()
	}
	endpoints := types.AppendElement(types.AppendCount(nil, 1), []byte(endpoint))
	ownership := types.AppendCount(nil, len(env.Tokens))
	for _, token := range slices.Sorted(slices.Values(env.Tokens)) {
		ownership = types.AppendElement(types.AppendElement(ownership, []byte(token)), endpoints)
	}
	res.AppendValue(ownership)
	res.Columns.List = append(res.Columns.List, column("range_ownership", types.Map(types.Text, types.List(types.Text)).Freeze()))
}

func column(name string, t *types.Type) backend.Column {
	return backend.Column{Keyspace: "system", Table: "describe", Name: name, Type: t}
}

func textColumns(names ...string) *backend.Columns {
	columns := &backend.Columns{}
	for _, name := range names {
		columns.List = append(columns.List, column(name, types.Text))
	}
	return columns
}

func appendText(res *backend.Result, values ...string) {
	for _, value := range values {
		res.AppendValue([]byte(value))
	}
}
