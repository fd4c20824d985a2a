package scan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/ebbdb/ebb/internal/tools/client"
)

// DefaultWorkers is how many ranges are read at once unless Options says otherwise.
const DefaultWorkers = 8

// clockAge is for how long a reading of the server's clock is used.
const clockAge = 100 * time.Millisecond

// Options are the settings of a Scanner. The zero value is usable.
type Options struct {
	Workers int
	// Rate is the most rows a second, or 0 for no limit.
	Rate int
	// Progress, if set, is called after each page with the share of the work that is done, from 0 to 1,
	// and the rows so far. Calls do not overlap.
	Progress func(done float64, rows int64)
}

// Handler is given each page, by several workers at once; worker is below Scanner.Workers. If it fails
// in a way that may pass, the page is read anew and handled again. It starts where it did, but may end elsewhere.
type Handler func(ctx context.Context, worker int, page *Page) error

// Scanner is one pass over a table.
type Scanner struct {
	table     *Table
	options   Options
	statement string
	limiter   *rate.Limiter
	pageRows  atomic.Int64
	rows      atomic.Int64

	clock struct {
		sync.Mutex
		second int64
		readAt time.Time
	}
	progress sync.Mutex
}

// Scanner returns a scanner of the table.
func (t *Table) Scanner(options Options) *Scanner {
	options.Workers = cmp.Or(options.Workers, DefaultWorkers)
	s := &Scanner{table: t, options: options, limiter: rate.NewLimiter(rate.Inf, 0)}
	s.statement = t.selectors + " WHERE " + t.token() + " >= ? AND " + t.token() + " <= ?"
	if options.Rate > 0 {
		// A page may hold a static row for each of its rows.
		s.limiter = rate.NewLimiter(rate.Limit(options.Rate), 2*s.maxPageRows())
	}
	s.pageRows.Store(int64(min(firstPageRows, s.maxPageRows())))
	return s
}

// Workers returns how many pages may be handled at once.
func (s *Scanner) Workers() int { return s.options.Workers }

// maxPageRows keeps a round of pages to about a second under a rate limit.
func (s *Scanner) maxPageRows() int {
	if s.options.Rate > 0 {
		return min(maxPageRows, max(1, s.options.Rate/s.options.Workers))
	}
	return maxPageRows
}

// pace sizes later pages by this one, and waits for the rate limit.
func (s *Scanner) pace(ctx context.Context, p *Page) error {
	if n := len(p.Rows); n > 0 {
		weight := p.bytes + 64*len(p.cells)
		s.pageRows.Store(int64(max(1, min(n*pageBytes/weight, s.maxPageRows(), 8*int(s.pageRows.Load())))))
	}
	return s.limiter.WaitN(ctx, len(p.Rows))
}

func (s *Scanner) now(ctx context.Context) (int64, error) {
	s.clock.Lock()
	defer s.clock.Unlock()
	if time.Since(s.clock.readAt) > clockAge {
		now, err := s.table.Client.Now(ctx)
		if err != nil {
			return 0, err
		}
		s.clock.second, s.clock.readAt = now.Unix(), time.Now()
	}
	return s.clock.second, nil
}

// All hands every row of the table to handle.
func (s *Scanner) All(ctx context.Context, handle Handler) error {
	return s.Resume(ctx, Ring(), nil, handle)
}

// Resume hands the rows in ranges to handle. After each page it tells save, if that is not nil, which
// ranges are left. They start at a partition's start, so some rows may be handled again.
func (s *Scanner) Resume(ctx context.Context, ranges []Range, save func(left []Range) error, handle Handler) error {
	left, done := slices.Clone(ranges), make([]bool, len(ranges))
	return s.scan(ctx, ranges, handle, func(i int, token int64, end bool) error {
		left[i].First, done[i] = token, end
		open := make([]Range, 0, len(left))
		for i, r := range left {
			if !done[i] {
				open = append(open, r)
			}
		}
		s.report(1 - Share(open...))
		if save == nil {
			return nil
		}
		return save(open)
	})
}

// A few wide partitions say little of a table, however many rows they hold. So a sample goes on to
// samplePartitions, unless that takes over sampleOverrun times the rows asked for.
const (
	samplePartitions = 200
	sampleOverrun    = 50
)

