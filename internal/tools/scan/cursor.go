package scan

import (
	"bytes"
	"context"
	"fmt"

	"github.com/ebbdb/ebb/internal/tools/client"
)

// Pages start small and grow to what the size of the rows allows, so that memory is bounded. A thousand
// small rows fit in one segment of the protocol, which spares the driver a copy of them.
const (
	firstPageRows = 64
	maxPageRows   = 1000
	pageBytes     = 1 << 20
)

// Cursor reads one range, page by page.
type Cursor struct {
	scanner *Scanner
	tokens  Range
	page    Page
	// at is where the page starts, and next where the following one does.
	at, next position
}

type position struct {
	state []byte
	// partition is the key of the last partition seen, whose static row must not come twice.
	partition [][]byte
	end       bool
}

// Cursor returns a cursor at the start of a range.
func (s *Scanner) Cursor(tokens Range) *Cursor { return &Cursor{scanner: s, tokens: tokens} }

// Next returns the next page that has rows, or nil at the end.
func (c *Cursor) Next(ctx context.Context) (*Page, error) {
	for !c.next.end {
		c.at = c.next
		if err := c.read(ctx); err != nil {
			return nil, err
		}
		if len(c.page.Rows) > 0 {
			return &c.page, nil
		}
	}
	return nil, nil
}

// Now returns the server's time at the cursor's latest read, which may have found no row.
func (c *Cursor) Now() int64 { return c.page.Now }

// read fills the page with the rows that follow c.at.
func (c *Cursor) read(ctx context.Context) error {
	s, t := c.scanner, c.scanner.table
	err := client.Retry(ctx, func(int) error { return c.fetch(ctx) })
	if err == nil && t.CanProbe() {
		err = t.probeMarkers(ctx, &c.page)
	}
	if err != nil {
		return fmt.Errorf("read %s on %s: %w", t.Schema, t.Client.Host, err)
	}
	return s.pace(ctx, &c.page)
}

func (c *Cursor) fetch(ctx context.Context) error {
	s, t, p := c.scanner, c.scanner.table, &c.page
	now, err := s.now(ctx)
	if err != nil {
		return err
	}
	*p = Page{Now: now, Rows: p.Rows[:0], keys: p.keys[:0], cells: p.cells[:0]}
	// The time sent is one that the server has already reached. It makes expiries exact, since they
	// come as TTLs.
	iter := t.Client.Session.Query(s.statement, c.tokens.First, c.tokens.Last).
		PageSize(int(s.pageRows.Load())).PageState(c.at.state).WithNowInSeconds(int(now)).IterContext(ctx)
	partition := c.at.partition
	rows := client.NewRows(iter)
	for values := rows.Next(); values != nil; values = rows.Next() {
		if err := t.decode(p, values, partition); err != nil {
			return err
		}
		partition = p.keys[len(p.keys)-len(t.Schema.PrimaryKey()):][:len(t.Schema.PartitionKey)]
	}
	c.next = position{
		state:     bytes.Clone(iter.PageState()),
		partition: append([][]byte(nil), partition...),
		end:       len(iter.PageState()) == 0,
	}
	return iter.Close()
}
