package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// CheckMonotonic refuses a function of GROUP BY unless it keeps the order of its column, for only
// then are the rows of a group next to each other.
func (s *Selection) CheckMonotonic() error { return checkMonotonic(s.outputs[0].selector) }

func checkMonotonic(s selector) error {
	switch s := s.(type) {
	case wholeColumn:
		return nil
	case *scalarCall:
		if !s.function.IsMonotonic() || slices.ContainsFunc(s.args[1:], isVariable) {
			return cqlerr.Invalidf("Only monotonic functions are supported in the GROUP BY clause. Got: %s ", s.signature())
		}
		return checkMonotonic(s.args[0])
	}
	return cqlerr.Invalidf("Only column names and monotonic scalar functions are supported in the GROUP BY clause.")
}

func isConstant(s selector) bool {
	_, ok := s.(constant)
	return ok
}

func isVariable(s selector) bool { return !isConstant(s) }

// signature is that of the function, with its constant arguments marked as Cassandra marks them.
func (s *scalarCall) signature() string {
	if !slices.ContainsFunc(s.args, isConstant) {
		return s.function.String()
	}
	params := make([]string, len(s.args))
	for i, arg := range s.args {
		if params[i] = s.function.Params[i].String(); isConstant(arg) {
			params[i] += "(constant)"
		}
	}
	return fmt.Sprintf("system.%s : (%s) -> %s", types.QuoteIdentifier(s.function.Name), strings.Join(params, ", "), s.function.Result)
}
