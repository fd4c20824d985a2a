package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Ebb says how to run Ebb.
type Ebb struct {
	Dir   string   // from WorkDir
	Cores string   // as for Pin
	Flags []string // for ebb serve, beyond the address and the data directory
	// Binary is the program to run. Empty means one that is built from this checkout.
	Binary string
}

var readyLine = regexp.MustCompile(`msg=ready listen=(\S+) `)

// Start starts Ebb with no data, and waits until it is ready.
func (e Ebb) Start(ctx context.Context) (*Server, error) {
	binary, logPath := e.Binary, filepath.Join(e.Dir, "ebb.log")
	if binary == "" {
		binary = filepath.Join(e.Dir, "ebb")
		build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/ebbdb/ebb/cmd/ebb")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if _, err := output(build); err != nil {
			return nil, err
		}
	}
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	s := &Server{Name: "Ebb", DataDir: filepath.Join(e.Dir, "ebb-data")}
	args := []string{"--cpu-list", e.Cores, binary, "serve", "--listen", "127.0.0.1:0", "--data", s.DataDir}
	cmd := exec.Command("taskset", append(args, e.Flags...)...)
	cmd.Stdout, cmd.Stderr = log, log
	// Ebb takes flags from these variables too, and the figures must be those of its defaults.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "EBB_") })
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var exitErr error
	exited := make(chan struct{})
	go func() {
		exitErr = cmd.Wait()
		close(exited)
	}()

	s.pid = cmd.Process.Pid
	s.maintain = func(_ context.Context, verb, keyspace string) error { return s.Exec(verb + " " + keyspace) }
	s.stop = func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		<-exited
		if exitErr != nil {
			text, _ := os.ReadFile(logPath)
			exitErr = fmt.Errorf("ebb serve: %w\n%s", exitErr, text)
		}
		return errors.Join(exitErr, os.RemoveAll(s.DataDir))
	}
	if s.Address, err = awaitReady(ctx, logPath, exited); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

// awaitReady returns the address that Ebb logs.
func awaitReady(ctx context.Context, logPath string, exited <-chan struct{}) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		text, err := os.ReadFile(logPath)
		if err != nil {
			return "", err
		}
		if match := readyLine.FindSubmatch(text); match != nil {
			return string(match[1]), nil
		}
		select {
		case <-exited:
			return "", errors.New("Ebb did not start")
		case <-ctx.Done():
			return "", fmt.Errorf("wait for Ebb: %w", ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}
