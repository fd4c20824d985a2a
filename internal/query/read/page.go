package read

import (
	"math"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/selection"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/types"
)

const (
	// MaxPageBytes ends a page early: the row that passes it is the last.
	MaxPageBytes = 16 << 20
	// MaxUnpagedBytes is the size of the largest result that is sent without paging.
	MaxUnpagedBytes = 128 << 20

	unlimited = math.MaxInt
)

// page builds one result from the rows that a scan offers it.
type page struct {
	*statement
	call      *plan.Call
	evaluator selection.Evaluator
	group     group
	sorter    sorter

	// size is the most rows that the page may have. The limits are the statement's.
	size, maxRows, maxPartitionRows int
	// rows counts those of earlier pages too, and partitionRows those of the current partition.
	rows, partitionRows int
	// ended is where the page's last group ended, once the page is full.
	ended bookmark

	// partitionDone says that no more rows of the current partition are wanted, and done that no
	// more rows are wanted at all. The second implies the first.
	partitionDone, done bool
}

// begin binds the limits and the selection.
func (p *page) begin(s *statement, c *plan.Call) (err error) {
	p.statement, p.call, p.size = s, c, unlimited
	if c.Request.PageSize > 0 {
		p.size = c.Request.PageSize
	}
	if p.maxRows, err = bindLimit(c, s.limit); err != nil {
		return err
	}
	if p.maxPartitionRows, err = bindLimit(c, s.perPartitionLimit); err != nil {
		return err
	}
	if s.syntax.Distinct {
		p.maxPartitionRows = 1
	}
	if p.sorts() && !s.selection.CallsFunctions {
		// Any partition may supply the first rows, but none can supply more than the limit. If a function
		// may fail on the others, they are evaluated as in Cassandra, and count drops them.
		p.maxPartitionRows = min(p.maxPartitionRows, p.maxRows)
	}
	if err := p.evaluator.Begin(s.selection, c); err != nil || s.grouping == nil || s.grouping.function == nil {
		return err
	}
	return p.group.function.Begin(s.grouping.function, c)
}

func bindLimit(c *plan.Call, limit term.Term) (int, error) {
	if limit == nil {
		return unlimited, nil
	}
	switch value, err := limit.Bind(c); {
	case err != nil:
		return 0, err
	case value.Unset:
		return unlimited, nil
	case value.Bytes == nil:
		return 0, cqlerr.Invalidf("Invalid null value of limit")
	case types.Int64(value.Bytes) <= 0:
		return 0, cqlerr.Invalidf("LIMIT must be strictly positive")
	default:
		return int(types.Int64(value.Bytes)), nil
	}
}

// reset lets go of the call, and keeps the buffers.
func (p *page) reset() {
	p.evaluator.End()
	p.group.function.End()
	p.statement, p.call, p.sorter, p.ended = nil, nil, sorter{}, bookmark{}
	p.rows, p.partitionRows = 0, 0
	p.group.open, p.partitionDone, p.done = false, false, false
}

// sorts reports whether the rows are put in order only once all have been read.
func (p *page) sorts() bool { return p.ordering.sortColumns > 0 }

// resume carries on from the request's paging state. It returns the key to read after, or nil.
func (p *page) resume() (row.Key, error) {
	state := p.call.Request.PagingState
	if len(state) == 0 || p.size == unlimited || p.sorts() {
		return nil, nil
	}
	b, err := parseBookmark(p.table.Schema, state)
	if err != nil {
		return nil, err
	}
	p.rows, p.partitionRows = b.rows, b.partitionRows
	p.done = p.rows >= p.maxRows
	p.partitionDone = p.done || p.partitionRows >= p.maxPartitionRows || b.key.IsStatic()
	return b.key, nil
}

// add takes the next row of the current partition.
func (p *page) add(r *layout.Row) (err error) {
	mark := p.call.Arena.Mark()
	switch {
	case p.grouping == nil:
		err = p.addRow(r)
	case p.grouping.everything:
		err = p.evaluator.Add(r)
	default:
		err = p.addToGroup(r)
	}
	p.call.Arena.Release(mark)
	p.partitionDone = p.partitionDone || p.syntax.Distinct
	return err
}

