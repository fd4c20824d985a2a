// Package docs_test keeps the code in the documentation the same as code that runs.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// blocks returns the code blocks of a page that are in a language. There must be some.
func blocks(t *testing.T, page, language string) (code []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		code = append(code, match[1])
	}
	if len(code) == 0 {
		t.Fatalf("%s has no %s", page, language)
	}
	return code
}

func TestCodeComesFromTests(t *testing.T) {
	for _, test := range []struct{ page, language, source string }{
		{"docs/embedding.md", "go", "example_test.go"},
		{"docs/testing.md", "go", "ebbtest/session_test.go"},
		{"docs/testing.md", "python", "test/docs/test_sessions.py"},
	} {
		// A page may show the body of a Go function without its indentation.
		source := strings.ReplaceAll(read(t, test.source), "\t", "")
		for _, code := range blocks(t, test.page, test.language) {
			if !strings.Contains(source, strings.ReplaceAll(code, "\t", "")) {
				t.Errorf("%s shows what is not in %s:\n%s", test.page, test.source, code)
			}
		}
	}
}
