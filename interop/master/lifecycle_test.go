//go:build interop

package master

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// testOwnJobs has the jobs that a minion starts by itself, whose ids the master has not made.
func (s *site) testOwnJobs(t *testing.T) {
	m := s.join(t, harness.Settings{
		"startup_states": "sls", "sls_list": []string{"announced"},
		"schedule": harness.Settings{"echo": harness.Settings{"function": "test.echo", "args": []string{"on time"}, "days": 1, "run_on_start": true}},
	}, "starter")
	for function, want := range map[string]string{"state.sls": "+interface Loopback30", "test.echo": "on time"} {
		var cached json.RawMessage
		jid := m.awaitReturns(t, "starter", function, 1)[0].JID
		m.await(t, func() error { // the event comes before the cache is written
			testkit.Must(t, s.master.Runner(&cached, "jobs.lookup_jid", jid))
			if !strings.Contains(string(cached), want) {
				return fmt.Errorf("the job cache has %s for %s", cached, function)
			}
			return nil
		})
	}
	s.wantLoopbacks(t, "starter", "30")
	if events := s.bus.Seen("salt/state_result/*/starter/added"); len(events) != 1 || !strings.Contains(string(events[0].Data), "Loopback30") {
		t.Errorf("fire_event gave %s", events)
	}
}

// testKilledJob cancels a job that waits for its switch. The reactor starts it, so that the client is free.
func (s *site) testKilledJob(t *testing.T) {
	m := s.join(t, nil, "killer", "killed")
	release := s.ports["killed"].hold(t)
	s.call(t, "killer", "event.send", "lab/loopback", "device=killed", "loopback=10")
	var running []returned
	m.await(t, func() error {
		listed := s.call(t, "killed", "saltutil.running").Result
		if running = decode[[]returned](t, listed); len(running) != 1 || running[0].Fun != "net.load_config" {
			return fmt.Errorf("saltutil.running returned %s, want the reactor's job", listed)
		}
		return nil
	})
	s.call(t, "killed", "saltutil.kill_job", running[0].JID)
	release()
	if got := m.awaitReturns(t, "killed", "net.load_config", 1)[0]; got.Success || got.JID != running[0].JID {
		t.Errorf("job %s returned %s", got.JID, got.Return)
	}
	s.call(t, "killed", addLoopback("20")...)
	s.wantLoopbacks(t, "killed", "20")
}
