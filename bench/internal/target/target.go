// Package target starts and stops the servers that are measured, and gives them their cores.
// It needs Linux: taskset and /proc.
package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// Server is a server under measurement.
type Server struct {
	Name    string
	Address string
	// DataDir holds the server's files: for Cassandra the tables alone, for Ebb everything.
	DataDir string

	pid      int // zero if it is not ours
	stop     func() error
	maintain func(ctx context.Context, verb, keyspace string) error
}

// Running describes a server that somebody else started. It is neither pinned nor stopped, and its
// CPU time reads as zero.
func Running(name, address string) *Server {
	notOurs := func(context.Context, string, string) error { return fmt.Errorf("%s was not started here", name) }
	return &Server{Name: name, Address: address, stop: func() error { return nil }, maintain: notOurs}
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() error { return s.stop() }

// Flush writes a keyspace's memtables to files.
func (s *Server) Flush(ctx context.Context, keyspace string) error {
	return s.maintain(ctx, "flush", keyspace)
}

// Compact runs a major compaction of a keyspace.
func (s *Server) Compact(ctx context.Context, keyspace string) error {
	return s.maintain(ctx, "compact", keyspace)
}

// Exec runs statements in turn.
func (s *Server) Exec(statements ...string) error {
	c, err := client.Dial(s.Address, client.Options{Version: wire.V4, Timeout: time.Hour})
	if err != nil {
		return err
	}
	defer c.Close()
	for _, statement := range statements {
		if _, err := c.Query(statement, client.Params{}); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// Pin confines the server to a list of cores in taskset's form, such as "0" or "0,1".
func (s *Server) Pin(cores string) error {
	if s.pid == 0 {
		return nil
	}
	return Pin(s.pid, cores)
}

// Pin confines every thread of a process to a list of cores.
func Pin(pid int, cores string) (err error) {
	// It fails if a thread ends while it is going through them.
	for range 5 {
		if _, err = output(exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", cores, strconv.Itoa(pid))); err == nil {
			break
		}
	}
	return err
}

// CPUTime returns the user and system time that the server has used.
func (s *Server) CPUTime() (time.Duration, error) {
	if s.pid == 0 {
		return 0, nil
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.pid))
	if err != nil {
		return 0, err
	}
	// They are the 12th and 13th fields after the command's name, in hundredths of a second.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system time.Duration
	if _, err := fmt.Sscan(strings.Join(fields[11:], " "), &user, &system); err != nil {
		return 0, err
	}
	return (user + system) * 10 * time.Millisecond, nil
}

// PeakMemory returns the most bytes that the server has had resident.
func (s *Server) PeakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	if err != nil {
		return 0, err
	}
	var kibibytes int64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}

// WorkDir makes a new directory in parent, which must be on a real disk, or syncs would cost nothing.
// An empty parent means the user's cache directory. The caller removes it.
func WorkDir(parent string) (dir string, err error) {
	if parent == "" {
		if parent, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	if parent, err = filepath.Abs(parent); err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	kind, err := output(exec.Command("stat", "--file-system", "--format=%T", parent))
	if err != nil {
		return "", err
	}
	if kind == "tmpfs" || kind == "ramfs" {
		return "", fmt.Errorf("%s is in memory: choose a directory on a disk", parent)
	}
	return os.MkdirTemp(parent, "ebb-bench-")
}

func moduleRoot() (string, error) {
	return output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ebbdb/ebb"))
}

// output runs cmd and returns what it prints, or an error with what it complained of.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%v: %w\n%s", cmd, err, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}
