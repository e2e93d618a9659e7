package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/salt/master/mastertest"
)

func onlyTheFleetsStartIsAStart(t *testing.T) {
	s := newClusterSite(t, 1)
	m := &minionSite{heldSite: s.heldSite, salt: mastertest.Start(t, mastertest.Options{AutoAccept: true})}
	mastertest.WriteKeys(t, filepath.Join(s.dir, "pki"))
	m.setPillar(0)
	m.salt.SetFile("base", "hello.sls", "hello: test.succeed_with_changes")
	common := m.salt.Config() + "devices: [sw1]\npki_dir: " + filepath.Join(s.dir, "pki") + "\nstartup_states: sls\nsls_list: [hello]\n" +
		"mine_functions: {test.ping: []}\nschedule:\n  boot: {function: test.ping, days: 1, run_on_start: true}\n"
	// An instance has decided on sw1's start once its own entry has run, and the mine is updated.
	started := func(in instance, name string, mined int) {
		in.await("run-ended device=sw1 .*user=schedule:" + name)
		m.salt.AwaitRequests("_mine", mined)
	}
	start := func(name string) instance {
		s.shared = common + fmt.Sprintf("  %s: {function: test.ping, days: 1, run_on_start: true}\n", name)
		return s.start("")
	}
	wantStarts := func(want int) {
		t.Helper()
		history := s.do("jobs").Stdout
		boots, states := strings.Count(history, "schedule:boot"), strings.Count(history, "startup_states")
		if events := len(m.salt.Events("salt/minion/sw1/start")); boots != want || states != want || events != want {
			t.Errorf("%d of run_on_start, %d of startup_states and %d start events, want %d each:\n%s", boots, states, events, want, history)
		}
	}
	ranAll := func(in instance) {
		in.await("run-ended device=sw1 .*user=schedule:boot")
		in.await("run-ended device=sw1 .*user=startup_states")
	}

	first := start("first")
	ranAll(first)
	started(first, "first", 1)
	second := start("second")
	first.stop()
	started(second, "second", 2)
	second.stop()
	wantStarts(1)

	third := start("third")
	ranAll(third)
	third.stop()
	wantStarts(2)
}
