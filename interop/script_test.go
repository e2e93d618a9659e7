//go:build interop

package interop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/examples"
	"goproxy/internal/lab/eos"
	"goproxy/interop/internal/harness"
)

// TestCases runs each script in testdata/cases. README.md describes their commands.
func TestCases(t *testing.T) {
	r, err := newRig(t)
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                "testdata/cases",
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			r.inUse.Lock()
			env.Defer(r.inUse.Unlock)
			env.Values[scriptKey{}] = &script{rig: r, options: eos.Options{Name: "sw1"}}
			return nil
		},
		Cmds: map[string]command{
			"tree":    setting((*script).useTree),
			"device":  setting((*script).useDevice),
			"release": setting((*script).useRelease),
			"call":    step((*script).call),
			"apply":   step((*script).apply),
			"prune":   check((*script).prune),
			"console": check((*script).console),
			"running": check((*script).running),
			"commits": check((*script).commits),
			"cost":    check((*script).cost),
		},
	})
}

type (
	command   = func(ts *testscript.TestScript, negated bool, args []string)
	scriptKey struct{}
)

// A script is the state of one case.
type script struct {
	rig           *rig
	options       eos.Options
	booted        bool
	salt, goproxy side
	last          job // goproxy's
}

// setting makes a command that describes the case, and so comes before any that uses the switches.
func setting(set func(*script, *testscript.TestScript, string) error) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		s := ts.Value(scriptKey{}).(*script)
		if negated || len(args) != 1 || s.booted {
			ts.Fatalf("this command takes one argument and no !, and comes before the switches are used")
		}
		ts.Check(set(s, ts, args[0]))
	}
}

// step makes a command that uses the switches, and boots them if it is the first.
func step(run func(*script, *testscript.TestScript, bool, []string)) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		s := ts.Value(scriptKey{}).(*script)
		if !s.booted {
			ts.Check(s.boot(ts))
		}
		run(s, ts, negated, args)
	}
}

// check makes a step that cannot be negated.
func check(run func(*script, *testscript.TestScript, []string)) command {
	return step(func(s *script, ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command takes no !")
		}
		run(s, ts, args)
	})
}

func (s *script) useTree(ts *testscript.TestScript, name string) error {
	tree, ok := map[string]fs.FS{
		"leaf": os.DirFS("../testdata/leaf"), "fabric": examples.Fabric(), "mixed": examples.Mixed(), "starter": examples.Starter(),
	}[name]
	if !ok {
		return fmt.Errorf("there is no tree %q", name)
	}
	_, err := examples.Write(ts.MkAbs("."), tree)
	return err
}

func (s *script) useDevice(_ *testscript.TestScript, id string) error {
	s.options.Name = id
	return nil
}

func (s *script) useRelease(_ *testscript.TestScript, version string) error {
	for _, release := range []eos.Release{eos.Release428, eos.Release431, eos.Release432} {
		if strings.HasPrefix(release.String(), version) {
			s.options.Release = release
			return nil
		}
	}
	return fmt.Errorf("the lab has no release %q", version)
}

