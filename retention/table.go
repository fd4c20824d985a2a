package retention

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/google/uuid"
)

// maxName is the longest name that Cassandra gives a keyspace, and gave a table before 5.0.
const maxName = 48

const schemaWait = 5 * time.Second

// checkName admits only what is one identifier between double quotes. Names are the only text from
// callers that goes into CQL; all else is bound.
func checkName(name string, longest int) error {
	invalid := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if name == "" || len(name) > longest || strings.ContainsFunc(name, invalid) {
		return fmt.Errorf("retention: a name must be 1 to %d letters, digits or underscores, not %q", longest, name)
	}
	return nil
}

// A table runs statements in which {table} stands for its name.
type table struct {
	*DB
	name string
}

// open checks a table's name, and creates it if it is missing. Fill is pairs of a placeholder in the
// schema and its text.
func (db *DB) open(ctx context.Context, name, schema string, fill ...string) (table, error) {
	t := table{db, name}
	if err := checkName(name, maxName); err != nil || db.skipCreate {
		return t, err
	}
	if err := t.create(ctx, strings.NewReplacer(fill...).Replace(schema)); err != nil {
		return t, err
	}
	db.awaitSchema(ctx)
	return t, nil
}

// awaitSchema lets a table that another process has only just created reach every node; the driver
// waits only for its own changes. A node that is down never agrees, so to give up is no error.
func (db *DB) awaitSchema(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, schemaWait)
	defer cancel()
	if err := db.session.AwaitSchemaAgreement(ctx); err != nil {
		db.logger.Warn("the nodes do not agree on the schema", "error", err)
	}
}

func (t table) create(ctx context.Context, schema string) error {
	return t.exec(ctx, t.query(strings.Replace(schema, "{id}", t.id().String(), 1)))
}

// id derives the table's ID from its name. IF NOT EXISTS is not atomic across Cassandra's nodes: two
// of them that create a table at once each draw an ID, and one's data is then lost. Given the same
// ID, they create the same table.
func (t table) id() gocql.UUID {
	return gocql.UUID(uuid.NewSHA1(uuid.NameSpaceURL, []byte("ebb:retention:"+t.keyspace+"."+t.name)))
}

func (t table) query(cql string, values ...any) *gocql.Query {
	return t.DB.query(strings.ReplaceAll(cql, "{table}", `"`+t.keyspace+`"."`+t.name+`"`), values...)
}

// encode never returns "", so that stands for null.
func encode[T any](value T) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("retention: encoding a value: %w", err)
	}
	return string(text), nil
}

func decode[T any](text string) (value T, err error) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, fmt.Errorf("retention: decoding a stored value: %w", err)
	}
	return value, nil
}
