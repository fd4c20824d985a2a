package copier

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/types"
)

// Verify compares the two sides row by row, and adds what it finds to report.
func (j *Job) Verify(ctx context.Context, report *Report) error {
	_, sources, err := j.sources(ctx)
	if err != nil {
		return err
	}
	for _, source := range sources {
		target, err := open(ctx, j.To, source.Schema, j.Probe)
		if err != nil {
			return err
		}
		if err := sameShape(source.Schema, target.Schema, j.To.Host); err != nil {
			return err
		}
		comparison, err := j.compare(ctx, source, target)
		if err != nil {
			return err
		}
		report.Compared = append(report.Compared, comparison)
	}
	return nil
}

func (j *Job) compare(ctx context.Context, source, target *scan.Table) (*Comparison, error) {
	options, finish := j.Begin("verify " + source.Schema.String())
	defer finish()
	from, to := source.Scanner(options), target.Scanner(options)
	total := &Comparison{Table: source.Schema.String()}
	var mu sync.Mutex
	return total, from.EachRange(ctx, func(ctx context.Context, tokens scan.Range) (int64, error) {
		c := comparer{table: source.Schema, markers: source.ShowsMarkers && target.ShowsMarkers}
		err := c.merge(ctx, &side{cursor: from.Cursor(tokens)}, &side{cursor: to.Cursor(tokens)})
		mu.Lock()
		defer mu.Unlock()
		total.add(&c.found)
		return c.found.Rows, err
	})
}

// side yields the rows of a range on one server.
type side struct {
	cursor *scan.Cursor
	rows   []scan.Row
}

// peek returns the next row, or nil at the end.
func (s *side) peek(ctx context.Context) (*scan.Row, error) {
	if len(s.rows) == 0 {
		page, err := s.cursor.Next(ctx)
		if page == nil {
			return nil, err
		}
		s.rows = page.Rows
	}
	return &s.rows[0], nil
}

type comparer struct {
	table *schema.Table
	// markers is set if both sides show them. If not, only when a row ends can be compared.
	markers bool
	// cutoff is the last expiry that one side may have seen pass, and the other not.
	cutoff int64
	found  Comparison
}

func (c *comparer) merge(ctx context.Context, source, target *side) error {
	for {
		a, err := source.peek(ctx)
		if err != nil {
			return err
		}
		b, err := target.peek(ctx)
		if err != nil || a == nil && b == nil {
			return err
		}
		c.cutoff = max(source.cursor.Now(), target.cursor.Now()) + 1
		order := c.order(a, b)
		if order <= 0 {
			source.rows = source.rows[1:]
			c.trim(a)
			c.found.Rows++
		}
		if order >= 0 {
			target.rows = target.rows[1:]
			c.trim(b)
		}
		switch {
		case order < 0 && a.Expiry() > c.cutoff:
			c.note(&c.found.OnlyInSource, a, "is only in the source")
		case order > 0 && b.Expiry() > c.cutoff:
			c.note(&c.found.OnlyInTarget, b, "is only in the target")
		case order == 0:
			if what := c.difference(a, b); what != "" {
				c.note(&c.found.Different, a, "differs in "+what)
			}
		}
	}
}

// order is the order in which servers return rows, with nil last.
func (c *comparer) order(a, b *scan.Row) int {
	switch {
	case a == nil:
		return 1
	case b == nil:
		return -1
	case a.Token != b.Token:
		return cmp.Compare(a.Token, b.Token)
	}
	n := len(c.table.PartitionKey)
	if !slices.EqualFunc(a.Key[:n], b.Key[:n], bytes.Equal) {
		return bytes.Compare(types.AppendPartitionKey(nil, a.Key[:n]...), types.AppendPartitionKey(nil, b.Key[:n]...))
	}
	for i := n; i < min(len(a.Key), len(b.Key)); i++ {
		column := c.table.Columns[i]
		if order := column.Type.Compare(a.Key[i], b.Key[i]); order != 0 && column.Descending {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a.Key), len(b.Key))
}

// trim drops what is about to expire, and the columns that only the target has.
func (c *comparer) trim(row *scan.Row) {
	row.Cells = slices.DeleteFunc(row.Cells, func(cell scan.Cell) bool {
		return cell.Expiry <= c.cutoff || c.table.Column(cell.Column.Name) == nil
	})
	if row.Marker.Expiry <= c.cutoff && row.Marker.Evidence != scan.Inferred {
		row.Marker = scan.Marker{}
	}
}

// difference names the first way in which two versions of a row differ, or returns "".
func (c *comparer) difference(a, b *scan.Row) string {
	for i := range max(len(a.Cells), len(b.Cells)) {
		if i == len(a.Cells) {
			return "the value of " + schema.Quote(b.Cells[i].Column.Name)
		} else if i == len(b.Cells) {
			return "the value of " + schema.Quote(a.Cells[i].Column.Name)
		}
		x, y := &a.Cells[i], &b.Cells[i]
		switch name := min(x.Column.Name, y.Column.Name); {
		case x.Column.Name != y.Column.Name, !bytes.Equal(x.Path, y.Path), !bytes.Equal(x.Value, y.Value), x.Index != y.Index && !x.InList():
			return "the value of " + schema.Quote(name)
		case !near(x.Expiry, y.Expiry):
			return "the expiry of " + schema.Quote(name)
		case x.Timestamp != y.Timestamp:
			return "the timestamp of " + schema.Quote(name)
		}
	}
	switch x, y := a.Marker, b.Marker; {
	case x.Evidence == scan.Inferred || y.Evidence == scan.Inferred:
		c.found.Inferred++
	case !near(a.Expiry(), b.Expiry()), c.markers && (x.Timestamp != y.Timestamp || !near(x.Expiry, y.Expiry)):
		return "its row marker"
	}
	return ""
}

func near(a, b int64) bool { return a-b <= 1 && b-a <= 1 }

func (c *comparer) note(count *int64, row *scan.Row, what string) {
	if *count++; len(c.found.Examples) < maxExamples {
		c.found.Examples = append(c.found.Examples, row.Where(c.table)+" "+what)
	}
}
