// Package cli is the ebb command: its flags, its messages and its exit status. Each subcommand has
// a file.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/alecthomas/kong"
)

// Exit statuses. Status 1 is kept for a command that ran and has findings to report.
const (
	exitOK        = 0
	exitCannotRun = 2
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Run the database server."`
}

// console is what a subcommand's Run is given besides its flags.
type console struct {
	// ctx ends when the user asks the command to stop.
	ctx    context.Context
	stderr io.Writer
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
	if err := command.Run(&console{ctx: ctx, stderr: stderr}); err != nil {
		fmt.Fprintf(stderr, "ebb: %v\n", err)
		return exitCannotRun
	}
	return exitOK
}
