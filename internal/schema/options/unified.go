package options

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	mebibyte  = 1 << 20
	notShards = "files are split by size and by expiry, not into shards"
)

func (s *Strategy) readUnified(r *reader) {
	s.readScaling(r)

	shards := r.integer("base_shard_count", 32, 4)
	r.require(shards > 0, "Invalid configuration, base_shard_count should be positive: %d", shards)
	r.unused("base_shard_count", shards != 4, notShards)

	s.FileSize = r.fileSize("target_sstable_size")
	r.unused("flush_size_override", r.fileSize("flush_size_override") != 0, "runs are compared with each other, not with a flush")
	s.MaxThreshold = int(max(r.integer("max_sstables_to_compact", 32, 0), 0))

	text := r.text(expiryCheckKey, "600")
	frequency, err := strconv.ParseInt(text, 10, 64)
	r.require(err == nil, "%s is not a parsable long (base10) for %s", text, expiryCheckKey)
	r.require(frequency > 0, "Invalid configuration, %s should be positive: %d", expiryCheckKey, frequency)
	r.unused(expiryCheckKey, frequency != 600, expiredFilesGo)
	r.unused(unsafeExpirationKey, r.boolean(unsafeExpirationKey, false, "%s should either be 'true' or 'false', not %s"), expiredFilesGo)

	method := r.text("overlap_inclusion_method", "TRANSITIVE")
	r.require(slices.Contains([]string{"NONE", "SINGLE", "TRANSITIVE"}, strings.ToUpper(method)),
		"Invalid overlap inclusion method %s. The valid options are [NONE, SINGLE, TRANSITIVE].", method)
	r.unused("overlap_inclusion_method", !strings.EqualFold(method, "TRANSITIVE"), "merges take whole runs")

	s.readShardMinimum(r)
	readGrowth(r)
}

var scalingSyntax = regexp.MustCompile(`^(?:N|[LT]\d+|[+-]?\d+)$`)

func (s *Strategy) readScaling(r *reader) {
	var levels []int
	for text := range strings.SplitSeq(strings.TrimRight(r.text("scaling_parameters", "T4"), ","), ",") {
		levels = append(levels, r.scalingParameter(strings.TrimSpace(text)))
	}
	s.Scaling = levels[0]
	r.unused("scaling_parameters", slices.Min(levels) != slices.Max(levels), "past its first value, which holds for every level")
}

func (r *reader) scalingParameter(text string) int {
	n, ok := parseInt(strings.TrimLeft(text, "LT"))
	r.require(text == "N" || ok && scalingSyntax.MatchString(text), "Scaling parameter %s must match N|L[0-9]+|T[0-9]+|[+-]?[0-9]+", text)
	leveled := strings.HasPrefix(text, "L")
	if !leveled && !strings.HasPrefix(text, "T") {
		return int(n)
	}
	r.require(n >= 2, "Fan factor cannot be lower than 2 in %s", text)
	if leveled {
		return 2 - int(n)
	}
	return int(n) - 2
}

// fileSize returns the bytes that key gives, at least a mebibyte, or zero if it is not given.
func (r *reader) fileSize(key string) int64 {
	text, given := take(r.unread, key)
	if !given {
		return 0
	}
	size, err := parseSize(text)
	r.require(err == nil, "%s %s is not a valid size in bytes: %v", key, text, err)
	r.require(size < math.MaxInt64, "%s %s is out of range of Long.", key, text)
	r.require(size >= mebibyte, "%s %s is not acceptable, size must be at least %s", key, text, formatSize(mebibyte))
	return int64(math.Ceil(size))
}

// readShardMinimum reads min_sstable_size, which for Unified is the least size of a shard.
func (s *Strategy) readShardMinimum(r *reader) {
	text, given := take(r.unread, "min_sstable_size")
	if !given {
		return
	}
	target := s.FileSize
	if target == 0 {
		target = 1024 * mebibyte
	}
	size, err := parseSize(text)
	r.require(err == nil, "%s is not a valid size in bytes for min_sstable_size", text)
	r.require(size >= 0, "Invalid configuration, min_sstable_size should be greater than or equal to 0 (zero)")
	r.require(size < math.Ceil(float64(target)/math.Sqrt2),
		"Invalid configuration, min_sstable_size (%s) should be less than 70%% of the targetSSTableSize (%s)",
		formatSize(int64(size)), formatSize(target))
	r.unused("min_sstable_size", size != 100*mebibyte, notShards)
}

func readGrowth(r *reader) {
	text := r.text("sstable_growth", "0.333")
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	growth, ok := parseDouble(number)
	if percent {
		growth /= 100
	}
	r.require(ok, `sstable_growth is not a valid number between 0 and 1: For input string: "%s"`, strings.TrimSpace(number))
	r.require(growth >= 0 && growth <= 1, "sstable_growth %s must be between 0 and 1", text)
	r.unused("sstable_growth", growth != 0.333, notShards)
}

const sizePrefixes = "KMGTPEZYRQ"

var sizeSyntax = regexp.MustCompile(`^([+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)\s*(?:([` + sizePrefixes + `])(i?))?`)

// parseSize reads a number of bytes such as 100MiB or 1.5 GB. Its errors are worded as Cassandra's.
func parseSize(text string) (float64, error) {
	quantity, ok := strings.CutSuffix(text, "B")
	if !ok {
		return 0, fmt.Errorf("%s does not end in unit B", text)
	}
	m := sizeSyntax.FindStringSubmatch(quantity)
	if m == nil {
		return 0, errors.New("null")
	}
	if len(m[0]) != len(quantity) {
		return 0, fmt.Errorf("Unexpected characters between pos %d and %d in %s", len(m[0]), len(quantity), text)
	}
	size, _ := parseDouble(m[1])
	if m[2] == "" {
		return size, nil
	}
	base := 1000.0
	if m[3] == "i" {
		base = 1024
	}
	return size * math.Pow(base, float64(1+strings.Index(sizePrefixes, m[2]))), nil
}

func formatSize(size int64) string {
	if size < 1024 {
		return fmt.Sprintf("%dB", size)
	}
	power := (bits.Len64(uint64(size)) - 1) / 10
	return fmt.Sprintf("%.3f%ciB", math.Ldexp(float64(size), -10*power), sizePrefixes[power-1])
}
