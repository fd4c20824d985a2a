package toolstest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ebbdb/ebb/internal/tools/scan"
	"github.com/ebbdb/ebb/internal/types"
)

// Dump returns the rows of a table, a sorted line each, such as "k = 1: v=5@+1/60 m['a']=1@+0/never |60".
// A cell shows its timestamp in microseconds after the start of its second, and then its expiry in seconds
// after origin. The line ends with the row's expiry, which is all that both servers tell of its marker.
func (s *Server) Dump(table string, origin int64) []string {
	s.t.Helper()
	opened := s.Open(table, scan.ProbeExact)
	life := func(expiry int64) string {
		if expiry == scan.Never {
			return "never"
		}
		return fmt.Sprint(expiry - origin)
	}
	var mu sync.Mutex
	var lines []string
	err := opened.Scanner(scan.Options{}).All(s.t.Context(), func(_ context.Context, _ int, page *scan.Page) error {
		mu.Lock()
		defer mu.Unlock()
		for _, row := range page.Rows {
			line := row.Where(opened.Schema) + ":"
			for _, c := range row.Cells {
				line += fmt.Sprintf(" %s@+%d/%s", cellText(c), c.Timestamp%1e6, life(c.Expiry))
			}
			lines = append(lines, line+" |"+life(row.Expiry()))
		}
		return nil
	})
	if err != nil {
		s.t.Fatal(err)
	}
	slices.Sort(lines)
	return lines
}

func cellText(c scan.Cell) string {
	switch t := c.Column.Type; {
	case !t.IsMultiCell():
		return c.Column.Name + "=" + t.Literal(c.Value)
	case t.Kind == types.KindUser:
		return c.Column.Name + "." + t.FieldNames[c.Index] + "=" + t.Fields[c.Index].Literal(c.Value)
	case t.Kind == types.KindList:
		return c.Column.Name + "[]=" + t.Elem.Literal(c.Value)
	case t.Kind == types.KindSet:
		return c.Column.Name + "{" + t.Elem.Literal(c.Path) + "}"
	default:
		return c.Column.Name + "[" + t.Key.Literal(c.Path) + "]=" + t.Elem.Literal(c.Value)
	}
}

// Expect fails the test unless Dump gives these lines.
func (s *Server) Expect(table string, origin int64, want ...string) {
	s.t.Helper()
	if got := s.Dump(table, origin); !slices.Equal(got, want) {
		s.t.Errorf("%s on %s holds\n%s\nwant\n%s", table, s.Server, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// Fill runs a write for each of 0 to n-1, which is its format's one argument, as RunAt does.
func (s *Server) Fill(second int64, n int, format string) {
	s.t.Helper()
	writes := make([]string, n)
	for i := range writes {
		writes[i] = fmt.Sprintf(format, i)
	}
	for batch := range slices.Chunk(writes, 50) {
		s.RunAt(second, strings.Join(batch, "; "))
	}
}
