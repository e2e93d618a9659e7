package python_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/python"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got %v, want %s", err, pattern)
	}
}

func TestStartSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	sound := settings(t)
	for text, want := range map[string]string{
		"\nimport not_installed":     `^salt/sample.py:2: ModuleNotFoundError: No module named 'not_installed'$`,
		"\n\ndef broken(:":           `^salt/sample.py:3: SyntaxError`,
		"import os; os._exit(4)":     `^salt/sample.py: the process has ended \(exit status 4\)$`,
		"large = bytearray(1 << 30)": `^salt/sample.py:1: MemoryError`,
	} {
		_, err := python.Start(t.Context(), sound, codeOf(text))
		wantError(t, err, want)
	}

	hasty, missing, old := sound, sound, sound
	hasty.Timeout, missing.Interpreter, old.Interpreter = 50*time.Millisecond, "/no/python", filepath.Join(t.TempDir(), "python")
	_, err := python.Start(t.Context(), hasty, codeOf("while True: pass"))
	wantError(t, err, `^salt/sample.py: .*longer than the limit of 50ms`)
	_, err = python.Start(t.Context(), missing, python.Code{})
	wantError(t, err, `^cannot run /no/python: no such file`)

	script := "#!/bin/sh\nexec '" + sound.Interpreter + "' -c \"import sys; sys.version_info = (3, 8, 0)\n$3\"\n"
	syscall.ForkLock.RLock() // a child that had the file open would keep it from being run
	testkit.Must(t, os.WriteFile(old.Interpreter, []byte(script), 0o700))
	syscall.ForkLock.RUnlock()
	_, err = python.Start(t.Context(), old, python.Code{})
	wantError(t, err, `this is Python 3.8, and goproxy needs 3.9 or later$`)
}

func TestNothingThatAModuleKeepsReachesAnotherSession(t *testing.T) {
	t.Parallel()
	pool := start(t)
	first := begin(t, pool)
	first.must("keep", "a")
	first.want("['a', 'b', 'a', 'b']", "keep", "b")
	function := first.must("run", "result = lambda: 1")
	first.End()
	second := begin(t, pool)
	second.want("['c', 'c']", "keep", "c")
	_, err := second.try(t.Context(), "echo", function)
	wantError(t, err, "worker that this object belongs to has ended")
}

func TestAFaultFailsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	j := begin(t, start(t))
	for source, want := range map[string]string{
		"sys.exit(2)":                             `^salt/sample.py:25: SystemExit: 2$`,
		"os._exit(5)":                             `^salt/sample.py:23: .*exited with status 5$`,
		"os.kill(os.getpid(), 9)":                 `signal 9`,
		"os.closerange(3, 99)":                    `^salt/sample.py:23: the Python worker`,
		"while True: kept.append(bytes(9 << 20))": `may use 200 MiB`,
		"def f(): f()\nf()":                       `RecursionError`,
	} {
		_, err := j.try(t.Context(), "run", source)
		wantError(t, err, want)
		j.want("1", "echo", 1)
	}
}

func TestOnlyPythonsOwnTimeIsLimited(t *testing.T) {
	t.Parallel()
	pool := start(t)
	j := begin(t, pool)
	pool.Timeout = 50 * time.Millisecond
	_, err := j.try(t.Context(), "hang")
	wantError(t, err, `^salt/sample.py:\d+: .*longer than the limit of 50ms \(python_timeout_seconds\)`)

	pool.Timeout = 2 * time.Second
	j.function = func(context.Context, value.Args) (any, error) {
		time.Sleep(pool.Timeout + time.Millisecond)
		return nil, nil
	}
	j.must("call_back", 1)

	ctx, cancel := context.WithCancelCause(t.Context())
	j.function = func(context.Context, value.Args) (any, error) { cancel(errHost); return nil, nil }
	if _, err := j.try(ctx, "run", "call_back(1); hang()"); !errors.Is(err, errHost) {
		t.Errorf("got %v", err)
	}
	j.want("1", "echo", 1)
}

func TestOutputThreadsAndChildrenDoNoHarm(t *testing.T) {
	t.Parallel()
	j := begin(t, start(t))
	j.want("[4, 9]", "in_processes")
	j.want("4950", "in_threads")
	j.want("True", "run", "child = os.fork(); result = child > 0 and os.waitpid(child, 0)[1] == 0")
	j.must("run", `os.write(1, b'x' * 200000); os.write(2, b'x' * 200000); print('one', 2); print('two\nlines', file=sys.stderr, end='')`)
	if want := []string{"one 2", "two\nlines"}; !slices.Equal(j.logged, want) {
		t.Errorf("got %q, want %q", j.logged, want)
	}
	j.must("run", "for n in range(5000): print(n)")
	if len(j.logged) != 1001 || j.logged[1000] != "further output is left out" {
		t.Errorf("got %d messages", len(j.logged))
	}
}

func TestADeadParentIsStartedAgain(t *testing.T) {
	t.Parallel()
	pool := start(t)
	first := begin(t, pool)
	parent := first.must("run", "result = os.getppid()").(int)
	testkit.Must(t, syscall.Kill(parent, syscall.SIGKILL))
	first.want("1", "echo", 1)
	first.End()
	second := begin(t, pool)
	second.want("True", "run", "result = os.getppid() != args[0]", parent)

	file := value.Str(second.must("run", "result = __file__"))
	pool.Close()
	if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the private folder is still there: %v", err)
	}
}

func TestWorkersAreBoundedWithoutDeadlock(t *testing.T) {
	t.Parallel()
	pool := start(t)
	holder, waiter := begin(t, pool), begin(t, pool)
	holder.must("echo", 1)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := waiter.try(ctx, "echo", 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second job has got a worker: %v", err)
	}

	ctx = t.Context()
	for range 10 { // more than there are slots, each within the last
		nested := begin(t, pool)
		ctx, nested.Session = pool.Begin(ctx, python.Brief)
		nested.want("1", "echo", 1)
		defer nested.End()
	}

	resume := holder.Lend()
	waiter.want("1", "echo", 1)
	resume()
	holder.want("1", "echo", 1)
}

func TestTheBridgesOwnTests(t *testing.T) {
	t.Parallel()
	output, err := exec.CommandContext(t.Context(), testkit.Python(t), "-B", "-m", "unittest", "discover", "-s", "tests", "-t", ".").CombinedOutput()
	if err != nil || !regexp.MustCompile(`Ran [1-9]`).Match(output) {
		t.Errorf("%v\n%s", err, output)
	}
}
