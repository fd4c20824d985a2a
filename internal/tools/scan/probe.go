package scan

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/types"
)

const (
	// Horizon is the last expiry that Cassandra allows by default, in 2038, and the last time that
	// every version can read at. A marker that is live then counts as permanent.
	Horizon = math.MaxInt32 - 1

	keysPerProbe   = 100
	parallelProbes = 8
)

// Question asks whether a row, as it is stored now, will be there at a time.
type Question struct {
	Key [][]byte
	At  int64
	// Live is the answer.
	Live bool
}

// CanProbe reports whether Ask is allowed.
func (t *Table) CanProbe() bool {
	return !t.ShowsMarkers && !t.Schema.IsCounter() && t.probe != ProbeOff
}

// Ask answers questions by reading at their times. It is the only place that reads in the future,
// and reads nothing unless CanProbe. Rows that differ only in their last key column share a read.
func (t *Table) Ask(ctx context.Context, questions []*Question) error {
	if !t.CanProbe() {
		return nil
	}
	groups := map[string][]*Question{}
	for _, q := range questions {
		if q.Live = false; q.At > Horizon {
			continue
		}
		id := types.AppendBigint(nil, q.At)
		for _, v := range q.Key[:len(q.Key)-1] {
			id = types.AppendElement(id, v)
		}
		groups[string(id)] = append(groups[string(id)], q)
	}
	key := t.Schema.PrimaryKey()
	last := key[len(key)-1]
	where := append(client.Equalities(key[:len(key)-1]), schema.Quote(last.Name)+" IN ?")
	statement := "SELECT " + schema.Quote(last.Name) + " FROM " + t.Schema.String() + " WHERE " + strings.Join(where, " AND ")

	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelProbes)
	for _, group := range groups {
		for chunk := range slices.Chunk(group, keysPerProbe) {
			reads.Go(func() error { return t.askTogether(ctx, statement, chunk) })
		}
	}
	return reads.Wait()
}

func (t *Table) askTogether(ctx context.Context, statement string, questions []*Question) error {
	if err := t.checkSafety(ctx); err != nil {
		return err
	}
	last := len(questions[0].Key) - 1
	list := types.AppendCount(nil, len(questions))
	for _, q := range questions {
		list = types.AppendElement(list, q.Key[last])
	}
	values := append(client.BindKey(nil, t.Schema, questions[0].Key[:last]), client.Value(list))
	rows, err := client.ReadAll(ctx, t.Client.Session.Query(statement, values...).WithNowInSeconds(int(questions[0].At)))
	live := make(map[string]bool, len(rows))
	for _, row := range rows {
		live[string(row[0])] = true
	}
	for _, q := range questions {
		q.Live = live[string(q.Key[last])]
	}
	return err
}

// search narrows down when a row ends.
type search struct {
	row *Row
	// The row is there at live, and gone at dead.
	live, dead int64
	question   Question
}

// next returns the time to ask about, or false once the end is known.
func (s *search) next() (int64, bool) {
	switch {
	case s.live >= Horizon || s.dead-s.live == 1:
		return 0, false
	case s.dead == Never:
		return Horizon, true
	}
	// The roundest time between the two, so that the searches of neighbors share their reads.
	shift := bits.Len64(uint64(s.live^(s.dead-1))) - 1
	return (s.dead - 1) >> shift << shift, true
}

// probeMarkers replaces the inferred markers of a page by what future reads show. A row that is still
// there when its last cell has expired has a marker, whose end is then found by bisection.
func (t *Table) probeMarkers(ctx context.Context, p *Page) error {
	searches := t.startSearches(p)
	for len(searches) > 0 {
		questions := make([]*Question, len(searches))
		for i, s := range searches {
			questions[i] = &s.question
		}
		if err := t.Ask(ctx, questions); err != nil {
			return err
		}
		searches = slices.DeleteFunc(searches, t.advance)
	}
	return nil
}

func (t *Table) startSearches(p *Page) (searches []*search) {
	for i := range p.Rows {
		row := &p.Rows[i]
		s := &search{row: row, live: p.Now, dead: Never, question: Question{Key: row.Key, At: Horizon}}
		switch {
		case row.Static:
			continue
		case len(row.Cells) == 0:
		case row.Marker.Expiry > Horizon:
			row.Marker.Evidence = Covered
			continue
		case t.probe != ProbePermanent:
			s.live, s.question.At = row.Marker.Expiry-1, row.Marker.Expiry
		}
		searches = append(searches, s)
	}
	return searches
}

// advance takes the answer to a search's question, and reports whether the search is over.
func (t *Table) advance(s *search) (over bool) {
	marker, hasCells := &s.row.Marker, len(s.row.Cells) > 0
	if s.question.Live {
		s.live = s.question.At
	} else if s.dead = s.question.At; hasCells && t.probe == ProbePermanent {
		return true
	}
	var more bool
	switch s.question.At, more = s.next(); {
	case more:
	case hasCells && s.dead == marker.Expiry:
		marker.Evidence = Covered
	default:
		marker.Evidence, marker.Expiry = Outlives, s.dead
	}
	return !more
}
