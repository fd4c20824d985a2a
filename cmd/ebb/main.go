// Command ebb runs the Ebb database.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/ebbdb/ebb/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
