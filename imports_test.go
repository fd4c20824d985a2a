package ebb_test

import (
	"errors"
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ebbdb/ebb"

// layers lists the packages from the top down. One may import only those on later lines. An entry
// covers the packages under it that have none of their own, and those may import each other.
var layers = [][]string{
	{"cmd", "bench", "test", "examples", "internal/schema/schematest"},
	{"internal/cli", "internal/cqltest"},
	{"internal/tools"},
	{"retention"},
	{"ebbtest"},
	{"."},
	{"internal/node", "internal/govalue"},
	{"internal/web"},
	{"internal/server"},
	{"internal/cluster"},
	{"internal/query"},
	{"internal/query/system", "internal/query/write", "internal/query/read", "internal/query/tablespec"},
	{"internal/query/index", "internal/query/selection"},
	{"internal/query/restrict"},
	{"internal/query/term", "internal/query/layout"},
	{"internal/query/plan"},
	{"internal/policy"},
	{"internal/storage"},
	{"internal/schema", "internal/function"},
	{"internal/clock"},
	{"internal/row"},
	{"internal/wire"},
	{"internal/backend"},
	{"internal/cql"},
	{"internal/types"},
	{"internal/cqlerr", "internal/quota"},
}

// layerOf returns the entry of layers that covers a directory, and its line, which is -1 if none does.
func layerOf(dir string) (entry string, line int) {
	for {
		line = slices.IndexFunc(layers, func(entries []string) bool { return slices.Contains(entries, dir) })
		parent := strings.LastIndex(dir, "/")
		if line >= 0 || parent < 0 {
			return dir, line
		}
		dir = dir[:parent]
	}
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir(".", func(dir string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return err
		}
		if name := d.Name(); name == "testdata" || name == "node_modules" || name != "." && name[0] == '.' {
			return fs.SkipDir
		}
		pkg, err := build.ImportDir(dir, 0)
		if _, empty := errors.AsType[*build.NoGoError](err); empty {
			return nil
		}
		checkImports(t, filepath.ToSlash(dir), pkg.Imports)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func checkImports(t *testing.T, dir string, imports []string) {
	entry, line := layerOf(dir)
	if line < 0 {
		t.Errorf("%s has no place in layers", dir)
	}
	for _, path := range imports {
		rest, ours := strings.CutPrefix(path, module)
		if !ours {
			continue
		}
		if other, otherLine := layerOf(filepath.ToSlash(filepath.Clean("." + rest))); other != entry && otherLine <= line {
			t.Errorf("%s imports %s, which is not below it", dir, path)
		}
	}
}
