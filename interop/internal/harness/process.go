//go:build interop || bench

package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/testkit"
)

const (
	// Timeout bounds a job, and every wait for a condition.
	Timeout = 2 * time.Minute

	pollInterval = 100 * time.Millisecond
	stopTimeout  = 10 * time.Second // between SIGTERM and SIGKILL
	logTailSize  = 4000
)

// Lifetime returns a context that ends with the test, and also on the two occasions that skip a test's clean-up:
// an interrupt, and shortly before "go test" times out.
func Lifetime(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	if deadline, ok := t.Deadline(); ok {
		ctx, stop = context.WithDeadline(ctx, deadline.Add(-2*stopTimeout))
		t.Cleanup(stop)
	}
	return ctx
}

// Await polls until unmet returns nil. If that takes longer than Timeout, it returns the last reason.
func Await(ctx context.Context, unmet func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for {
		err := unmet()
		if err == nil || errors.Is(err, errExited) {
			return err
		}
		if parallel.Sleep(ctx, pollInterval) != nil {
			return fmt.Errorf("gave up waiting: %w", err)
		}
	}
}

// Command returns a command in a process group of its own, which gets SIGTERM when ctx ends.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "PYTHONUTF8=1", "PYTHONFAULTHANDLER=1", "TZ=UTC", "GOPROXY_OPT_CONFIRM_WAIT_SECONDS=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	return cmd
}

// A Process is a program that runs beside a test. It ends with its context or the test, which waits for that.
type Process struct {
	cmd    *exec.Cmd
	log    string
	cancel context.CancelFunc
	exited chan struct{}
}

func newProcess(ctx context.Context, t *testing.T, program string, args ...string) *Process {
	ctx, cancel := context.WithCancel(ctx)
	log := filepath.Join(t.TempDir(), "log")
	return &Process{cmd: Command(ctx, program, args...), log: log, cancel: cancel, exited: make(chan struct{})}
}

// Start starts a program.
func Start(ctx context.Context, t *testing.T, program string, args ...string) (*Process, error) {
	p := newProcess(ctx, t, program, args...)
	return p, p.start(t)
}

func (p *Process) start(t *testing.T) error {
	log, err := os.Create(p.log)
	if err != nil {
		return err
	}
	defer log.Close()
	p.cmd.Stderr = log
	if err := p.cmd.Start(); err != nil {
		return fmt.Errorf("%w (has interop/setup.sh run?)", err)
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()                                      // An early exit shows as a call that fails.
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // Its own group holds any workers that it left.
	}()
	t.Cleanup(p.Stop)
	return nil
}

// Stop ends the process and waits for that.
func (p *Process) Stop() {
	p.cancel()
	<-p.exited
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

var errExited = errors.New("the process has exited")

// Exited returns an error if the process has ended. Such an error ends an Await.
func (p *Process) Exited() error {
	select {
	case <-p.exited:
		return p.Explain(fmt.Errorf("%w: %s", errExited, p.cmd.ProcessState))
	default:
		return nil
	}
}

// Log returns what the process has written to standard error.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Explain adds the end of the process's log to err, unless that is nil.
func (p *Process) Explain(err error) error {
	if err == nil {
		return nil
	}
	log := p.Log()
	return fmt.Errorf("%w\n%s logged:\n%s", err, filepath.Base(p.cmd.Path), log[max(0, len(log)-logTailSize):])
}

// A Python is a script that answers each line of JSON with another, so that Salt is imported only once.
type Python struct {
	*Process
	questions *json.Encoder
	answers   *json.Decoder
}

// StartPython runs the release's interpreter with the given arguments.
func StartPython(ctx context.Context, t *testing.T, release Release, args ...string) *Python {
	p := newProcess(ctx, t, release.Program("python"), args...)
	stdin, err := p.cmd.StdinPipe()
	testkit.Must(t, err)
	stdout, err := p.cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, p.start(t))
	return &Python{Process: p, questions: json.NewEncoder(stdin), answers: json.NewDecoder(stdout)}
}

// Ask sends one line and reads one.
func (p *Python) Ask(question, answer any) error {
	err := p.questions.Encode(question)
	if err == nil {
		err = p.answers.Decode(answer)
	}
	if errors.Is(err, io.EOF) { // Only its exit closes the pipe, and the status tells why.
		<-p.exited
		return p.Exited()
	}
	return p.Explain(err)
}

// BuildGoproxy builds this checkout's binary, and returns its path.
func BuildGoproxy(ctx context.Context, t *testing.T) string {
	binary, err := buildIn(ctx, t.TempDir())
	testkit.Must(t, err)
	return binary
}

func buildIn(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "goproxy")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "goproxy/cmd/goproxy").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build goproxy: %w\n%s", err, out)
	}
	return binary, nil
}

// Main runs a package's tests. First it sets binary to a function that builds this checkout for the first test that asks.
func Main(m *testing.M, binary *func(*testing.T) string) {
	dir, err := os.MkdirTemp("", "goproxy")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	build := sync.OnceValues(func() (string, error) { return buildIn(context.Background(), dir) })
	*binary = func(t *testing.T) string {
		t.Helper()
		path, err := build()
		testkit.Must(t, err)
		return path
	}
	m.Run()
}
