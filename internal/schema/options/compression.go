package options

import (
	"maps"
	"math"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

const (
	compressionPackage = "org.apache.cassandra.io.compress."
	defaultChunkKiB    = 16
)

// Compression is the compression option. It is {'enabled': 'false'}, or has a class and a chunk length.
type Compression map[string]string

// Enabled reports whether blocks are compressed at all.
func (c Compression) Enabled() bool { return c["class"] != "" && c.class() != "NoopCompressor" }

// Strong reports whether the class is one that spends time to save space.
func (c Compression) Strong() bool {
	return c.class() == "ZstdCompressor" || c.class() == "DeflateCompressor" || c["lz4_compressor_type"] == "high"
}

// ChunkLength returns the chunk length in bytes, or zero if it is Cassandra's default. DESCRIBE
// writes the default out, so that cannot count as a choice.
func (c Compression) ChunkLength() int {
	if kib, _ := parseInt(c["chunk_length_in_kb"]); kib != defaultChunkKiB {
		return int(kib) << 10
	}
	return 0
}

func (c Compression) class() string { return strings.TrimPrefix(c["class"], compressionPackage) }

func (c Compression) warnings() []string {
	var warnings []string
	for _, o := range []struct{ key, standard, reason string }{
		{"compression_level", "3", "each codec has one level"},
		{"lz4_high_compressor_level", "9", "each codec has one level"},
		{"min_compress_ratio", "0.0", "a block that hardly shrinks is always stored as it is"},
	} {
		if value, ok := c[o.key]; ok && value != o.standard {
			warnings = append(warnings, noEffect("Compression option", o.key, o.reason))
		}
	}
	return warnings
}

func parseCompression(p cql.Property) (Compression, error) {
	m, err := MapValue(p)
	if err != nil {
		return nil, err
	}
	enabled, hasEnabled := take(m, "enabled")
	switch disabled := hasEnabled && !isTrue(enabled); {
	case disabled && len(m) > 0:
		return nil, cqlerr.Configf("If the 'enabled' option is set to false no other options must be specified")
	case disabled || len(p.Map) == 0:
		return Compression{"enabled": "false"}, nil
	}
	class, ok := take(m, "class")
	if !ok {
		return nil, cqlerr.Configf("Missing sub-option 'class' for the 'compression' option.")
	}
	if class == "" {
		return nil, cqlerr.Configf("The 'class' option must not be empty. To disable compression use 'enabled' : false")
	}
	return newCompression(qualify(class, compressionPackage), m)
}

// newCompression takes over m, which holds the sub-options other than class and enabled.
func newCompression(class string, m map[string]string) (Compression, error) {
	kib, ratio := int32(defaultChunkKiB), 0.0
	if text, ok := take(m, "chunk_length_in_kb"); ok {
		if kib, ok = parseInt(text); !ok {
			return nil, cqlerr.Configf("Invalid value for chunk_length_in_kb")
		}
		if kib > math.MaxInt32>>10 {
			return nil, cqlerr.Configf("Value of chunk_length_in_kb is too large (%d)", kib)
		}
	}
	if text, ok := take(m, "min_compress_ratio"); ok {
		if ratio, ok = parseDouble(text); !ok {
			return nil, cqlerr.Configf("Invalid value for min_compress_ratio")
		}
	}
	if err := checkCompressor(class, maps.Clone(m)); err != nil {
		return nil, err
	}
	switch {
	case kib <= 0:
		return nil, cqlerr.Configf("Invalid negative or null chunk_length_in_kb")
	case kib&(kib-1) != 0:
		return nil, cqlerr.Configf("chunk_length_in_kb must be a power of 2")
	case ratio < 0:
		return nil, cqlerr.Configf("Invalid negative min_compress_ratio")
	case ratio > 0 && ratio < 1:
		return nil, cqlerr.Configf("min_compress_ratio can either be 0 or greater than or equal to 1")
	case ratio != 0:
		m["min_compress_ratio"] = formatDouble(ratio)
	}
	m["class"], m["chunk_length_in_kb"] = class, formatInt(kib)
	return m, nil
}

// checkCompressor checks a class and its own sub-options, which it takes out of m.
func checkCompressor(class string, m map[string]string) error {
	var err error
	switch strings.TrimPrefix(class, compressionPackage) {
	case "LZ4Compressor":
		err = checkLZ4(m)
	case "ZstdCompressor":
		err = checkZstd(m)
	case "SnappyCompressor", "DeflateCompressor", "NoopCompressor":
	default:
		err = cqlerr.Configf("Could not create Compression for type %s", class)
	}
	if err == nil && len(m) > 0 {
		err = cqlerr.Configf("Unknown compression options %s", sortedKeys(m)[0])
	}
	return err
}

func checkLZ4(m map[string]string) error {
	if kind, ok := take(m, "lz4_compressor_type"); ok && kind != "fast" && kind != "high" {
		return cqlerr.Configf("Invalid compressor type '%s' specified for LZ4 parameter 'lz4_compressor_type'. "+
			"Valid options are [high, fast].", kind)
	}
	if text, ok := take(m, "lz4_high_compressor_level"); ok {
		if level, ok := parseInt(text); !ok || level < 1 || level > 17 {
			return cqlerr.Configf("Invalid value [%s] for parameter 'lz4_high_compressor_level'. Value must be between 1 and 17.", text)
		}
	}
	return nil
}

func checkZstd(m map[string]string) error {
	const prefix, minLevel, maxLevel = "ZstdCompressor.create() threw an error: ", -1 << 17, 22
	text, given := take(m, "compression_level")
	switch level, ok := parseInt(text); {
	case given && !ok:
		return cqlerr.Configf(prefix+`java.lang.NumberFormatException For input string: "%s"`, text)
	case level < minLevel || level > maxLevel:
		return cqlerr.Configf(prefix+"java.lang.IllegalArgumentException compression_level=%d is invalid", level)
	}
	return nil
}
