package endtoend

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// executable returns the path of ebb, which it builds the first time.
var executable func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "ebb-binary")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	executable = sync.OnceValues(func() (string, error) { return build(dir) })
	m.Run()
}

func build(dir string) (string, error) {
	// The tests import neither, so only reading them tells go test to forget a result when they change.
	for _, source := range []string{"../../cmd/ebb", "../../internal/cli"} {
		if _, err := os.ReadDir(source); err != nil {
			return "", err
		}
	}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", dir, "../../cmd/ebb").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return filepath.Join(dir, "ebb"), nil
}

// process is a run of ebb serve.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
	address string
}

// launch runs ebb serve on a free port, with dir as its working, home and temporary directory.
// A setting is a flag or a variable, as in --sync=periodic or EBB_SYNC=periodic.
func launch(t *testing.T, dir string, settings ...string) *process {
	t.Helper()
	path, err := executable()
	must(t, err)
	cmd := exec.Command(path, "serve", "--listen=127.0.0.1:0")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}
	for _, setting := range settings {
		if strings.HasPrefix(setting, "--") {
			cmd.Args = append(cmd.Args, setting)
		} else {
			cmd.Env = append(cmd.Env, setting)
		}
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())

	p := &process{t: t, cmd: cmd, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the status is in ProcessState
	}()
	t.Cleanup(func() {
		p.signal(os.Kill)
		if log := p.log(); strings.Contains(log, "level=ERROR") || strings.Contains(log, "panic") || t.Failed() {
			t.Errorf("the server said:\n%s", log)
		}
	})
	return p
}

var readyLine = regexp.MustCompile(`msg=ready listen=(\S+) `)

// run launches a server and waits until it is ready.
func run(t *testing.T, dir string, settings ...string) *process {
	t.Helper()
	p := launch(t, dir, settings...)
	eventually(t, "the server is ready", func() bool {
		select {
		case <-p.exited:
			t.Fatalf("the server has ended: %v", p.cmd.ProcessState)
		default:
		}
		if ready := readyLine.FindStringSubmatch(p.log()); ready != nil {
			p.address = ready[1]
		}
		return p.address != ""
	})
	return p
}

func (p *process) log() string {
	text, err := os.ReadFile(p.logFile)
	must(p.t, err)
	return string(text)
}

// signal sends a signal and returns the exit status.
func (p *process) signal(signal os.Signal) int {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		must(p.t, err)
	}
	return p.wait()
}

func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("the server has not ended")
	}
	return p.cmd.ProcessState.ExitCode()
}
