package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/resume"
)

// resumeFlags are shared by the commands that can be interrupted and run again.
type resumeFlags struct {
	State   string `placeholder:"FILE" help:"Where to keep progress until the work is done (default: in the user's cache directory)."`
	Restart bool   `help:"Start from the beginning, though an earlier run was interrupted."`
}

func (f resumeFlags) open(con *console, job string) (*resume.State, error) {
	state, err := resume.Open(f.State, job)
	if err != nil {
		return nil, err
	}
	if f.Restart {
		state.Restart()
	}
	if state.Resumes() {
		fmt.Fprintf(con.stderr, "Resuming from %s (--restart starts again).\n", state.Path())
	}
	return state, nil
}

// resumable adds to the error that ended a job what the user can do next.
func resumable(con *console, state *resume.State, err error) error {
	if con.ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if len(state.Owed) > 0 {
		err = fmt.Errorf("%w\nUntil the copy is done, the target has no retention rules on: %s", err, strings.Join(state.Owed, ", "))
	}
	if state.Resumes() {
		err = fmt.Errorf("%w\nRun the same command again to resume.", err)
	}
	return err
}
