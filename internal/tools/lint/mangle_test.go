package lint

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cql"
)

// Fixes find their way in a statement by its words, so each statement is tried with words dropped,
// doubled and replaced. Whatever comes of it, a replacement that lint offers has to parse.
func TestMangledStatements(t *testing.T) {
	const tries = 60
	eachScript(t, func(t *testing.T, script string, opts Options) {
		random := rand.New(rand.NewPCG(1, 2))
		pieces := cql.Split(script)
		var schema strings.Builder
		for _, f := range pieces {
			if parsed, _ := f.Parse(); parsed.Statement != nil && (strings.HasPrefix(f.Text, "CREATE") || strings.HasPrefix(f.Text, "USE")) {
				schema.WriteString(f.Text + "\n")
			}
		}
		all := cql.Lexemes(script)
		for range tries {
			s := statement{}.with(pieces[random.IntN(len(pieces))].Text)
			at, other := random.IntN(len(s.lexemes)), all[random.IntN(len(all))].Text()
			mangled := s.mapped(func(i int) string {
				if text := s.lexemes[i].Text(); i != at {
					return text
				}
				return []string{"", other, s.lexemes[i].Text() + " " + other}[random.IntN(3)]
			})
			for _, f := range run(t, opts, schema.String()+mangled).Findings {
				if f.Fix.With != "" && s.parseAll(f.Fix.With) == nil {
					t.Errorf("for %s\nthis fix does not parse: %s", mangled, f.Fix.With)
				}
			}
		}
	})
}
