package restrict

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// ErrEmptyKey refuses a partition key of no bytes.
var ErrEmptyKey = cqlerr.Invalidf("Key may not be empty")

const (
	// MaxCombinations limits the product of the lengths of a clause's IN lists on the primary key.
	MaxCombinations = 100_000
	// maxCombinedBytes limits the size of the keys that those lists spell.
	maxCombinedBytes = 64 << 20

	maxKeySize = math.MaxUint16
)

// Scratch is the memory in which a clause is bound. The zero value is ready. What a method returns
// lasts until the call ends or the same method is given the Scratch again.
type Scratch struct {
	values     []backend.Value
	key, rows  product
	partitions []row.Key
	slices     []Slice
	filter     Filter
}

// Clustering names a row within its partition.
type Clustering struct {
	// Key is the argument of row.Key.Row.
	Key []byte
	// Values has one for each column, as the statement spells it.
	Values [][]byte
}

// product lists every way to take one choice from each of some = and IN restrictions.
type product struct {
	combinations []Clustering
	values       [][]byte
	choices      []backend.Value // those of each restriction in turn
	counts       []int           // how many each has
}

// bind finds the combinations, without keys. The clause goes through them repeats times.
func (p *product) bind(c *plan.Call, set restrictionSet, repeats int) (err error) {
	p.combinations, p.values, p.choices, p.counts = p.combinations[:0], p.values[:0], p.choices[:0], p.counts[:0]
	total := 1
	for _, x := range set {
		start := len(p.choices)
		if p.choices, err = x.bindChoices(c, p.choices); err != nil {
			return err
		}
		if err := x.checkChoices(p.choices[start:]); err != nil {
			return err
		}
		count := (len(p.choices) - start) / len(x.columns)
		if count == 0 {
			return nil
		}
		p.counts = append(p.counts, count)
		total = min(total*count, MaxCombinations+1)
	}
	if total*repeats > MaxCombinations {
		return cqlerr.Invalidf("The IN restrictions on the primary key make more than %d combinations", MaxCombinations)
	}
	size := 0
	for i := range total {
		size += p.combine(set, i)
	}
	if size > maxCombinedBytes {
		return cqlerr.Invalidf("The IN restrictions on the primary key make more than %d bytes of keys", maxCombinedBytes)
	}
	return nil
}

// combine adds the combination with the given number, and returns its size.
func (p *product) combine(set restrictionSet, number int) (size int) {
	start, choices := len(p.values), p.choices
	for i, x := range set {
		count, width := p.counts[i], len(x.columns)
		for _, value := range choices[number%count*width:][:width] {
			p.values = append(p.values, value.Bytes)
			size += len(value.Bytes)
		}
		number, choices = number/count, choices[count*width:]
	}
	p.combinations = append(p.combinations, Clustering{Values: slices.Clip(p.values[start:])})
	return size
}

// order gives the combinations their keys, sorts them and drops duplicates.
func (p *product) order(arena *plan.Arena, columns []*schema.Column) {
	for i := range p.combinations {
		key := arena.Buffer()
		for j, value := range p.combinations[i].Values {
			key = layout.AppendClusteringValue(key, columns[j], value)
		}
		p.combinations[i].Key = arena.Keep(key)
	}
	if len(p.combinations) > 1 {
		slices.SortStableFunc(p.combinations, func(a, b Clustering) int { return bytes.Compare(a.Key, b.Key) })
		p.combinations = slices.CompactFunc(p.combinations, func(a, b Clustering) bool { return bytes.Equal(a.Key, b.Key) })
	}
}

// Partitions returns the prefixes of the partitions named by a clause that is not a key range.
// They come once each and, as in Cassandra's results, in the order of their values, not their tokens.
func (r *Restrictions) Partitions(c *plan.Call, s *Scratch) ([]row.Key, error) {
	if err := s.key.bind(c, r.partitionKey, 1); err != nil {
		return nil, err
	}
	if len(s.key.combinations) > 1 {
		s.key.order(&c.Arena, r.table.PartitionKey)
	}
	s.partitions = s.partitions[:0]
	for _, combination := range s.key.combinations {
		if err := checkKeySize(combination.Values...); err != nil {
			return nil, err
		}
		partition := row.Key(c.Arena.Keep(layout.AppendPartition(c.Arena.Buffer(), combination.Values...)))
		if len(partition.PartitionKey()) == 0 && r.token == nil {
			return nil, ErrEmptyKey
		}
		if err := checkKeySize(partition.PartitionKey()); err != nil {
			return nil, err
		}
		s.partitions = append(s.partitions, partition)
	}
	if r.token != nil {
		return r.siftByToken(c, s.partitions)
	}
	return s.partitions, nil
}

