package wire

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/types"
)

// The flags of <metadata>.
const (
	metaGlobalTable = 1 << iota
	metaMorePages
	metaNone
	metaChanged
)

// maxTypeDepth bounds the nesting of a type in a reply.
const maxTypeDepth = 256

// Digest identifies a prepared statement, or the columns of a result.
type Digest [16]byte

// NewDigest returns the digest of b, which is the same in every process.
func NewDigest(b []byte) Digest {
	sum := sha256.Sum256(b)
	return Digest(sum[:len(Digest{})])
}

// Metadata is the description of a result's columns, encoded ahead of time for every version.
type Metadata struct {
	// ID is v5's result metadata id. It changes with any name or type.
	ID    Digest
	specs [V5 - V3 + 1][]byte
	flags int
}

// NewMetadata encodes columns, which may be nil.
func NewMetadata(columns *backend.Columns) *Metadata {
	m := &Metadata{flags: metaNone}
	if columns != nil {
		m.flags = tableFlag(columns.List)
		for v := V3; v <= V5; v++ {
			m.specs[v-V3] = appendColumns(nil, columns.List, v)
		}
	}
	m.ID = NewDigest(m.specs[V5-V3])
	return m
}

// Size returns about how many bytes m holds.
func (m *Metadata) Size() int { return len(m.specs) * cap(m.specs[0]) }

// tableFlag returns metaGlobalTable if the columns have one table, which is then named once.
func tableFlag(columns []backend.Column) int {
	return flagIf(metaGlobalTable, len(columns) > 0 && !slices.ContainsFunc(columns, func(c backend.Column) bool {
		return c.Keyspace != columns[0].Keyspace || c.Table != columns[0].Table
	}))
}

func appendColumns(dst []byte, columns []backend.Column, v Version) []byte {
	global := tableFlag(columns) != 0
	for i, c := range columns {
		if i == 0 || !global {
			dst = appendString(appendString(dst, c.Keyspace), c.Table)
		}
		dst = appendType(appendString(dst, c.Name), c.Type, v)
	}
	return dst
}

func (d *decoder) columns(flags, count int) []backend.Column {
	var columns []backend.Column
	var c backend.Column
	for i := 0; i < count && d.err == nil; i++ {
		if i == 0 || flags&metaGlobalTable == 0 {
			c.Keyspace, c.Table = d.string(), d.string()
		}
		c.Name, c.Type = d.string(), d.option(0)
		columns = append(columns, c)
	}
	return columns
}

// appendType appends an [option]. A type that the version lacks goes by its Java class name.
func appendType(dst []byte, t *types.Type, v Version) []byte {
	id := t.OptionID(int(v))
	dst = appendShort(dst, int(id))
	if id == types.OptionCustom {
		return appendString(dst, t.ClassName())
	}
	switch t.Kind {
	case types.KindList, types.KindSet:
		return appendType(dst, t.Elem, v)
	case types.KindMap:
		return appendType(appendType(dst, t.Key, v), t.Elem, v)
	case types.KindUser:
		dst = appendShort(appendString(appendString(dst, t.Keyspace), t.Name), len(t.Fields))
		for i, field := range t.Fields {
			dst = appendType(appendString(dst, t.FieldNames[i]), field, v)
		}
	case types.KindTuple:
		dst = appendShort(dst, len(t.Fields))
		for _, field := range t.Fields {
			dst = appendType(dst, field, v)
		}
	}
	return dst
}

// The ids of the options that have parameters.
const (
	optionList  = 0x20
	optionMap   = 0x21
	optionSet   = 0x22
	optionUser  = 0x30
	optionTuple = 0x31
)

// option reads a type. The protocol does not say what is frozen.
func (d *decoder) option(depth int) *types.Type {
	if depth > maxTypeDepth {
		d.failf("A type is nested more than %d deep", maxTypeDepth)
		return types.Blob
	}
	id := uint16(d.short())
	switch id {
	case types.OptionCustom:
		return customType(d.string())
	case optionList:
		return types.List(d.option(depth + 1))
	case optionSet:
		return types.Set(d.option(depth + 1))
	case optionMap:
		return types.Map(d.option(depth+1), d.option(depth+1))
	case optionUser:
		keyspace, name := d.string(), d.string()
		names, fields := d.fields(true, depth+1)
		return types.User(keyspace, name, names, fields)
	case optionTuple:
		_, fields := d.fields(false, depth+1)
		return types.Tuple(fields...)
	}
	for _, t := range types.Natives() {
		if t.OptionID(int(V5)) == id {
			return t
		}
	}
	d.failf("Unknown option id %d", id)
	return types.Blob
}

func (d *decoder) fields(named bool, depth int) (names []string, fields []*types.Type) {
	for n := d.short(); n > 0 && d.err == nil; n-- {
		if named {
			names = append(names, d.string())
		}
		fields = append(fields, d.option(depth))
	}
	return names, fields
}

// customType understands the class of a native type, and of a vector of one. Any other is a blob.
func customType(class string) *types.Type {
	if t := types.NativeByClass(class); t != nil {
		return t
	}
	_, arguments, _ := strings.Cut(strings.TrimSuffix(class, ")"), ".VectorType(")
	elem, size, _ := strings.Cut(strings.ReplaceAll(arguments, " ", ""), ",")
	dimension, _ := strconv.Atoi(size)
	if t := types.NativeByClass(elem); t != nil && dimension > 0 {
		return types.Vector(t, dimension)
	}
	return types.Blob
}
