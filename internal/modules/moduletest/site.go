package moduletest

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/salt/cmdline"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/internal/testkit"
	"goproxy/proxy"
	"goproxy/value"
)

// Site is a configuration folder with a tree, and its device sw1.
type Site struct {
	Dir     string
	Runtime *proxy.Runtime
	Device  *proxy.Device

	t *testing.T
}

// NewSite writes files, in which $DIR stands for their folder, and loads them.
func NewSite(t *testing.T, files map[string]string, modules ...proxy.Module) Site {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	all := map[string]string{}
	maps.Copy(all, files)
	all[config.FileName] += "\nstate_dir: state\n" + salttest.NoWait
	for name, text := range all {
		testkit.WriteFile(t, filepath.Join(dir, name), strings.ReplaceAll(text, "$DIR", dir))
	}
	snapshot, err := source.Load(t.Context(), dir, func(string) string { return "" }, nil)
	testkit.Must(t, err)
	snapshot, err = snapshot.Open(t.Context(), func(string) string { return "" }, source.Opening{})
	testkit.Must(t, err)
	table, err := proxy.NewTable(modules...)
	testkit.Must(t, err)
	rt, err := proxy.NewRuntime(table, nil, snapshot)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, rt.Close()) })
	return Site{Dir: dir, Runtime: rt, Device: rt.Device("sw1"), t: t}
}

// Run runs a function as a call of its own.
func (s Site) Run(function string, args ...any) proxy.Result {
	return s.Device.Run(s.t.Context(), proxy.Request{Function: function, Args: value.Args{Positional: args}})
}

// Want checks a call's value, as Python would print it, and its notes.
func (s Site) Want(result proxy.Result, repr string, notes ...string) {
	s.t.Helper()
	got, gotNotes := value.Repr(result.Value), strings.Join(result.Notes, "\n")
	if result.Err != nil || got != repr || gotNotes != strings.Join(notes, "\n") {
		s.t.Errorf("%s: got %s, %v, with notes %q; want %s, with notes %q", result.Function, got, result.Err, result.Notes, repr, notes)
	}
}

// WantError checks that a call failed with a message that holds text.
func (s Site) WantError(result proxy.Result, text string) {
	s.t.Helper()
	if result.Err == nil || !strings.Contains(result.Err.Error(), text) {
		s.t.Errorf("%s: got the error %v, want one with %q", result.Function, result.Err, text)
	}
}

// Call runs a function with the words of a command line.
func (s Site) Call(ctx context.Context, mode proxy.Mode, function string, words ...string) proxy.Result {
	args, err := cmdline.Parse(words)
	if err != nil {
		return proxy.Result{Err: err}
	}
	return s.Device.Run(ctx, proxy.Request{Function: function, Args: args, Mode: mode})
}

// Outcomes returns "RESULT: COMMENT" for each state of a run, by ID.
func Outcomes(t *testing.T, run proxy.Result) map[string]string {
	t.Helper()
	states, ok := run.Value.(*value.Dict)
	if !ok {
		t.Fatalf("no state ran: %s, %v", value.Repr(run.Value), run.Err)
	}
	outcomes := map[string]string{}
	for tag, v := range states.All() {
		fields, _ := v.(*value.Dict)
		outcomes[strings.Split(value.Str(tag), "_|-")[1]] = value.Str(fields.Get("result")) + ": " + value.Str(fields.Get("comment"))
	}
	return outcomes
}

// Spy is a module whose function spy.write stands for a change to a device.
type Spy struct {
	// Writes lists the argument of each call.
	Writes []string
}

// Module returns the module.
func (s *Spy) Module() proxy.Module {
	write := func(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
		s.Writes = append(s.Writes, args.Text("what"))
		return true, nil
	}
	return proxy.Module{Name: "spy", Functions: []proxy.Function{
		proxy.Writes.Function("write", "Note a write.", write, value.Required("what"), value.Optional("test", false)),
	}}
}
