package state_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/state"
	"goproxy/internal/salt/top"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may name another
	m.Run()
}

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compile compiles s0.sls, where the files are s0.sls, s1.sls and so on.
func compile(t failer, dir string, files ...string) (_ *state.Program, warnings []string, err error) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(dir, "salt"), 0o700))
	for i, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, "salt", fmt.Sprintf("s%d.sls", i)), []byte(text), 0o600))
	}
	cfg, err := config.Load(dir, func(string) string { return dir }, nil)
	must(t, err)
	snapshot, err := tree.Load(context.Background(), cfg.FileRoots, nil)
	must(t, err)
	renderer := &render.Renderer{Config: cfg, Files: snapshot, Templates: templates.NewRenderer(), ID: "sw1"}
	renderer.Warn = func(at templates.Position, message string) {
		warnings = append(warnings, fmt.Sprint(at.Line, ": ", message))
	}
	program, err := state.Compile(context.Background(), renderer, []top.Match{{Env: "base", SLS: []string{"s0"}}}, state.CompileOptions{})
	return program, warnings, err
}

func program(t *testing.T, sls string) *state.Program {
	t.Helper()
	p, _, err := compile(t, t.TempDir(), sls)
	must(t, err)
	return p
}

// modules has the states m.change, m.keep, m.fail and m.mod_watch.
type modules struct {
	real   []string // the IDs of the calls that were not dry runs
	during func(state.Call)
}

func (*modules) HasState(name string) bool { return strings.HasPrefix(name, "m.") }

func (*modules) Call(context.Context, string, value.Args) (any, error) { return true, nil }

func (m *modules) RunState(_ context.Context, call state.Call) state.Result {
	if m.during != nil {
		m.during(call)
	}
	if !call.DryRun && call.Function != "m.mod_watch" {
		m.real = append(m.real, call.ID)
	}
	switch {
	case call.Function == "m.fail":
		return state.Result{}
	case call.Function == "m.keep":
		return state.Result{Outcome: state.Succeeded}
	case call.DryRun:
		return state.Result{Outcome: state.Pending, Changes: value.NewDict("a", 1)}
	}
	return state.Result{Outcome: state.Succeeded, Changes: value.NewDict("a", 1)}
}

func TestAnyRequisitesGiveEachStateOneResultAndAtMostOneRealCall(t *testing.T) {
	dir := t.TempDir()
	requisite := rapid.SampledFrom(strings.Fields(`require watch prereq onchanges onfail listen require_any watch_any
		onchanges_any onfail_any onfail_all require_in watch_in prereq_in onchanges_in onfail_in listen_in`))
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 7).Draw(t, "states")
		var sls strings.Builder
		for i := range count {
			fmt.Fprintf(&sls, "s%d:\n  m.%s:\n  - test: false\n", i, rapid.SampledFrom([]string{"change", "keep", "fail"}).Draw(t, "function"))
			for _, word := range rapid.SliceOfN(requisite, 0, 3).Draw(t, "requisites") {
				fmt.Fprintf(&sls, "  - %s: [s%d]\n", word, rapid.IntRange(0, count-1).Draw(t, "target"))
			}
		}
		p, _, err := compile(t, dir, sls.String())
		must(t, err)

		dry := &modules{during: func(call state.Call) {
			if !call.DryRun {
				t.Fatalf("a dry run called %s of %s for real in\n%s", call.Function, call.ID, &sls)
			}
		}}
		p.Run(t.Context(), dry, state.RunOptions{DryRun: true})

		wet := &modules{}
		results, _ := p.Run(t.Context(), wet, state.RunOptions{})
		if slices.Sort(wet.real); len(slices.Compact(slices.Clone(wet.real))) != len(wet.real) {
			t.Fatalf("the real calls were %v in\n%s", wet.real, &sls)
		}
		for i := range count {
			if !slices.ContainsFunc(results.Keys(), func(tag any) bool { return strings.HasPrefix(value.Str(tag), fmt.Sprintf("m_|-s%d_", i)) }) {
				t.Fatalf("s%d has no result in\n%s", i, &sls)
			}
		}
	})
}

func TestNoStateStartsOnceTheJobIsStopped(t *testing.T) {
	p := program(t, `
first: m.change
second: m.change
rollback: {m.change: [{onfail: [second]}]}
agent: {m.keep: [{listen: [first]}]}
`)
	ctx, stop := context.WithCancelCause(t.Context())
	calls := 0
	results, ok := p.Run(ctx, &modules{during: func(state.Call) { calls++; stop(errors.New("interrupted")) }}, state.RunOptions{FailHard: true})
	const stopped = "State was not run because the job was stopped: interrupted"
	if got := strings.Count(value.Repr(results), stopped); ok || calls != 1 || got != 4 {
		t.Errorf("%d calls, %d stopped states and success %v: %s", calls, got, ok, value.Repr(results))
	}
}

