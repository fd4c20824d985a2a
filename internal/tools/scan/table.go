package scan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/types"
)

// Probe says how hard to look for row markers on a server that cannot show them.
type Probe string

const (
	// ProbeExact finds every marker that outlives its row's cells, for about a point read a row.
	ProbeExact Probe = "exact"
	// ProbePermanent finds the markers that never expire, a hundred rows to a read, and those of rows
	// with no cells. The others are inferred.
	ProbePermanent Probe = "permanent"
	// ProbeOff infers them all.
	ProbeOff Probe = "off"
)

// Table is a table on a server, ready to be read. It is safe for concurrent use.
type Table struct {
	Client   *client.Client
	Keyspace *schema.Keyspace
	Schema   *schema.Table
	// Unreadable lists the columns for which the server's version cannot report timestamps and TTLs.
	// Rows have no cells for them.
	Unreadable []*schema.Column
	// ShowsMarkers is set where row_ttl() and row_writetime() work.
	ShowsMarkers bool
	// WhyInferred says why markers can be Inferred, and is empty if none can.
	WhyInferred string

	probe           Probe
	safety          safety
	static, regular []*schema.Column // the readable ones
	selectors       string
	tupleKey        bool
}

// Open reads a table's schema and settles how its markers will be found. The zero Probe is ProbeExact.
func Open(ctx context.Context, c *client.Client, name client.Name, probe Probe) (*Table, error) {
	if !strings.HasSuffix(c.Server.Partitioner, ".Murmur3Partitioner") {
		return nil, fmt.Errorf("%s uses %s, and the tools need Murmur3Partitioner", c.Host, c.Server.Partitioner)
	}
	ks, table, err := c.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &Table{Client: c, Keyspace: ks, Schema: table, probe: probe}
	t.static, t.regular = t.readable(table.Static), t.readable(table.Regular)
	t.tupleKey = slices.ContainsFunc(table.PartitionKey, func(c *schema.Column) bool { return c.Type.Kind == types.KindTuple })
	if c.Server.Ebb && !table.IsCounter() {
		_, err := c.Select(ctx, "SELECT row_ttl() FROM "+table.String()+" WHERE "+t.token()+" = 0")
		if err != nil && !client.Refused(err) {
			return nil, err
		}
		t.ShowsMarkers = err == nil
	}
	if !t.ShowsMarkers && !table.IsCounter() {
		t.settleProbe()
	}
	t.selectors = t.selectClause()
	return t, nil
}

func (t *Table) readable(columns []*schema.Column) (readable []*schema.Column) {
	for _, c := range columns {
		if c.Type.IsMultiCell() && !t.Client.Server.ReportsElements() {
			t.Unreadable = append(t.Unreadable, c)
		} else {
			readable = append(readable, c)
		}
	}
	return readable
}

// settleProbe turns probing off unless it is possible and safe.
func (t *Table) settleProbe() {
	switch {
	case t.probe == ProbeOff:
		t.WhyInferred = "probing is off"
	case !t.Client.Server.TakesNow():
		t.probe, t.WhyInferred = ProbeOff, "a read at a future time needs protocol v5, which "+t.Client.Host+" does not speak"
	case len(t.Unreadable) > 0:
		t.probe, t.WhyInferred = ProbeOff, t.Client.Server.String()+" cannot tell a marker from a collection's element"
	case !safeToProbe(t.Keyspace.Options.Replication, t.Schema.Options.ReadRepair):
		t.probe, t.WhyInferred = ProbeOff, "looking for them is safe only with a single replica or read_repair = 'NONE'"
	case t.probe == ProbePermanent:
		t.WhyInferred = "only permanent ones were looked for"
	}
}

func (t *Table) token() string {
	return "token(" + strings.Join(client.Names(t.Schema.PartitionKey), ", ") + ")"
}

// selectClause lists what decode expects.
func (t *Table) selectClause() string {
	selectors := append([]string{t.token()}, client.Names(t.Schema.PrimaryKey())...)
	for _, name := range client.Names(slices.Concat(t.static, t.regular)) {
		if t.Schema.IsCounter() {
			selectors = append(selectors, name)
		} else {
			selectors = append(selectors, name, "writetime("+name+")", "ttl("+name+")")
		}
	}
	if t.ShowsMarkers {
		selectors = append(selectors, "row_writetime()", "row_ttl()")
	}
	return "SELECT " + strings.Join(selectors, ", ") + " FROM " + t.Schema.String()
}

// Get reads the row with a key, or the static row if that is a partition key alone. It returns nil if
// there is none. Markers are not probed for.
func (t *Table) Get(ctx context.Context, key [][]byte, now int64, level gocql.Consistency) (*Row, error) {
	where := strings.Join(client.Equalities(t.Schema.Columns[:len(key)]), " AND ")
	query := t.Client.Session.Query(t.selectors+" WHERE "+where+" LIMIT 1", client.BindKey(nil, t.Schema, key)...)
	rows, err := client.ReadAll(ctx, query.Consistency(level))
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	page := Page{Now: now}
	if err := t.decode(&page, rows[0], nil); err != nil {
		return nil, err
	}
	for i := range page.Rows {
		if len(page.Rows[i].Key) == len(key) {
			return &page.Rows[i], nil
		}
	}
	return nil, nil
}
