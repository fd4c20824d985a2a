package system

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strconv"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
)

// ClusterName is the name that drivers and cqlsh show.
const ClusterName = "Ebb"

// Drivers and cqlsh choose their behaviour by these, so they are those of the Cassandra whose
// answers Ebb gives.
const (
	releaseVersion = "5.0.9"
	cqlVersion     = "3.4.7"
	partitioner    = "org.apache.cassandra.dht.Murmur3Partitioner"
)

// node is what system.local says of the node for as long as it runs.
type node struct {
	id        [16]byte
	started   int32 // in seconds since 1970
	advertise netip.AddrPort
}

func nodeKeyspace(engine *storage.Engine, advertise netip.AddrPort) keyspace {
	n := node{id: engine.ID(), started: int32(engine.Clock().Now().Seconds()), advertise: advertise}
	return keyspace{name: "system", kind: schema.SystemKeyspace, sources: map[string]source{
		"local":     {fill: n.fillLocal, live: true},
		"IndexInfo": {fill: fillBuiltIndexes},
	}}
}

func (n node) fillLocal(l *loader) {
	address := n.addressFor(l.client)
	ip, port := address.Addr().Unmap().AsSlice(), integer(int32(address.Port()))
	l.add(values{
		"key":                     text("local"),
		"bootstrapped":            text("COMPLETED"),
		"broadcast_address":       ip,
		"broadcast_port":          port,
		"cluster_name":            text(ClusterName),
		"cql_version":             text(cqlVersion),
		"data_center":             text("datacenter1"),
		"gossip_generation":       integer(n.started),
		"host_id":                 n.id[:],
		"listen_address":          ip,
		"listen_port":             port,
		"native_protocol_version": text("5"),
		"partitioner":             text(partitioner),
		"rack":                    text("rack1"),
		"release_version":         text(releaseVersion),
		"rpc_address":             ip,
		"rpc_port":                port,
		"schema_version":          l.catalog.Version[:],
		"tokens":                  texts(Tokens()...),
	})
}

// addressFor returns where a client should connect. What is not advertised is as the client found
// it, which is right whichever interface it came in by.
func (n node) addressFor(client *backend.Client) netip.AddrPort {
	var reached netip.AddrPort
	if client != nil {
		reached = client.Local
	}
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	return netip.AddrPortFrom(cmp.Or(n.advertise.Addr(), reached.Addr(), loopback), cmp.Or(n.advertise.Port(), reached.Port()))
}

// Tokens cuts the ring into equal ranges, as many as a Cassandra node has by default. The node
// owns them all, but tools that scan a table run a query for each, in parallel.
func Tokens() []string {
	const count, width = 16, 1 << 60
	tokens := make([]string, count)
	for i, token := 0, int64(math.MinInt64+width/2); i < count; i, token = i+1, token+width {
		tokens[i] = strconv.FormatInt(token, 10)
	}
	slices.Sort(tokens)
	return tokens
}

// fillBuiltIndexes lists every index, because none enters the schema until it is built.
func fillBuiltIndexes(l *loader) {
	for t := range l.tables(schema.UserKeyspace) {
		for _, index := range t.Indexes {
			l.add(values{"table_name": text(t.Keyspace), "index_name": text(index.Name)})
		}
	}
}
