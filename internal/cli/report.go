package cli

import "io"

// printReport prints the report of a command that looks for faults, and returns errFindings if it has any.
func (con *console) printReport(report interface{ Text() string }, asJSON bool, findings int) (err error) {
	if asJSON {
		err = con.printJSON(report)
	} else {
		_, err = io.WriteString(con.stdout, report.Text())
	}
	if err == nil && findings > 0 {
		return errFindings
	}
	return err
}