func checkKeySize(values ...[]byte) error {
	size := 0
	for _, value := range values {
		size += len(value)
	}
	if size > maxKeySize {
		return cqlerr.Invalidf("Key length of %d is longer than maximum of %d", size, maxKeySize)
	}
	return nil
}

// Clusterings returns, in clustering order, the rows named by a clause that is not a clustering
// range. A table without clustering columns has one row, whose clustering is empty.
func (r *Restrictions) Clusterings(c *plan.Call, s *Scratch) ([]Clustering, error) {
	rows, err := r.prefixes(c, s)
	if err != nil || r.options.Kind == Select {
		return rows, err
	}
	for _, clustering := range rows {
		if err := checkKeySize(clustering.Values...); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// prefixes returns what = and IN allow in the leading clustering columns. The partitions that s was
// last given count towards MaxCombinations.
func (r *Restrictions) prefixes(c *plan.Call, s *Scratch) ([]Clustering, error) {
	partitions := 1
	if r.KeyHasIn() && !r.keyRange {
		partitions = max(1, len(s.partitions))
	}
	if err := s.rows.bind(c, r.prefix, partitions); err != nil {
		return nil, err
	}
	s.rows.order(&c.Arena, r.table.Clustering)
	return s.rows.combinations, nil
}

// tokenBound is one end of a restriction on token().
type tokenBound struct {
	token            row.Token
	given, inclusive bool
}

// minToken is no partition's token. As the upper end of a range it stands for the end of the ring.
const minToken row.Token = math.MinInt64

func (r *Restrictions) tokenBounds(c *plan.Call) (lower, upper tokenBound, err error) {
	if r.token.kind == equality {
		lower, err = bindToken(c, &r.token.tuples[0], true)
		return lower, lower, err
	}
	lower.token, upper.token = minToken, minToken
	if b := r.token.lower; b != nil {
		lower, err = bindToken(c, &b.tuple, b.inclusive())
	}
	if b := r.token.upper; b != nil && err == nil {
		upper, err = bindToken(c, &b.tuple, b.inclusive())
	}
	return lower, upper, err
}

func bindToken(c *plan.Call, t *tuple, inclusive bool) (tokenBound, error) {
	switch value, err := t.fields[0].Bind(c); {
	case err != nil:
		return tokenBound{}, err
	case value.Unset:
		return tokenBound{}, cqlerr.Invalidf("Invalid unset token value")
	case len(value.Bytes) != row.TokenSize:
		return tokenBound{}, cqlerr.Invalidf("Invalid null token value")
	default:
		return tokenBound{row.Token(binary.BigEndian.Uint64(value.Bytes)), true, inclusive}, nil
	}
}

// TokenSpan returns the keys of a clause that is a key range, or false if there are none.
func (r *Restrictions) TokenSpan(c *plan.Call) (span row.Span, ok bool, err error) {
	lower, upper := tokenBound{token: minToken}, tokenBound{token: minToken}
	if r.token != nil {
		if lower, upper, err = r.tokenBounds(c); err != nil {
			return span, false, err
		}
	}
	first, last := lower.token, upper.token
	if lower.given && !lower.inclusive {
		if first == math.MaxInt64 {
			return span, false, nil
		}
		first++
	}
	if last == minToken {
		last = math.MaxInt64
	} else if !upper.inclusive {
		last--
	}
	span.Start = c.Arena.Keep(row.AppendToken(c.Arena.Buffer(), first))
	if last < math.MaxInt64 {
		span.End = c.Arena.Keep(row.AppendToken(c.Arena.Buffer(), last+1))
	}
	return span, first <= last, nil
}

// siftByToken keeps the named partitions that token() allows. Here, unlike in a key range, Cassandra
// lets bounds in the wrong order wrap around the ring. The empty key has minToken, and is refused only if it is kept.
func (r *Restrictions) siftByToken(c *plan.Call, partitions []row.Key) ([]row.Key, error) {
	lower, upper, err := r.tokenBounds(c)
	if err != nil {
		return nil, err
	}
	wraps := lower.given && upper.given && lower.token > upper.token
	isEmpty := func(partition row.Key) bool { return len(partition.PartitionKey()) == 0 }
	partitions = slices.DeleteFunc(partitions, func(partition row.Key) bool {
		token := partition.Token()
		if isEmpty(partition) {
			token = minToken
		}
		below := lower.given && (token < lower.token || token == lower.token && !lower.inclusive)
		above := upper.given && (token > upper.token || token == upper.token && !upper.inclusive)
		if wraps {
			return below && above
		}
		return below || above
	})
	if slices.ContainsFunc(partitions, isEmpty) {
		return nil, ErrEmptyKey
	}
	return partitions, nil
}
