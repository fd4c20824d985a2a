package schema_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/schematest"
)

var update = flag.Bool("update", false, "rewrite the golden catalog; data directories hold this format, so only ever add to it")

const golden = "testdata/catalog-1.json"

func TestStoredFormIsFrozen(t *testing.T) {
	c := schematest.Everything(t)
	data, err := c.Encode()
	if err != nil {
		t.Fatal(err)
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, append(data, '\n'), "", " "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(golden, indented.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want := readGolden(t)
	if indented.String() != want {
		t.Errorf("the stored form is not that of %s:\n%s", golden, &indented)
	}
	if decoded, err := schema.Decode([]byte(want)); err != nil || !reflect.DeepEqual(decoded, c) {
		t.Errorf("%s does not decode to the catalog that it came from; error %v", golden, err)
	}
}

func TestSystemKeyspacesAreNotStored(t *testing.T) {
	system := &schema.Keyspace{Name: "system", Kind: schema.SystemKeyspace}
	fresh, err := schema.Decode(nil, system)
	if err != nil || fresh.Keyspace("system") != system {
		t.Fatalf("a new catalog lacks the system keyspace; error %v", err)
	}
	if data, err := fresh.Encode(); err != nil || bytes.Contains(data, []byte("system")) {
		t.Errorf("stored %s; error %v", data, err)
	}
}

func TestDecodeRefusesWhatItDoesNotKnow(t *testing.T) {
	stored := readGolden(t)
	for _, test := range []struct{ from, to, want string }{
		{`"format": 1`, `"novelty": true, "format": 2`, "format 2"},
		{`"erase_within"`, `"erase_sooner"`, "erase_sooner"},
		{`"kind": "static"`, `"kind": "dynamic"`, "dynamic"},
		{`"kind": "uuid"`, `"kind": "map"`, `unknown type "map"`},
		{`"user": "line"`, `"user": "curve"`, "curve"},
		{`"target": "keys"`, `"target": "locks"`, "locks"},
		{`"keyspaces": [`, `"keyspaces": `, "invalid character"},
	} {
		_, err := schema.Decode([]byte(strings.Replace(stored, test.from, test.to, 1)))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %s: got %v, want an error with %q", test.to, err, test.want)
		}
	}
}

func readGolden(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
