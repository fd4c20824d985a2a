package copier

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/tools/mutate"
	"github.com/ebbdb/ebb/internal/tools/resume"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/types"
)

func (j *Job) copyTable(ctx context.Context, source *scan.Table, empty bool, state *resume.State, report *TableReport) error {
	target, err := scan.Open(ctx, j.To, client.Name{Keyspace: source.Schema.Keyspace, Table: source.Schema.Name}, scan.ProbeOff)
	if err != nil {
		return err
	}
	options, finish := j.Begin("copy " + source.Schema.String())
	defer finish()
	scanner := source.Scanner(options)
	workers := make([]rowCopier, scanner.Workers())
	for i := range workers {
		workers[i] = rowCopier{target: target, rules: policy.For(target.Schema), writer: mutate.NewWriter(target), empty: empty, doubt: math.MinInt64}
	}
	var rows, inferred atomic.Int64
	key := fmt.Sprint(source.Schema, " ", source.Schema.ID, " ", target.Schema.ID)
	err = state.Scan(ctx, key, scanner, func(ctx context.Context, worker int, page *scan.Page) error {
		if err := workers[worker].copyPage(ctx, page); err != nil {
			return err
		}
		n := int64(0)
		for i := range page.Rows {
			if page.Rows[i].Marker.Evidence == scan.Inferred {
				n++
			}
		}
		rows.Add(int64(len(page.Rows)))
		inferred.Add(n)
		return nil
	})
	report.Rows, report.Inferred = rows.Load(), inferred.Load()
	return err
}

// rowCopier writes one worker's pages to the target.
type rowCopier struct {
	target *scan.Table
	rules  policy.Rules
	writer *mutate.Writer
	// empty says that the target had no rows when this run began.
	empty bool
	// doubt is the last token of the pages that failed, whose writes may or may not have landed. A page that
	// is read again can end sooner, so the doubt outlasts it. A worker's tokens only ascend.
	doubt int64
	cells []scan.Cell
}

func (c *rowCopier) copyPage(ctx context.Context, page *scan.Page) error {
	if err := c.writer.Begin(ctx, page.Now); err != nil {
		return err
	}
	for i := range page.Rows {
		if err := c.copyRow(ctx, page, &page.Rows[i]); err != nil {
			return fmt.Errorf("the row of %s with %s: %w", c.target.Schema, page.Rows[i].Where(c.target.Schema), err)
		}
	}
	err := c.writer.Flush(ctx)
	if err != nil {
		c.doubt = max(c.doubt, page.Rows[len(page.Rows)-1].Token)
	}
	return err
}

// addsUp reports whether writing a cell twice would count twice.
func addsUp(c scan.Cell) bool { return c.InList() || c.Column.Type == types.Counter }

func (c *rowCopier) copyRow(ctx context.Context, page *scan.Page, row *scan.Row) error {
	marker := row.Marker
	if marker.Evidence != scan.Read && len(row.Cells) == 0 {
		marker.Timestamp = page.Now * 1e6 // nothing tells when it was written
	}
	if c.rules.WholeRow() && !row.Static {
		if err := c.checkWhole(row); err != nil {
			return err
		}
		if marker.Evidence == scan.Absent {
			marker = scan.Marker{Evidence: scan.Inferred, Timestamp: row.Newest(), Expiry: row.Expiry()}
		}
	}
	c.writer.Row(row, row.Expiry())
	c.cells = slices.DeleteFunc(append(c.cells[:0], row.Cells...), addsUp)
	c.writer.Put(marker, c.cells)
	if len(c.cells) == len(row.Cells) {
		return nil
	}
	stored, err := c.stored(ctx, page, row)
	if err != nil {
		return err
	}
	for cells := range row.Columns() {
		if first := cells[0]; first.InList() {
			c.copyList(cells, stored[first.Column.Name])
		} else if addsUp(first) {
			c.copyCounter(first, stored[first.Column.Name])
		}
	}
	return nil
}

// checkWhole refuses a row whose expiry the rules of the target would change.
func (c *rowCopier) checkWhole(row *scan.Row) error {
	end := row.Expiry()
	fits := !slices.ContainsFunc(row.Cells, func(cell scan.Cell) bool { return cell.Expiry != end }) &&
		(row.Marker.Evidence == scan.Absent || row.Marker.Expiry == end)
	if fits && c.rules.Column() != nil {
		deadline, set, err := c.writer.RuleDeadline(row)
		if err != nil {
			return err
		}
		fits = set && deadline-1 <= end && end <= deadline+1 || !set && end != scan.Never
	}
	if !fits {
		return fmt.Errorf("the retention rules on %s would change when it expires. Take them off for the time of the copy, or let the copy create the table",
			c.target.Client.Host)
	}
	return nil
}

// stored returns the cells that the target already has of a row, by column.
func (c *rowCopier) stored(ctx context.Context, page *scan.Page, row *scan.Row) (map[string][]scan.Cell, error) {
	level := gocql.LocalQuorum
	if row.Token <= c.doubt {
		level = gocql.All // a write that timed out may have reached a single replica
	} else if c.empty {
		return nil, nil
	}
	stored, err := c.target.Get(ctx, row.Key, page.Now, level)
	if stored == nil {
		return nil, err
	}
	columns := map[string][]scan.Cell{}
	for cells := range stored.Columns() {
		columns[cells[0].Column.Name] = cells
	}
	return columns, nil
}

func (c *rowCopier) copyCounter(counter scan.Cell, stored []scan.Cell) {
	if len(stored) == 0 {
		c.writer.Increment(counter.Column, types.Int64(counter.Value))
	} else if missing := types.Int64(counter.Value) - types.Int64(stored[0].Value); missing != 0 {
		c.writer.Increment(counter.Column, missing)
	}
}

// copyList adds what the target lacks of a list. If the two differ in another way, the newer one wins.
func (c *rowCopier) copyList(list, stored []scan.Cell) {
	same := func(a, b scan.Cell) bool { return a.Timestamp == b.Timestamp && bytes.Equal(a.Value, b.Value) }
	if len(stored) <= len(list) && slices.EqualFunc(stored, list[:len(stored)], same) {
		c.writer.Append(list[len(stored):])
		return
	}
	newest := (&scan.Row{Cells: stored}).Newest()
	if newest >= (&scan.Row{Cells: list}).Newest() {
		return
	}
	// The elements must be newer than the deletion that clears the way for them.
	c.writer.DeleteColumn(list[0].Column, newest)
	list = slices.Clone(list)
	for i := range list {
		list[i].Timestamp = max(list[i].Timestamp, newest+1)
	}
	c.writer.Append(list)
}
