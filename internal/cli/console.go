package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/ebbdb/ebb/internal/tools/human"
)

// console is what a subcommand's Run is given besides its flags. Results go to stdout; questions,
// progress and logs go to stderr.
type console struct {
	// ctx ends when the user asks the command to stop.
	ctx            context.Context
	stdin          *os.File
	stdout, stderr io.Writer
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (con *console) printJSON(result any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	_, err := io.WriteString(con.stdout, human.SafeJSON(encoded.String()))
	return err
}

// yesFlag belongs to each command that destroys data.
type yesFlag struct {
	Yes bool `short:"y" help:"Go ahead without asking."`
}

// confirm returns nil if the user agrees, or gave --yes.
func (f yesFlag) confirm(con *console, question string) error {
	if f.Yes {
		return nil
	}
	if !isTerminal(con.stdin) {
		return errors.New("nothing was changed: there is no terminal to ask on, so give --yes")
	}
	answer, err := con.ask(question+" [y/N] ", func() ([]byte, error) { return bufio.NewReader(con.stdin).ReadBytes('\n') })
	if answer = strings.ToLower(strings.TrimSpace(answer)); err != nil || answer != "y" && answer != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}

// askSecret reads a line from the terminal without showing it.
func (con *console) askSecret(prompt string) (string, error) {
	fd := int(con.stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	secret, err := con.ask(prompt, func() ([]byte, error) { return term.ReadPassword(fd) })
	fmt.Fprintln(con.stderr)
	// An interrupted read would leave the echo off.
	return secret, errors.Join(err, term.Restore(fd, state))
}

// ask waits for read or for an interrupt, after which the process is about to end.
func (con *console) ask(prompt string, read func() ([]byte, error)) (string, error) {
	fmt.Fprint(con.stderr, prompt)
	var answer []byte
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(answer), err
	case <-con.ctx.Done():
		return "", con.ctx.Err()
	}
}
