package options

import (
	"fmt"
	"maps"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Datacenter is the datacenter that Ebb says it is in.
const Datacenter = "datacenter1"

const (
	locatorPackage   = "org.apache.cassandra.locator."
	simpleStrategy   = locatorPackage + "SimpleStrategy"
	topologyStrategy = locatorPackage + "NetworkTopologyStrategy"
	localStrategy    = locatorPackage + "LocalStrategy"

	factorKey = "replication_factor"
)

// Keyspace holds the options of a keyspace, as system_schema.keyspaces shows them.
type Keyspace struct {
	Replication   map[string]string `json:"replication"`
	DurableWrites bool              `json:"durable_writes"`
}

// DefaultKeyspace returns the options that CREATE KEYSPACE starts from.
func DefaultKeyspace() Keyspace { return Keyspace{DurableWrites: true} }

// SystemKeyspace returns the options of a keyspace that is local to a node.
func SystemKeyspace() Keyspace {
	return Keyspace{Replication: map[string]string{"class": localStrategy}, DurableWrites: true}
}

// ReplicationCQL returns the replication map as DESCRIBE shows it: the short class name first.
func (k Keyspace) ReplicationCQL() string {
	factors := maps.Clone(k.Replication)
	class, _ := take(factors, "class")
	entries := append([]string{"'class': " + cql.QuoteString(strings.TrimPrefix(class, locatorPackage))}, formatEntries(factors)...)
	return "{" + strings.Join(entries, ", ") + "}"
}

// KeyspaceClause is the WITH clause of CREATE KEYSPACE or ALTER KEYSPACE.
type KeyspaceClause struct {
	properties  properties
	replication map[string]string // nil if not given
}

// ParseKeyspaceClause makes the checks that come before the keyspace is looked up.
func ParseKeyspaceClause(list []cql.Property) (*KeyspaceClause, error) {
	if err := CheckNames(list, "replication", "durable_writes"); err != nil {
		return nil, err
	}
	c := &KeyspaceClause{properties: list}
	if p, ok := c.properties.get("replication"); ok {
		var err error
		if c.replication, err = MapValue(p); err != nil {
			return nil, err
		}
		if _, ok := c.replication["class"]; !ok && len(c.replication) > 0 {
			return nil, missingStrategy()
		}
	}
	return c, nil
}

// HasReplication reports whether the clause names that option.
func (c *KeyspaceClause) HasReplication() bool { return c.replication != nil }

// Apply returns the options of the named keyspace once the clause has changed previous, and the
// warnings that the clause draws.
func (c *KeyspaceClause) Apply(name string, previous Keyspace) (k Keyspace, warnings []string, err error) {
	k = previous
	if p, ok := c.properties.get("durable_writes"); ok {
		if k.DurableWrites, err = boolValue(p); err != nil {
			return Keyspace{}, nil, err
		}
		if !k.DurableWrites {
			warnings = append(warnings, noEffect("Keyspace option", "durable_writes", "every write goes through the log"))
		}
	}
	if len(c.replication) == 0 {
		if previous.Replication == nil {
			return Keyspace{}, nil, missingStrategy()
		}
		return k, warnings, nil
	}
	if k.Replication, err = resolveReplication(name, c.replication, previous.Replication); err != nil {
		return Keyspace{}, nil, err
	}
	return k, append(warnings, replicationWarnings(name, k.Replication)...), nil
}

func missingStrategy() error { return cqlerr.Configf("Missing replication strategy class") }

// resolveReplication checks a replication map and fills in what it leaves to defaults.
func resolveReplication(keyspace string, given, previous map[string]string) (map[string]string, error) {
	factors := maps.Clone(given)
	class, _ := take(factors, "class")
	var err error
	switch class = qualify(class, locatorPackage); class {
	case simpleStrategy:
		err = resolveSimple(keyspace, factors, previous)
	case topologyStrategy:
		err = resolveTopology(factors, previous)
	case localStrategy:
		err = cqlerr.Invalidf("Unable to use given strategy class: LocalStrategy is reserved for internal use.")
	case locatorPackage + "OldNetworkTopologyStrategy":
		err = cqlerr.Configf("The support for the OldNetworkTopologyStrategy has been removed in C* version 4.0. " +
			"The keyspace strategy should be switch to NetworkTopologyStrategy")
	default:
		err = cqlerr.Configf("Unable to find replication strategy class '%s'", class)
	}
	factors["class"] = class
	return factors, err
}

func resolveSimple(keyspace string, factors, previous map[string]string) error {
	if _, ok := factors[factorKey]; !ok {
		factors[factorKey] = defaultFactor(previous)
	}
	if _, err := parseFactor(factors[factorKey]); err != nil {
		return err
	}
	for _, key := range sortedKeys(factors) {
		if key != factorKey {
			return cqlerr.Configf("Unrecognized strategy option {%s} passed to SimpleStrategy for keyspace %s", key, keyspace)
		}
	}
	return nil
}

// resolveTopology accepts any datacenter, so that a schema written for a cluster loads unchanged.
func resolveTopology(factors, previous map[string]string) error {
	if len(factors) == 0 {
		factors[factorKey] = defaultFactor(previous)
	}
	// replication_factor stands for every datacenter that has no factor yet.
	if factor, ok := take(factors, factorKey); ok {
		for datacenter, old := range previous {
			if _, named := factors[datacenter]; !named && datacenter != "class" && datacenter != factorKey {
				factors[datacenter] = old
			}
		}
		// Cassandra passes over a factor that it cannot read, and then finds no datacenter.
		if _, err := parseFactor(factor); err == nil && factors[Datacenter] == "" {
			factors[Datacenter] = factor
		}
	}
	maps.DeleteFunc(factors, func(_, factor string) bool { return factor == "0" })
	for _, datacenter := range sortedKeys(factors) {
		if strings.EqualFold(datacenter, factorKey) {
			return cqlerr.Configf("replication_factor should not appear as an option at construction time for NetworkTopologyStrategy")
		}
		if _, err := parseFactor(factors[datacenter]); err != nil {
			return err
		}
	}
	if len(factors) == 0 {
		return cqlerr.Configf("Configuration for at least one datacenter must be present")
	}
	return nil
}

func defaultFactor(previous map[string]string) string {
	if factor, ok := previous[factorKey]; ok {
		return factor
	}
	return "1"
}

// parseFactor returns the number of replicas in a factor, which is n or n/transient.
func parseFactor(text string) (int32, error) {
	parts := strings.Split(text, "/")
	if len(parts) > 2 || len(parts) == 2 && parts[1] == "" {
		return 0, cqlerr.Configf("Replication factor format is <replicas> or <replicas>/<transient>")
	}
	var counts [2]int32
	for i, part := range parts {
		var ok bool
		if counts[i], ok = parseInt(part); !ok {
			return 0, cqlerr.Configf(`For input string: "%s"`, part)
		}
	}
	total, transient := counts[0], counts[1]
	switch {
	case total < 0:
		return 0, cqlerr.Configf("Replication factor must be non-negative, found %d", total)
	case transient < 0 || transient > 0 && transient >= total:
		return 0, cqlerr.Configf("Transient replicas must be zero, or less than total replication factor. For %d/%d", total, transient)
	}
	return total, nil
}

func replicationWarnings(keyspace string, replication map[string]string) []string {
	var warnings []string
	var copies int64
	for _, key := range sortedKeys(replication) {
		if key == "class" {
			continue
		}
		n, _ := parseFactor(replication[key])
		copies += int64(n)
		if key != factorKey && key != Datacenter {
			warnings = append(warnings, fmt.Sprintf("Keyspace %s names datacenter %s, but Ebb is one node, in %s, and holds one copy of the data",
				keyspace, key, Datacenter))
		}
	}
	if copies > 1 {
		warnings = append(warnings, fmt.Sprintf("Your replication factor %d for keyspace %s is higher than the number of nodes 1: "+
			"Ebb is one node, and holds one copy of the data", copies, keyspace))
	}
	return warnings
}
