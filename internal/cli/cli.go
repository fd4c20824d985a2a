// Package cli is the ebb command: its flags, its messages and its exit status. Each subcommand has
// a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ebbdb/ebb/internal/tools/human"
)

// Exit statuses.
const (
	exitOK        = 0
	exitFindings  = 1
	exitCannotRun = 2
)

// errFindings is returned by a command that ran, and has printed findings.
var errFindings = errors.New("findings")

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the database server."`
	Audit   auditCommand   `cmd:"" help:"Find the rows of a table that will not expire as they should."`
	Lint    lintCommand    `cmd:"" help:"Check CQL files or a live schema for mistakes with TTLs."`
	Rewrite rewriteCommand `cmd:"" help:"Change the expiry of the data that a table already holds."`
	Copy    copyCommand    `cmd:"" help:"Copy a keyspace or a table between servers, with every timestamp and expiry."`
}

// Run runs the command that args name, until it is done or ctx ends, and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	helped := false
	parser := kong.Must(&commands{},
		kong.Name("ebb"),
		kong.Description("Ebb is a database for data that expires. It speaks Cassandra's CQL and native protocol."),
		kong.DefaultEnvars("EBB"),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { helped = true }),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if helped {
		return exitOK
	}
	if err != nil {
		fmt.Fprintf(stderr, "ebb: %v\nRun \"ebb --help\" for usage.\n", err)
		return exitCannotRun
	}
	err = command.Run(&console{ctx: ctx, stdin: os.Stdin, stdout: stdout, stderr: stderr})
	if errors.Is(err, errFindings) {
		return exitFindings
	}
	if err != nil {
		// An error may quote a stored key, or a server's words.
		for line := range strings.SplitSeq("ebb: "+err.Error(), "\n") {
			fmt.Fprintln(stderr, human.Safe(line))
		}
		return exitCannotRun
	}
	return exitOK
}
