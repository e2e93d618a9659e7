package python_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"goproxy/internal/python"
	"goproxy/internal/testkit"
	"goproxy/templates"
	"goproxy/value"
)

// host has one function, which stands for any name.
type host struct {
	pillar   *value.Dict
	function func(ctx context.Context, args value.Args) (any, error) // echoes if it is nil
	logged   []string
}

func (*host) Find(context.Context, python.Kind, string) (*python.Function, error) { return nil, nil }
func (*host) Names(context.Context, python.Kind) ([]string, error)                { return nil, nil }
func (h *host) Variable(python.Variable) *value.Dict                              { return h.pillar }
func (h *host) Log(_ context.Context, _ slog.Level, message string) {
	h.logged = append(h.logged, message)
}
func (*host) Trace() *templates.Trace { return nil }
func (h *host) ReadOnly() python.Host { return h }
func (*host) Finish(err error) error  { return err }

func (h *host) Call(ctx context.Context, _ python.Kind, _ string, args value.Args) (any, error) {
	if h.function == nil {
		return args.Positional[0], nil
	}
	return h.function(ctx, args)
}

var errHost = errors.New("the host has failed")

func codeOf(text string) python.Code {
	return python.Code{
		Files:   []python.File{{Name: "_modules/sample.py", Shown: "salt/sample.py", Text: text}},
		Modules: []python.Spec{{Kind: python.Modules, Name: "sample", File: "_modules/sample.py"}},
	}
}

func settings(t testing.TB) python.Settings {
	return python.Settings{Interpreter: testkit.Python(t), Workers: 1, Timeout: time.Minute, MemoryMiB: 200}
}

func start(t testing.TB) *python.Pool {
	t.Helper()
	pool, err := python.Start(t.Context(), settings(t), codeOf(testkit.ReadFile(t, "testdata/sample.py")))
	testkit.Must(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// job is a session on testdata/sample.py.
type job struct {
	*python.Session
	host
	t      testing.TB
	module *python.Module
}

func begin(t testing.TB, pool *python.Pool) *job {
	_, session := pool.Begin(t.Context(), python.Job)
	t.Cleanup(session.End)
	return &job{Session: session, host: host{pillar: &value.Dict{}}, t: t, module: pool.Modules()[0]}
}

func (j *job) try(ctx context.Context, name string, args ...any) (any, error) {
	return j.Run(ctx, &j.host, python.Request{Function: j.module.Function(name), Args: value.Args{Positional: args}})
}

func (j *job) must(name string, args ...any) any {
	j.t.Helper()
	result, err := j.try(j.t.Context(), name, args...)
	testkit.Must(j.t, err)
	return result
}

func (j *job) want(want, name string, args ...any) {
	j.t.Helper()
	if got := value.Repr(j.must(name, args...)); got != want {
		j.t.Errorf("%s%v: got %s, want %s", name, args, got, want)
	}
}
