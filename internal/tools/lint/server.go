package lint

import (
	"context"
	"strings"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/client"
)

// ReadServer returns the schema of one keyspace, or of all but the system's if keyspace is empty.
func ReadServer(ctx context.Context, c *client.Client, keyspace string) (Source, error) {
	what := "SCHEMA"
	if keyspace != "" {
		what = "KEYSPACE " + schema.Quote(keyspace)
	}
	definitions, err := c.Describe(ctx, what)
	var script strings.Builder
	for _, d := range definitions {
		script.WriteString(d.CQL + "\n")
	}
	source := Source{Name: c.Host, Text: script.String(), From: Cassandra}
	if c.Server.Ebb {
		source.From = Ebb
	}
	return source, err
}
