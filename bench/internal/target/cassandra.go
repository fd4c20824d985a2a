package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// Cassandra says how to run Apache Cassandra, through scripts/cassandra. The script's other
// settings, such as CASSANDRA_TUNED, pass through from the environment.
type Cassandra struct {
	Dir   string // from WorkDir
	Cores string // as for Pin. The JVM sizes its thread pools by those that it starts with.
	Port  int    // it also takes the next one, and the 101st after
	Heap  string // empty means 8G
}

// Start starts a node with no data, and waits until it is ready.
func (c Cassandra) Start(ctx context.Context) (*Server, error) {
	root, err := moduleRoot()
	if err != nil {
		return nil, err
	}
	home := filepath.Join(c.Dir, "cassandra")
	if err := borrowJars(home); err != nil {
		return nil, err
	}
	script := func(ctx context.Context, args ...string) (string, error) {
		args = append([]string{"--cpu-list", c.Cores, filepath.Join(root, "scripts", "cassandra")}, args...)
		cmd := exec.CommandContext(ctx, "taskset", args...)
		cmd.Env = append(os.Environ(),
			"CASSANDRA_DIR="+home, "CASSANDRA_PORT="+strconv.Itoa(c.Port), "CASSANDRA_HEAP="+cmp.Or(c.Heap, "8G"))
		return output(cmd)
	}
	s := &Server{
		Name:    "Cassandra",
		Address: fmt.Sprintf("127.0.0.1:%d", c.Port),
		DataDir: filepath.Join(home, "node1", "data"),
		stop: func() error {
			_, err := script(context.WithoutCancel(ctx), "wipe")
			return err
		},
		maintain: func(ctx context.Context, verb, keyspace string) error {
			_, err := script(ctx, "nodetool", "1", verb, keyspace)
			return err
		},
	}
	var pid string
	if _, err = script(ctx, "start"); err == nil {
		pid, err = script(ctx, "pid")
	}
	if err == nil {
		s.pid, err = strconv.Atoi(pid)
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

// borrowJars links home to the jars in the script's usual directory, if any, to save a download.
func borrowJars(home string) error {
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	cache, _ := os.UserCacheDir()
	libs, _ := filepath.Glob(filepath.Join(cache, "ebb-cassandra", "lib-*[0-9]"))
	for _, lib := range libs {
		if err := os.Symlink(lib, filepath.Join(home, filepath.Base(lib))); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}