func (s *script) boot(ts *testscript.TestScript) error {
	factory, err := os.ReadFile(ts.MkAbs("factory.cfg"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.options.Config = string(factory)
	s.salt.runner, s.goproxy.runner, s.booted = s.rig.salt, s.rig.goproxy, true
	// The switches' clock stands still, since counters follow it and the two sides ask one after the other.
	now := time.Now()
	s.options.Now = func() time.Time { return now }
	for _, side := range []*side{&s.salt, &s.goproxy} {
		if side.device, err = eos.New(s.options); err != nil {
			return err
		}
	}
	if err := s.rig.install(ts.MkAbs(".")); err != nil {
		return err
	}
	s.rig.plugged.Store(s.salt.device)
	return s.rig.salt.prepare(s.options.Name)
}

func (s *script) call(ts *testscript.TestScript, mustFail bool, args []string) {
	s.compare(ts, mustFail, args, slices.Concat([]string{"call"}, args))
}

func (s *script) apply(ts *testscript.TestScript, mustFail bool, args []string) {
	forSalt, names := []string{"state.apply"}, args
	if len(args) > 0 && args[0] == "--test" {
		forSalt, names = append(forSalt, "test=True"), args[1:]
	}
	if len(names) > 0 {
		forSalt = append(forSalt, strings.Join(names, ","))
	}
	s.compare(ts, mustFail, forSalt, slices.Concat([]string{"apply"}, args))
}

// compare runs a job on each side and requires the same outcome. goproxy's result becomes the script's stdout.
func (s *script) compare(ts *testscript.TestScript, mustFail bool, forSalt, forGoproxy []string) {
	theirs, err := s.rig.measure(s.salt, s.options.Name, forSalt)
	ts.Check(err)
	ours, err := s.rig.measure(s.goproxy, s.options.Name, forGoproxy)
	ts.Check(err)
	s.last = ours
	ts.Logf("Salt: %d requests, %d connections, %v; goproxy: %d requests, %d connections, %v",
		theirs.requests, theirs.connections, theirs.duration, ours.requests, ours.connections, ours.duration)

	want, err := harness.Observe(theirs.Answer, s.salt.device)
	ts.Check(err)
	got, err := harness.Observe(ours.Answer, s.goproxy.device)
	ts.Check(err)
	if diff := cmp.Diff(want, got); diff != "" {
		ts.Fatalf("the outcomes differ (-Salt +goproxy):\n%s\nSalt returned %s\ngoproxy returned %s", diff, theirs.Result, compact(ours.Result))
	}
	if got.Failed != mustFail {
		ts.Fatalf("on both sides, failed is %t: %s", got.Failed, compact(ours.Result))
	}
	fmt.Fprintln(ts.Stdout(), compact(ours.Result))
}

// prune runs a highstate that succeeds on both sides, and changes only goproxy's switch.
func (s *script) prune(ts *testscript.TestScript, _ []string) {
	for _, run := range []struct {
		side    side
		command string
		changes bool
	}{{s.salt, "state.apply", false}, {s.goproxy, "apply", true}} {
		before := run.side.device.Running()
		done, err := s.rig.measure(run.side, s.options.Name, []string{run.command})
		ts.Check(err)
		outcome, err := harness.Observe(done.Answer, run.side.device)
		ts.Check(err)
		if changed := run.side.device.Running() != before; outcome.Failed || changed != run.changes {
			ts.Fatalf("%s: failed is %t, and changed is %t: %s", run.command, outcome.Failed, changed, compact(done.Result))
		}
	}
}

func compact(result json.RawMessage) string {
	var line bytes.Buffer
	_ = json.Compact(&line, result) // It was decoded, so it is valid.
	return line.String()
}

func (s *script) console(ts *testscript.TestScript, commands []string) {
	for _, side := range []side{s.salt, s.goproxy} {
		_, err := side.device.Exec(commands...)
		ts.Check(err)
	}
}

func (s *script) running(ts *testscript.TestScript, _ []string) {
	fmt.Fprint(ts.Stdout(), s.goproxy.device.Running())
}

func (s *script) commits(ts *testscript.TestScript, args []string) {
	if got, want := s.goproxy.device.Commits(), numbers(ts, args, 1)[0]; got != want {
		ts.Fatalf("each switch has had %d commits, want %d", got, want)
	}
}

func (s *script) cost(ts *testscript.TestScript, args []string) {
	if most := numbers(ts, args, 2); s.last.requests > most[0] || s.last.connections > most[1] {
		ts.Fatalf("goproxy used %d requests and %d connections", s.last.requests, s.last.connections)
	}
}

func numbers(ts *testscript.TestScript, args []string, count int) []int {
	if len(args) != count {
		ts.Fatalf("this command takes %d numbers", count)
	}
	parsed := make([]int, count)
	for i, arg := range args {
		var err error
		parsed[i], err = strconv.Atoi(arg)
		ts.Check(err)
	}
	return parsed
}
