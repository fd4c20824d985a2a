package cli

import (
	"io"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/human"
)

// printReport prints the report of a command that looks for faults, and returns errFindings if it has any.
func (con *console) printReport(report interface{ Text() string }, asJSON bool, findings int) error {
	text := report.Text()
	if asJSON {
		var encoded strings.Builder
		if err := (&console{stdout: &encoded}).printJSON(report); err != nil {
			return err
		}
		text = human.SafeJSON(encoded.String())
	}
	if _, err := io.WriteString(con.stdout, text); err != nil || findings == 0 {
		return err
	}
	return errFindings
}
