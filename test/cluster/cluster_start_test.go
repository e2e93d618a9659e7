package cluster

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/test/internal/rig"
)

func onlyTheFleetsStartIsAStart(t *testing.T) {
	s := rig.NewClusterSite(t, 1)
	m := &rig.MinionSite{Fleet: s.Fleet, Salt: mastertest.Start(t, mastertest.Options{AutoAccept: true})}
	mastertest.WriteKeys(t, filepath.Join(s.Dir, "pki"))
	m.SetPillar(0)
	m.Salt.SetFile("base", "hello.sls", "hello: test.succeed_with_changes")
	common := m.Salt.Config() + "devices: [sw1]\npki_dir: " + filepath.Join(s.Dir, "pki") + "\nstartup_states: sls\nsls_list: [hello]\n" +
		"mine_functions: {test.ping: []}\nschedule:\n  boot: {function: test.ping, days: 1, run_on_start: true}\n"
	// An instance has decided on sw1's start once its own entry has run, and the mine is updated.
	started := func(in rig.Instance, name string, mined int) {
		in.Await("run-ended device=sw1 .*user=schedule:" + name)
		m.Salt.AwaitRequests("_mine", mined)
	}
	start := func(name string) rig.Instance {
		s.Shared = common + fmt.Sprintf("  %s: {function: test.ping, days: 1, run_on_start: true}\n", name)
		return s.Start("")
	}
	wantStarts := func(want int) {
		t.Helper()
		history := s.Do("jobs").Stdout
		boots, states := strings.Count(history, "schedule:boot"), strings.Count(history, "startup_states")
		if events := len(m.Salt.Events("salt/minion/sw1/start")); boots != want || states != want || events != want {
			t.Errorf("%d of run_on_start, %d of startup_states and %d start events, want %d each:\n%s", boots, states, events, want, history)
		}
	}
	ranAll := func(in rig.Instance) {
		in.Await("run-ended device=sw1 .*user=schedule:boot")
		in.Await("run-ended device=sw1 .*user=startup_states")
	}

	first := start("first")
	ranAll(first)
	started(first, "first", 1)
	second := start("second")
	first.Stop()
	started(second, "second", 2)
	second.Stop()
	wantStarts(1)

	third := start("third")
	ranAll(third)
	third.Stop()
	wantStarts(2)
}
