//go:build interop

package master

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A returned is the event that tells of a minion's return.
type returned struct {
	JID, Fun string
	Return   json.RawMessage
	Success  bool
}

// awaitReturns waits until the bus has carried count returns of a function from a device.
func (m *minion) awaitReturns(t *testing.T, id, function string, count int) (returns []returned) {
	t.Helper()
	m.await(t, func() error {
		returns = nil
		for _, event := range m.site.bus.Seen("salt/job/*/ret/" + id) {
			if got := decode[returned](t, event.Data); got.Fun == function {
				returns = append(returns, got)
			}
		}
		if len(returns) < count {
			return fmt.Errorf("%s has returned %s %d times, want %d", id, function, len(returns), count)
		}
		return nil
	})
	return returns
}

// testSlowJob holds a job until the client has asked for it twice, which it does only if the first answer satisfied it.
func (s *site) testSlowJob(t *testing.T) {
	m := s.join(t, nil, "slow")
	var returns map[string]harness.Return
	var err error
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	release := s.ports["slow"].hold(t)
	go func() {
		defer close(done)
		returns, err = s.master.Publish(harness.Job{Target: "slow", Command: addLoopback("10"), Wait: 1, Gather: 2})
	}()
	found := m.awaitReturns(t, "slow", "saltutil.find_job", 2)
	release()
	<-done
	testkit.Must(t, err)
	wantSuccess(t, returns, "slow")
	s.wantLoopbacks(t, "slow", "10")

	jid := returns["slow"].JID
	if got := decode[struct{ JID, Fun string }](t, found[0].Return); got.JID != jid || got.Fun != "net.load_config" {
		t.Errorf("during job %s, find_job returned %s", jid, found[0].Return)
	}
	if got := s.call(t, "slow", "saltutil.find_job", jid); string(got.Result) != "{}" {
		t.Errorf("after the job, find_job returned %s", got.Result)
	}
}

// testReactor holds the switch until the jobs of both events are under way.
func (s *site) testReactor(t *testing.T) {
	m := s.join(t, nil, "sender", "receiver")
	release := s.ports["receiver"].hold(t)
	for _, loopback := range []string{"10", "20"} {
		s.call(t, "sender", "event.send", "lab/loopback", "device=receiver", "loopback="+loopback)
	}
	m.await(t, func() error {
		if running := s.call(t, "receiver", "saltutil.running").Result; strings.Count(string(running), `"net.load_config"`) != 2 {
			return fmt.Errorf("saltutil.running returned %s, want two jobs", running)
		}
		return nil
	})
	release()
	for _, got := range m.awaitReturns(t, "receiver", "net.load_config", 2) {
		if !got.Success {
			t.Errorf("a job failed: %s", got.Return)
		}
	}
	s.wantLoopbacks(t, "receiver", "10", "20")
	s.wantLoopbacks(t, "sender")
}

func (s *site) testDeltaproxy(t *testing.T) {
	s.plug(t, "member1", "member2")
	m := s.start(t, harness.Settings{"metaproxy": "deltaproxy"}, "--proxyid", "control")
	m.awaitStart(t, "member1", "member2")
	wantSuccess(t, s.publish(t, "member*", addLoopback("10")...), "member1", "member2")
	s.wantLoopbacks(t, "member1", "10")
	s.wantLoopbacks(t, "member2", "10")
}

// testTCP has a master of its own, which also takes a state from master_tops and its data from ext_pillar.
func testTCP(t *testing.T, binary string, release harness.Release) {
	classifier := filepath.Join(t.TempDir(), "classify")
	testkit.Must(t, os.WriteFile(classifier, []byte("#!/bin/sh\necho 'classes: [external]'\n"), 0o700))
	s := newSite(t, binary, release, harness.Settings{
		"transport":   "tcp",
		"master_tops": harness.Settings{"ext_nodes": classifier},
		"ext_pillar":  []harness.Settings{{"cmd_json": `echo '{"external_loopback": 777}'`}},
	})
	s.join(t, harness.Settings{"transport": "tcp"}, "sw1", "bare")
	wantSuccess(t, s.publish(t, "*", "state.highstate"), "sw1", "bare")
	s.wantLoopbacks(t, "bare", "777")
	if sw1 := s.ports["sw1"].device.Load(); sw1.Commits() != 1 || !strings.Contains(sw1.Running(), "\ninterface Loopback777\n") {
		t.Errorf("after %d commits, want 1, sw1 has:\n%s", sw1.Commits(), sw1.Running())
	}
	// Over TCP the master sends a job only down the connections of its targets.
	s.call(t, "bare", addLoopback("10")...)
	s.wantLoopbacks(t, "bare", "777", "10")
}

func (s *site) testFileModes(t *testing.T) {
	s.join(t, nil, "modes")
	if got := decode[string](t, s.call(t, "modes", "cp.stat_file", "salt://external.jinja").Result); !strings.HasPrefix(got, "06") {
		t.Errorf("a file that its owner can read and write has the mode %q", got)
	}
	if got := s.call(t, "modes", "cp.stat_file", "salt://absent"); string(got.Result) != "null" {
		t.Errorf("a missing file has the mode %s", got.Result)
	}
}
