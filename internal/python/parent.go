package python

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"goproxy/templates"
	"goproxy/value"
)

// launcher is in the syntax of every Python, so that an old one can say that it is too old.
const launcher = `import sys
if sys.version_info < (3, 9):
    sys.exit("this is Python %d.%d, and goproxy needs 3.9 or later" % sys.version_info[:2])
sys.path[:] = [sys.argv[1]] + [folder for folder in sys.path if folder]
from goproxy_bridge import parent
del sys.path[0]
parent.main(sys.argv.pop())`

// parentWait is how long the parent may take over a fork, or over its own start or end.
const parentWait = 30 * time.Second

var errParentLost = errors.New("the parent of the Python workers has ended")

// parent is the process that has imported the modules. The pool's lock guards it.
type parent struct {
	command *exec.Cmd
	control *channel
	stderr  lastBytes
}

// lastBytes keeps the end of what is written to it.
type lastBytes struct{ text []byte }

func (l *lastBytes) Write(p []byte) (int, error) {
	l.text = append(l.text[max(0, len(l.text)-4096):], p...)
	return len(p), nil
}

// report is any message of the parent's.
type report struct {
	Error  string
	Frames []frame

	Names, Proxies []string
	Varies         bool
	Functions      []struct {
		Name, Doc string
		At        frame
		Params    []struct{ Name, Stars, Default string }
	}

	PID, Status int
}

func (p *Pool) startParent(ctx context.Context) (*parent, []*Module, error) {
	if err := p.writeFiles(); err != nil {
		return nil, nil, fmt.Errorf("copying the users' Python: %w", err)
	}
	control, theirs, err := newChannel()
	if err != nil {
		return nil, nil, err
	}
	started := &parent{command: exec.Command(p.Interpreter, "-B", "-c", launcher, p.folder), control: control}
	command := started.command
	command.Env = append(os.Environ(), "PYTHONHASHSEED=0") // a set's order must not change the config from run to run
	command.ExtraFiles, command.Stderr, command.WaitDelay = []*os.File{theirs}, &started.stderr, 100*time.Millisecond
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is goproxy's to handle
	err = command.Start()
	if theirs.Close(); err != nil {
		control.Close()
		return nil, nil, &InterpreterError{p.Interpreter, cmp.Or(errors.Unwrap(err), err)}
	}
	modules, err := p.importAll(ctx, started)
	if err != nil {
		started.kill()
		return nil, nil, err
	}
	return started, modules, nil
}

// InterpreterError reports an interpreter that is missing, too old or no Python.
type InterpreterError struct {
	Interpreter string
	Err         error
}

func (e *InterpreterError) Error() string {
	return fmt.Sprintf("cannot run %s: %v", e.Interpreter, e.Err)
}
func (e *InterpreterError) Unwrap() error { return e.Err }

// ImportError reports a module that could not be imported.
type ImportError struct {
	Spec
	Err error
}

func (e *ImportError) Error() string { return e.Err.Error() }
func (e *ImportError) Unwrap() error { return e.Err }

func (p *Pool) importAll(ctx context.Context, from *parent) (modules []*Module, _ error) {
	defer context.AfterFunc(ctx, func() { from.control.Close() })()
	next := func(wait time.Duration) (r report, err error) {
		_ = from.control.SetDeadline(time.Now().Add(wait)) // if it is closed, receive says so
		if err = from.control.receive(&r); err != nil {
			err = cmp.Or(context.Cause(ctx), p.whySilent(from, err))
		}
		return r, err
	}
	specs := value.Map(p.code.Modules, func(s Spec) Spec { s.File = p.pathOf(s.File); return s })
	if _, err := next(parentWait); err != nil {
		return nil, &InterpreterError{p.Interpreter, err}
	}
	_ = from.control.send(map[string]any{"memory": p.MemoryMiB << 20, "path": value.Map(p.code.Path, p.pathOf), "modules": specs}) // next tells why it failed
	var faults []error
	for i, spec := range p.code.Modules {
		module := &Module{Spec: spec, Shown: cmp.Or(p.shown[p.pathOf(spec.File)], "Salt's "+spec.Name), number: i}
		r, err := next(p.Timeout)
		isLost := err != nil
		if r.Error != "" {
			err = p.locate(&exception{message: p.unhide(r.Error)}, r.Frames, func(string) bool { return false })
		}
		if err != nil {
			faults = append(faults, &ImportError{spec, placed(err, templates.Position{File: module.Shown})})
		}
		if isLost {
			return nil, errors.Join(faults...)
		}
		modules = append(modules, p.describe(module, r))
	}
	_, err := next(parentWait)
	return modules, errors.Join(append(faults, err)...)
}

