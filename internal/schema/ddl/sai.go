package ddl

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

func isSAIClass(class string) bool {
	return strings.EqualFold(class, "sai") || strings.EqualFold(class, "StorageAttachedIndex") ||
		class == "org.apache.cassandra.index.sai.StorageAttachedIndex"
}

// checkSAI checks a custom index that is not yet in t. The only class is the storage-attached index.
func checkSAI(t *schema.Table, index *schema.Index) error {
	if !isSAIClass(index.Class) {
		return cqlerr.Configf("Unable to find custom indexer class '%s'", index.Class)
	}
	unknown := maps.Clone(index.Options)
	analysis := extract(unknown, "case_sensitive", "normalize", "ascii")
	vector := extract(unknown, "maximum_node_connections", "construction_beam_width", "similarity_function", "optimize_for")
	if len(unknown) > 0 {
		return cqlerr.Configf("Properties specified %s are not understood by StorageAttachedIndex", options.FormatKeys(unknown))
	}
	sameTarget := func(other *schema.Index) bool { return other.IsSAI() && other.Target == index.Target }
	if slices.ContainsFunc(t.IndexesOn(index.Column), sameTarget) {
		return cqlerr.Invalidf("Cannot create more than one storage-attached index on the same column: %s", index.Column)
	}
	if err := checkAnalysis(index, analysis); err != nil {
		return err
	}
	terms := termTypes(index)
	switch {
	case terms[0].Kind == types.KindVector:
		return cqlerr.Invalidf("Vector search is not supported: a storage-attached index cannot be created on vector column %s", index.Column)
	case len(vector) > 0:
		return cqlerr.Invalidf("CQL type %s cannot have vector options", terms[0])
	case slices.Contains(terms, types.Blob):
		return cqlerr.Invalidf("Unsupported type: blob")
	}
	return nil
}

// checkAnalysis checks the options that say how text is matched.
func checkAnalysis(index *schema.Index, analysis map[string]string) error {
	switch terms := termTypes(index); {
	case len(analysis) == 0:
		return nil
	case index.Column.IsPrimaryKey():
		return cqlerr.Invalidf("Analysis options are not supported on primary key columns, but found %s", options.FormatMap(analysis))
	case len(terms) > 1 || !terms[0].IsString():
		return cqlerr.Invalidf("CQL type %s cannot be analyzed.", terms[len(terms)-1])
	}
	for _, key := range slices.Sorted(maps.Keys(analysis)) {
		if value := analysis[key]; value == "" {
			return cqlerr.Invalidf("Empty value for boolean option '%s'", key)
		} else if !options.IsBoolean(value) {
			return cqlerr.Invalidf("Illegal value for boolean option '%s': %s", key, value)
		}
	}
	return nil
}

// termTypes returns the type of what an index holds: two types for the entries of a map.
func termTypes(index *schema.Index) []*types.Type {
	t := index.Column.Type
	switch index.Target {
	case schema.TargetKeys:
		return []*types.Type{t.Key}
	case schema.TargetValues:
		return []*types.Type{t.Elem}
	case schema.TargetEntries:
		return []*types.Type{t.Key, t.Elem}
	default:
		return []*types.Type{t}
	}
}

// extract moves the given keys out of m into a map of their own.
func extract(m map[string]string, keys ...string) map[string]string {
	extracted := map[string]string{}
	for _, key := range keys {
		if value, ok := m[key]; ok {
			extracted[key] = value
			delete(m, key)
		}
	}
	return extracted
}
