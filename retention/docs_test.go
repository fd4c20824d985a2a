package retention_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func patternsPage() string { return string(must(os.ReadFile("../docs/patterns.md"))) }

func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func codeBlocks(language string) []string {
	return matches("(?s)```"+language+"\n(.*?)```", patternsPage())
}

// statementsInCode returns the package's CQL, all of which is in raw string constants.
func statementsInCode() (statements []string) {
	for _, file := range must(filepath.Glob("*.go")) {
		if !strings.HasSuffix(file, "_test.go") {
			statements = append(statements, matches("= `([^`]+)`", string(must(os.ReadFile(file))))...)
		}
	}
	return statements
}

func TestDocumentedCQL(t *testing.T) {
	var documented []string
	for _, block := range codeBlocks("sql") {
		// Each statement follows a comment that names it.
		for _, statement := range regexp.MustCompile(`(?m)^-- .*\n`).Split(block, -1)[1:] {
			documented = append(documented, strings.TrimSuffix(strings.TrimSpace(statement), ";"))
		}
	}
	inCode := statementsInCode()
	for _, statement := range inCode {
		if !slices.Contains(documented, statement) {
			t.Errorf("not in docs/patterns.md:\n%s", statement)
		}
	}
	for _, statement := range documented {
		if !slices.Contains(inCode, statement) {
			t.Errorf("in docs/patterns.md, but not in the code:\n%s", statement)
		}
	}
	if len(inCode) == 0 {
		t.Error("found no statements")
	}
}

func TestDocumentedRoundTrips(t *testing.T) {
	onEach(t, func(w *world) {
		p := w.process()
		var counted []string
		for i, c := range calls(w.Context(), p.DB, w.server, p.Now) {
			c.run(w.name(fmt.Sprint("key", i, "_")), func(call func()) {
				p.trips.Store(0)
				p.conditional.Store(0)
				call()
				counted = append(counted, fmt.Sprintf("| %s | %d | %d |", c.name, p.trips.Load(), p.conditional.Load()))
			})
		}
		if documented := matches(`(?m)^(\| [^|]+ \| \d \| \d \|)$`, patternsPage()); !slices.Equal(documented, counted) {
			w.Errorf("the table of round trips in docs/patterns.md should be:\n%s", strings.Join(counted, "\n"))
		}
	})
}