// whySilent ends a parent that has not answered, and tells why it has not.
func (p *Pool) whySilent(from *parent, err error) error {
	if from.kill(); errors.Is(err, os.ErrDeadlineExceeded) {
		return p.errTimeout()
	}
	said := bytes.TrimSpace(from.stderr.text)
	if len(said) == 0 {
		return fmt.Errorf("the process has ended (%v)", from.command.ProcessState)
	}
	return errors.New(strings.ToValidUTF8(string(said[bytes.LastIndexByte(said, '\n')+1:]), "?"))
}

func (p *Pool) describe(m *Module, r report) *Module {
	m.Names, m.Varies, m.proxies = r.Names, r.Varies, r.Proxies
	for _, f := range r.Functions {
		function := &Function{Module: m, Name: f.Name, Doc: f.Doc, At: templates.Position{File: m.Shown}}
		if shown, isOwn := p.shown[f.At.File]; isOwn {
			function.At = templates.Position{File: shown, Line: f.At.Line}
		}
		for _, param := range f.Params {
			fallback, _ := value.ParseJSON(param.Default) // only for show, so None will do
			described := value.Optional(param.Name, fallback)
			switch {
			case param.Stars == "*":
				described = value.Rest(param.Name)
			case param.Stars == "**":
				described = value.Extra(param.Name)
			case param.Default == "":
				described = value.Required(param.Name)
			}
			function.Params = append(function.Params, described)
		}
		m.Functions = append(m.Functions, function)
	}
	return m
}

func (p *parent) ask(verb string, number int, files ...*os.File) (r report, err error) {
	if err = p.control.SetDeadline(time.Now().Add(parentWait)); err == nil {
		err = p.control.send([]any{verb, number}, files...)
	}
	if err == nil {
		err = p.control.receive(&r)
	}
	if err != nil {
		p.control.Close() // a late answer would be taken for the next
		return r, fmt.Errorf("%w: %w", errParentLost, err)
	}
	return r, nil
}

// close has the parent end its workers and itself.
func (p *parent) close() {
	_ = p.control.CloseWrite()
	_ = p.control.SetDeadline(time.Now().Add(parentWait))
	_, _ = io.Copy(io.Discard, p.control) // until it has ended
	p.kill()
}

func (p *parent) kill() {
	if p.command.ProcessState == nil {
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) // it may have ended already
		_ = p.command.Wait()
	}
	p.control.Close()
}

// process is a fork of the parent.
type process struct {
	*channel
	parent   *parent
	pid      int
	lifeline *channel // never written: the worker dies when it closes
}

func (p *parent) fork(ctx context.Context) (*process, error) {
	conn, theirs, err := newChannel()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	lifeline, theirLine, err := newChannel()
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	defer theirLine.Close()
	level := pythonInfo
	if slog.Default().Enabled(ctx, slog.LevelDebug) {
		level = pythonDebug
	}
	r, err := p.ask("fork", level, theirs, theirLine)
	if r.Error != "" {
		err = fmt.Errorf("starting a Python worker: %s", r.Error)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close(), lifeline.Close())
	}
	return &process{channel: conn, parent: p, pid: r.PID, lifeline: lifeline}, nil
}

// end leaves a worker whose parent has died to its lifeline, since its id may be another's by now.
func (w *process) end() (status int) {
	r, _ := w.parent.ask("end", w.pid)
	w.Close()
	w.lifeline.Close()
	return r.Status
}
