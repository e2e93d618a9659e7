//go:build interop

package interop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const (
	saltPrograms = "../.tools/salt/bin"
	stopTimeout  = 10 * time.Second // between SIGTERM and SIGKILL
	logTailSize  = 4000
)

// lifetime returns a context that ends with the test, and also on the two occasions that skip a test's clean-up:
// an interrupt, and shortly before "go test" times out.
func lifetime(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	if deadline, ok := t.Deadline(); ok {
		ctx, stop = context.WithDeadline(ctx, deadline.Add(-2*stopTimeout))
		t.Cleanup(stop)
	}
	return ctx
}

// A process is one of Salt's programs. It ends with its context, and the test waits for that.
type process struct {
	cmd    *exec.Cmd
	log    *os.File
	exited chan struct{}
}

func newProcess(ctx context.Context, t *testing.T, program string, args ...string) (*process, error) {
	path, err := filepath.Abs(filepath.Join(saltPrograms, program))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, fmt.Errorf("run interop/setup.sh first: %w", err)
	}
	log, err := os.Create(filepath.Join(t.TempDir(), program+".log"))
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { log.Close() })
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), "PYTHONUTF8=1", "TZ=UTC")
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	return &process{cmd: cmd, log: log, exited: make(chan struct{})}, nil
}

func (p *process) start(t *testing.T) error {
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()                                      // An early exit shows as a call that fails.
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // Its own group holds any workers that it left.
	}()
	t.Cleanup(func() { <-p.exited })
	return nil
}

// explain adds the end of the process's log to err.
func (p *process) explain(err error) error {
	log, readErr := os.ReadFile(p.log.Name())
	tail := log[max(0, len(log)-logTailSize):]
	return errors.Join(fmt.Errorf("%w\n%s logged:\n%s", err, filepath.Base(p.cmd.Path), tail), readErr)
}

func startDaemon(ctx context.Context, t *testing.T, program string, args ...string) (*process, error) {
	p, err := newProcess(ctx, t, program, args...)
	if err != nil {
		return nil, err
	}
	return p, p.start(t)
}

// A python is a script that answers each line of JSON with another, so that Salt is imported only once.
type python struct {
	*process
	questions *json.Encoder
	answers   *json.Decoder
}

func startPython(ctx context.Context, t *testing.T, script string, args ...string) (*python, error) {
	p, err := newProcess(ctx, t, "python", append([]string{script}, args...)...)
	if err != nil {
		return nil, err
	}
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &python{process: p, questions: json.NewEncoder(stdin), answers: json.NewDecoder(stdout)}, p.start(t)
}

func (p *python) ask(question, answer any) error {
	err := p.questions.Encode(question)
	if err == nil {
		err = p.answers.Decode(answer)
	}
	if err != nil {
		return p.explain(err)
	}
	return nil
}
