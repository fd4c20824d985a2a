package ddl

import (
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
)

// SystemKeyspace builds a keyspace of the system from CREATE TABLE statements. The script is cut
// at every semicolon, so no string in it may hold one. Its tables have the same IDs on every run.
func SystemKeyspace(name string, kind schema.KeyspaceKind, script string) (*schema.Keyspace, error) {
	c := schema.NewCatalog(&schema.Keyspace{Name: name})
	for text := range strings.SplitSeq(script, ";") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		parsed, err := cql.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("define keyspace %s: %s: %w", name, text, err)
		}
		outcome, err := Apply(c, parsed.Statement, Env{Keyspace: name})
		if err != nil {
			return nil, fmt.Errorf("define keyspace %s: %s: %w", name, text, err)
		}
		c = outcome.Catalog
	}
	ks := c.Keyspace(name)
	ks.Kind, ks.Options = kind, options.SystemKeyspace()
	for _, t := range ks.Tables {
		t.ID = uuid.NewMD5(uuid.Nil, []byte(t.String()))
		t.StorageID = t.ID
	}
	return ks, nil
}
