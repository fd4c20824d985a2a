package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// Row 0 of f.big is built an element at a time, and row 1 is written whole.
func collectionFeatures() []feature {
	one := exactly(1)
	return []feature{
		eachElement("Append to a list, one at a time", "UPDATE f.big SET l = l + ? WHERE p = 0"),
		eachElement("Add to a set, one at a time", "UPDATE f.big SET s = s + ? WHERE p = 0"),
		eachNumber("Put in a map with a TTL, one at a time", "UPDATE f.big USING TTL 86400 SET m[?] = 1 WHERE p = 0", numberOf),
		eachElement("Add to an indexed set, one at a time", "UPDATE f.indexed SET s = s + ? WHERE p = 0"),
		eachNumber("Increment one counter as many times", "UPDATE f.counts SET n = n + 1 WHERE p = ?", func(int) []byte { return numberOf(0) }),
		allElements("INSERT a list, a set and a frozen set as literals", 0, "INSERT INTO f.big (p, l, s, fz) VALUES (1, [%s], {%[1]s}, {%[1]s})"),
		allElements("INSERT JSON of a set", 0, `INSERT INTO f.big JSON '{"p": 2, "s": [%s]}'`),
		read("Read a list, a set and a map", one, "SELECT * FROM f.big WHERE p = 0"),
		read("Read them as JSON", one, "SELECT JSON * FROM f.big WHERE p = 0"),
		read("Select an element and a slice", one, "SELECT m[7], s[10..20] FROM f.big WHERE p = 0"),
		read("TTL and WRITETIME of each element", one, "SELECT ttl(m), writetime(m), maxwritetime(m) FROM f.big WHERE p = 0"),
		read("Collection functions", one, "SELECT collection_count(l), collection_max(s), map_keys(m) FROM f.big WHERE p = 0"),
		read("CONTAINS and CONTAINS KEY", one, "SELECT p FROM f.big WHERE l CONTAINS 7 AND m CONTAINS KEY 7 ALLOW FILTERING"),
		read("CONTAINS by index", one, "SELECT p FROM f.indexed WHERE s CONTAINS 7"),
		allElements("Condition on a whole set", 1, "UPDATE f.big SET m[0] = 0 WHERE p = 1 IF s = {%s}"),
		write("Set a list element by index", "UPDATE f.big SET l[7] = 7 WHERE p = 1"),
		allElements("Remove every value of a list", 0, "UPDATE f.big SET l = l - [%s] WHERE p = 1"),
		allElements("Replace an indexed set", 0, "UPDATE f.indexed SET s = {%s} WHERE p = 0"),
		eachElement("Remove from an indexed set, one at a time", "UPDATE f.indexed SET s = s - ? WHERE p = 0"),
		{"Logged batch of a prepared DELETE for each element", true, deleteInBatch},
		write("COMPACT the collections", "COMPACT f.big"),
	}
}

// eachNumber runs a statement as many times as there are elements, with one bound value.
func eachNumber(name, statement string, value func(n int) []byte) feature {
	return feature{name, true, func(s *session) error {
		return s.pipeline(s.elements, statement, func(n int, v []backend.Value) []backend.Value {
			return append(v, backend.Value{Bytes: value(n)})
		})
	}}
}

// eachElement binds a list or set of one element each time: a count, a size and the element.
func eachElement(name, statement string) feature {
	return eachNumber(name, statement, func(n int) []byte { return slices.Concat(numberOf(1), numberOf(4), numberOf(n)) })
}

// allElements runs one statement that spells out all the elements.
func allElements(name string, want int, format string) feature {
	return feature{name, true, func(s *session) error { return s.query(want, fmt.Sprintf(format, join(s.elements, strconv.Itoa))) }}
}

func deleteInBatch(s *session) error {
	statement, err := s.conn.Prepare("DELETE m[?] FROM f.big WHERE p = 0")
	if err != nil {
		return err
	}
	entries := make([]client.BatchEntry, s.elements)
	for n := range entries {
		entries[n] = client.BatchEntry{Prepared: statement, Values: appendInts(nil, n)}
	}
	_, err = s.conn.Batch(backend.LoggedBatch, entries, client.Params{})
	return err
}

func join(count int, item func(int) string) string {
	items := make([]string, count)
	for n := range items {
		items[n] = item(n)
	}
	return strings.Join(items, ", ")
}
