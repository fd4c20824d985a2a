package ddl

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// legacyClass is the name in USING for the index that CREATE INDEX makes by default.
const legacyClass = "legacy_local_table"

// indexRequest is what CREATE INDEX asks for besides its name and its columns.
type indexRequest struct {
	custom  bool
	class   string // empty unless custom
	options map[string]string
}

func (e *execution) createIndex(s *cql.CreateIndex) error {
	ks, exists, err := e.open(s.Table)
	if err != nil {
		return err
	}
	request, err := parseIndexRequest(s)
	if err != nil {
		return err
	}
	t := ks.Table(s.Table.Name)
	switch namesake, _ := ks.Index(s.Index); {
	case !exists:
		return noSuchKeyspace(ks.Name)
	case t == nil:
		return cqlerr.Invalidf("Table '%s' doesn't exist", s.Table.Name)
	case namesake != nil:
		return unless(s.IfNotExists, cqlerr.Invalidf("Index '%s' already exists", s.Index))
	case t.IsCounter():
		return cqlerr.Invalidf("Secondary indexes on counter tables aren't supported")
	}
	index, err := newIndex(t, s.Targets, request)
	if err != nil {
		return err
	}
	if index.Name = s.Index; index.Name == "" {
		index.Name = freeIndexName(ks, t.Name+"_"+index.Column.Name+"_idx")
	}
	for _, other := range t.IndexesOn(index.Column) {
		if maps.Equal(other.SchemaOptions(), index.SchemaOptions()) {
			return unless(s.IfNotExists, cqlerr.Invalidf("Index %s is a duplicate of existing index %s", index.Name, other.Name))
		}
	}
	if err := types.CheckName(index.Name); err != nil {
		return err
	}
	if !word.MatchString(index.Name) {
		return cqlerr.Configf("Illegal index name %s", index.Name)
	}
	if request.custom {
		if err := checkSAI(t, index); err != nil {
			return err
		}
	}
	index.StorageID = e.env.NewID()
	def := t.TableDefinition
	def.Indexes = append(slices.Clone(def.Indexes), index)
	e.commitTable(ks, def)
	return nil
}

func parseIndexRequest(s *cql.CreateIndex) (indexRequest, error) {
	if err := options.CheckNames(s.Properties, "options"); err != nil {
		return indexRequest{}, err
	}
	request := indexRequest{custom: true, class: legacyClass}
	if s.Class != nil {
		request.class = *s.Class
	}
	if !s.Custom && strings.EqualFold(request.class, legacyClass) {
		if len(s.Properties) > 0 {
			return indexRequest{}, cqlerr.Invalidf("Cannot specify options for a non-CUSTOM index")
		}
		return indexRequest{}, nil
	}
	for _, p := range s.Properties {
		m, err := options.MapValue(p)
		if err != nil {
			return indexRequest{}, err
		}
		if len(m) > 0 {
			request.options = m
		}
	}
	for _, key := range []string{"class_name", "target"} {
		if _, ok := request.options[key]; ok {
			return indexRequest{}, cqlerr.Invalidf("Cannot specify %s as a CUSTOM option", key)
		}
	}
	if request.class == "org.apache.cassandra.index.sasi.SASIIndex" {
		return indexRequest{}, cqlerr.Invalidf("SASI indexes are disabled. They are not supported: use USING 'sai'.")
	}
	return request, nil
}

// newIndex returns an index without a name or an ID.
func newIndex(t *schema.Table, targets []cql.IndexTarget, request indexRequest) (*schema.Index, error) {
	var written []string
	var indexes []*schema.Index
	for _, target := range targets {
		c, err := t.LookupColumn(target.Column)
		if err != nil {
			return nil, err
		}
		index := &schema.Index{Column: c, Target: indexTarget(target.Kind, c), Class: request.class, Options: request.options}
		indexes, written = append(indexes, index), append(written, index.TargetCQL())
	}
	repeated, repeats := firstRepeat(targets, func(target cql.IndexTarget) string { return target.Column })
	switch {
	case len(targets) == 0 && !request.custom:
		return nil, cqlerr.Invalidf("Only CUSTOM indexes can be created without specifying a target column")
	case len(targets) == 0:
		return nil, cqlerr.Configf("An index without a target column is not supported")
	case len(targets) > 1 && !request.custom:
		return nil, cqlerr.Invalidf("Only CUSTOM indexes support multiple columns")
	case repeats:
		return nil, cqlerr.Invalidf("Duplicate column '%s' in index target list", repeated)
	}
	for _, index := range indexes {
		if err := checkTarget(t, index); err != nil {
			return nil, err
		}
	}
	if len(targets) > 1 {
		return nil, cqlerr.Invalidf("A storage-attached index cannot be created over multiple columns: %s", strings.Join(written, ", "))
	}
	return indexes[0], nil
}