func (p *page) addRow(r *layout.Row) error {
	if err := p.evaluator.WriteRow(r); err != nil {
		return err
	}
	full, err := p.count(r.Key)
	if full {
		p.suspend(bookmark{r.Key, p.rows, p.partitionRows})
	}
	return err
}

func (p *page) addToGroup(r *layout.Row) error {
	value, err := p.group.keyValue(p.grouping, r)
	if err != nil {
		return err
	}
	if p.group.open && !p.group.holds(r.Key, value) {
		if err := p.endGroup(); err != nil || p.partitionDone {
			return err
		}
	}
	if p.ended.key != nil {
		p.suspend(p.ended)
		return nil
	}
	p.group.add(p.grouping, r, value)
	return p.evaluator.Add(r)
}

// endGroup writes the open group. If that fills the page, the first row of another will end it.
func (p *page) endGroup() error {
	p.group.open = false
	if err := p.evaluator.WriteGroup(); err != nil {
		return err
	}
	full, err := p.count(p.group.first)
	if full {
		p.ended = bookmark{p.group.last, p.rows, p.partitionRows}
	}
	return err
}

// endPartition follows the last row that is offered of a partition.
func (p *page) endPartition() (err error) {
	if p.group.open {
		mark := p.call.Arena.Mark()
		err = p.endGroup()
		p.call.Arena.Release(mark)
	}
	p.partitionRows, p.partitionDone = 0, p.done
	return err
}

// count applies the limits to the row just written, which sorts by the key. It reports whether that filled
// the page and left room under the statement's limit.
func (p *page) count(key row.Key) (full bool, err error) {
	res := p.call.Result
	p.rows++
	p.partitionRows++
	switch {
	case !p.sorts():
		p.done = p.rows >= p.maxRows
	case p.partitionRows > p.maxRows:
		res.Rows, res.RowCount = res.Rows[:p.sorter.end()], res.RowCount-1
	default:
		p.sorter.add(p.table.Schema, p.ordering, key, len(res.Rows))
	}
	p.partitionDone = p.done || p.partitionRows >= p.maxPartitionRows
	size := len(res.Rows) + p.sorter.size
	if p.size != unlimited && !p.sorts() {
		return !p.done && (res.RowCount >= p.size || size > backend.SmallResult && p.endsEarly(size)), nil
	}
	if size > backend.SmallResult {
		return false, p.checkUnpaged(size)
	}
	return false, nil
}

// charge claims the memory of a large result, and returns how much of its quota is used, and the limit.
func (p *page) charge(size int) (used, limit int) {
	claim := &p.call.Result.Memory
	if claim.Quota == nil {
		return 0, unlimited
	}
	if size >= claim.Size()+backend.SmallResult {
		claim.Set(size)
	}
	return claim.Quota.Used(), claim.Quota.Limit()
}

// endsEarly reports whether a page must end for its bytes. Pages leave half of the quota to the
// results that cannot be cut short.
func (p *page) endsEarly(size int) bool {
	used, limit := p.charge(size)
	return size >= MaxPageBytes || used > limit/2
}

// checkUnpaged refuses a result that memory cannot hold. One row is let through, as it is in a page.
func (p *page) checkUnpaged(size int) error {
	switch used, limit := p.charge(size); {
	case size > MaxUnpagedBytes || size > limit && p.rows > 1:
		return cqlerr.Invalidf("The result is larger than the %d MiB that can be sent without paging; set a page size or add a LIMIT",
			min(MaxUnpagedBytes, limit)>>20)
	case used > limit && p.rows > 1:
		return cqlerr.New(cqlerr.Overloaded, "Large results have used the %d MiB that --memory allows them; set a page size or try again later", limit>>20)
	}
	return nil
}

// suspend ends the page, and lets the client ask for the next.
func (p *page) suspend(b bookmark) {
	p.call.Result.PagingState = b.appendTo(p.call.Result.PagingState[:0])
	p.partitionDone, p.done = true, true
}

// finish follows the last partition.
func (p *page) finish() error {
	if p.grouping != nil && p.grouping.everything {
		return p.evaluator.WriteGroup()
	}
	if p.sorts() {
		p.sorter.sort(p.call.Result, p.ordering, p.maxRows)
	}
	return nil
}
