package script

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// Answer is all that a server said to a step.
type Answer struct {
	Err      *cqlerr.Error    // if set, the other fields mean nothing
	Prepared *client.Prepared // if the step prepared a statement
	Kind     wire.ResultKind
	Change   backend.SchemaChange
	Columns  []backend.Column
	Rows     [][][]byte // of all pages
	Pages    []int      // how many rows each had
	Warnings []string   // which may come with Err too

	keyspace string
}

// Abridge returns as much of an error's message as a script keeps.
func Abridge(message string) string {
	characters := []rune(strings.Join(strings.Fields(message), " "))
	return string(characters[:min(len(characters), 200)])
}

// Lines returns the answer as a script records it, with or without @types.
func (a Answer) Lines(withTypes bool) []string {
	var lines []string
	add := func(line string) { lines = append(lines, Steady(strings.ReplaceAll(line, a.keyspace, "ks"))) }
	if a.Err != nil {
		add(fmt.Sprintf("error 0x%04x: %s", int32(a.Err.Code), Abridge(a.Err.Message)))
		return lines
	}
	if withTypes && a.Prepared != nil {
		add(describe(a.Prepared.Variables, func(c backend.Column) string { return c.Name + " " + typeName(c.Type) }))
	}
	if len(a.Columns) == 0 {
		return lines
	}
	if withTypes {
		add(describe(a.Columns, func(c backend.Column) string { return typeName(c.Type) }))
	}
	add(describe(a.Columns, func(c backend.Column) string { return c.Name }))
	for _, row := range a.Rows {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = Decode(a.Columns[i].Type, value)
		}
		add(array(values))
	}
	return lines
}

func describe(columns []backend.Column, show func(backend.Column) string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = quote(show(c))
	}
	return array(items)
}