func TestRetryWaitsAndEndsWithTheJob(t *testing.T) {
	p := program(t, "flaky: {m.fail: [{retry: {attempts: 100, interval: 60}}]}")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		m := &modules{}
		if _, ok := p.Run(ctx, m, state.RunOptions{}); ok || len(m.real) != 3 {
			t.Errorf("got %d attempts and success %v, want 3 and a failure", len(m.real), ok)
		}
	})
}

func TestAFunctionCannotChangeTheProgram(t *testing.T) {
	p := program(t, "a: {m.keep: [{vlans: [10]}]}")
	m := &modules{during: func(call state.Call) {
		vlans, _ := call.Args.Get("vlans").(*value.List)
		if vlans.Append(20); len(vlans.Items) != 2 {
			t.Errorf("the argument grew to %s", value.Repr(vlans))
		}
	}}
	p.Run(t.Context(), m, state.RunOptions{})
	p.Run(t.Context(), m, state.RunOptions{})
}

func TestWhatCannotBeHonouredIsNamedAndNeverRunsUnguarded(t *testing.T) {
	p, warnings, err := compile(t, t.TempDir(), `a: {m.change: [{unless: test -f /done}]}
b: {m.change: [{creates: /done}]}
c: {m.change: [{umask: '077'}]}
`)
	must(t, err)
	for i, want := range []string{"1: 'a' will fail at its unless", "2: 'b' will fail at its creates", "3: umask in 'c' is ignored"} {
		if i >= len(warnings) || !strings.HasPrefix(warnings[i], want) {
			t.Errorf("the warnings %q lack %q", warnings, want)
		}
	}
	m := &modules{}
	if _, ok := p.Run(t.Context(), m, state.RunOptions{}); ok || !slices.Equal(m.real, []string{"c"}) {
		t.Errorf("ran %v, with success %v", m.real, ok)
	}
}

func TestStepsFollowRequisites(t *testing.T) {
	var order []string
	for call := range program(t, "a: {m.fail: [{require: [c]}, {failhard: true}]}\nb: {m.keep: [{onchanges: [a]}]}\nc: m.keep").Steps() {
		order = append(order, call.ID)
	}
	if diff := cmp.Diff([]string{"c", "a", "b"}, order); diff != "" {
		t.Errorf("order (-want +got):\n%s", diff)
	}
}

func lines(n int, format string) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf(format, i, i+1))
	}
	return all
}

func TestLimits(t *testing.T) {
	for limit, files := range map[string][]string{
		"number of states":               {"a: {m.keep: [{names: [" + strings.Repeat("x,", state.MaxStates+1) + "]}]}"},
		"number of attempts":             {fmt.Sprintf("a: {m.keep: [{retry: {attempts: %d}}]}", state.MaxAttempts+1)},
		"depth of includes":              lines(state.MaxIncludeDepth+2, "include: [s%[2]d]"),
		"number of links between states": {strings.Join(lines(710, "a%[1]d: {m.keep: [{require_in: [{sls: s0}]}]}"), "\n")},
	} {
		_, _, err := compile(t, t.TempDir(), files...)
		if found, ok := errors.AsType[*value.LimitError](err); !ok || found.Limit != limit || !strings.Contains(err.Error(), ".sls:") {
			t.Errorf("got %.200v, want the file, and the limit on the %s", err, limit)
		}
	}
}

func chain(n int) string {
	return strings.Join(lines(n, "a%d: {m.change: [{require: [{m: a%d}]}]}\n"), "") + fmt.Sprintf("a%d: m.keep", n)
}

func TestALongChainRunsFromItsEnd(t *testing.T) {
	m := &modules{}
	if _, ok := program(t, chain(2000)).Run(t.Context(), m, state.RunOptions{}); !ok || len(m.real) != 2001 || m.real[0] != "a2000" {
		t.Errorf("ran %d states, with success %v", len(m.real), ok)
	}
}

func BenchmarkCompile(b *testing.B) {
	dir, sls := b.TempDir(), chain(1000)
	b.ReportAllocs()
	for b.Loop() {
		_, _, err := compile(b, dir, sls)
		must(b, err)
	}
}

func BenchmarkChain(b *testing.B) {
	for _, n := range []int{1000, 30_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir, sls := b.TempDir(), chain(n)
			for b.Loop() {
				p, _, err := compile(b, dir, sls)
				must(b, err)
				p.Run(b.Context(), &modules{}, state.RunOptions{})
			}
		})
	}
}