// Sample hands over whole partitions, from a random token on, until they are enough and hold at least the
// given number of rows, or the table ends. Tokens are hashes, so every row has the same chance. It returns
// the share of the ring that it read, which is 1 if it saw every row.
func (s *Scanner) Sample(ctx context.Context, rows int64, handle Handler) (share float64, err error) {
	start := rand.Int64() << 1
	var partitions atomic.Int64
	last := make([]int64, s.Workers()) // the token that each worker is at
	count := func(ctx context.Context, worker int, page *Page) error {
		for i := range page.Rows {
			if token := page.Rows[i].Token; token != last[worker] {
				last[worker] = token
				partitions.Add(1)
			}
		}
		return handle(ctx, worker, page)
	}
	filled := func() float64 {
		byRows := float64(s.rows.Load()) / float64(rows)
		return max(min(byRows, float64(partitions.Load())/samplePartitions), byRows/sampleOverrun)
	}
	report := func(int, int64, bool) error {
		s.report(min(1, filled()))
		return nil
	}
	// The tokens read so far are the first width after start.
	for width := uint64(0); ; {
		share = nextShare(share, filled())
		end := uint64(math.MaxUint64)
		if share < 1 {
			end = uint64(share * (1 << 64))
		}
		parts := 1
		if s.rows.Load() > 0 {
			parts = s.Workers()
		}
		if err := s.scan(ctx, stretch(start+int64(width), start+int64(end), parts), count, report); err != nil {
			return 0, err
		}
		if width = end + 1; share == 1 || filled() >= 1 {
			return share, nil
		}
	}
}

// nextShare widens a sample to what its density says will do, but by steps, as a few rows say little.
func nextShare(share, filled float64) float64 {
	const first, maxStep, margin = 1.0 / (1 << 30), 16, 1.05
	if share == 0 {
		return first
	}
	return min(1, share*min(maxStep, margin/filled))
}

func (s *Scanner) report(done float64) {
	if s.options.Progress != nil {
		s.options.Progress(done, s.rows.Load())
	}
}

// scan calls reached, under a lock, when all of range i below a token has been handled.
func (s *Scanner) scan(ctx context.Context, ranges []Range, handle Handler, reached func(i int, token int64, end bool) error) error {
	cursors := make([]Cursor, s.Workers())
	return s.parallel(ctx, len(ranges), func(ctx context.Context, worker, i int) error {
		cursor := &cursors[worker]
		*cursor = Cursor{scanner: s, tokens: ranges[i], page: cursor.page} // whose slices have grown to size
		for {
			page, err := cursor.Next(ctx)
			if err != nil {
				return err
			}
			token := ranges[i].Last
			if page != nil {
				if err := s.handlePage(ctx, worker, cursor, handle); err != nil {
					return err
				}
				if len(page.Rows) == 0 { // now that it was read again
					continue
				}
				s.rows.Add(int64(len(page.Rows)))
				token = page.Rows[len(page.Rows)-1].Token
			}
			s.progress.Lock()
			err = reached(i, token, page == nil)
			s.progress.Unlock()
			if err != nil || page == nil {
				return err
			}
		}
	})
}

func (s *Scanner) handlePage(ctx context.Context, worker int, cursor *Cursor, handle Handler) error {
	return client.Retry(ctx, func(attempt int) error {
		if attempt > 0 {
			if err := cursor.read(ctx); err != nil {
				return err
			}
		}
		return handle(ctx, worker, &cursor.page)
	})
}

// EachRange calls visit for each range of the ring, from several workers, for a caller that reads with
// cursors of its own. Visit returns how many rows it saw.
func (s *Scanner) EachRange(ctx context.Context, visit func(ctx context.Context, tokens Range) (rows int64, err error)) error {
	ranges, done := Ring(), 0.0
	return s.parallel(ctx, len(ranges), func(ctx context.Context, _, i int) error {
		rows, err := visit(ctx, ranges[i])
		s.rows.Add(rows)
		s.progress.Lock()
		defer s.progress.Unlock()
		done += Share(ranges[i])
		s.report(done)
		return err
	})
}

// parallel does jobs 0 to n-1, and stops at the first error.
func (s *Scanner) parallel(ctx context.Context, n int, job func(ctx context.Context, worker, i int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range min(n, s.Workers()) {
		workers.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := job(ctx, worker, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}