func indexTarget(kind cql.IndexTargetKind, c *schema.Column) schema.IndexTarget {
	switch {
	case kind == cql.IndexKeys:
		return schema.TargetKeys
	case kind == cql.IndexEntries:
		return schema.TargetEntries
	case kind == cql.IndexFull:
		return schema.TargetFull
	case kind == cql.IndexValues || c.Type.IsCollection():
		return schema.TargetValues
	}
	return schema.TargetSimple
}

func checkTarget(t *schema.Table, index *schema.Index) error {
	c, target := index.Column, index.Target
	switch frozenCollection := c.Type.IsCollection() && c.Type.Frozen; {
	case index.IsSAI() && !word.MatchString(c.Name):
		return cqlerr.Invalidf("Column '%s' contains non-alphanumeric-underscore characters", c)
	case index.IsSAI() && len(c.Name) > maxNameLength:
		return cqlerr.Invalidf("Column '%s' is longer than the permissible name length of %d characters", c, maxNameLength)
	case c.Type.ReferencesDuration():
		return cqlerr.Invalidf("Secondary indexes are not supported on %s", types.DescribeDurations(c.Type))
	case c.Kind == schema.PartitionKey && len(t.PartitionKey) == 1:
		return cqlerr.Invalidf("Cannot create secondary index on the only partition key column %s", c)
	case frozenCollection && target != schema.TargetFull:
		return cqlerr.Invalidf("Cannot create %s() index on frozen column %s. Frozen collections are immutable and must be fully "+
			"indexed by using the 'full(%s)' modifier", target, c, schema.Quote(c.Name))
	case !frozenCollection && target == schema.TargetFull:
		return cqlerr.Invalidf("full() indexes can only be created on frozen collections")
	case !c.Type.IsCollection() && target != schema.TargetSimple:
		return cqlerr.Invalidf("Cannot create %s() index on %s. Non-collection columns only support simple indexes", target, c)
	case c.Type.Kind != types.KindMap && (target == schema.TargetKeys || target == schema.TargetEntries):
		return cqlerr.Invalidf("Cannot create index on %s of column %s with non-map type", target, c)
	case isUnfrozenUserType(c.Type):
		return cqlerr.Invalidf("Cannot create index on non-frozen UDT column %s", c)
	}
	return nil
}

var nonWord = regexp.MustCompile(`\W`)

// freeIndexName returns the word characters of base, numbered if an index has that name.
func freeIndexName(ks *schema.Keyspace, base string) string {
	base = nonWord.ReplaceAllString(base, "")
	name := base
	for n := 1; ; n++ {
		if index, _ := ks.Index(name); index == nil {
			return name
		}
		name = base + "_" + strconv.Itoa(n)
	}
}

func (e *execution) dropIndex(s *cql.DropIndex) error {
	name, err := e.keyspaceOf(s.Index)
	if err != nil {
		return err
	}
	if err := e.checkKeyspaceName(name); err != nil {
		return err
	}
	if ks := e.Catalog.Keyspace(name); ks != nil {
		if index, t := ks.Index(s.Index.Name); index != nil {
			def := t.TableDefinition
			def.Indexes = slices.DeleteFunc(slices.Clone(def.Indexes), func(i *schema.Index) bool { return i == index })
			e.commitTable(ks, def)
			return nil
		}
	}
	return unless(s.IfExists, cqlerr.Invalidf("Index '%s.%s' doesn't exist'", name, s.Index.Name))
}
