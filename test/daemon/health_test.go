package daemon

import (
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/test/internal/rig"
)

func TestHealthFollowsTheProxy(t *testing.T) {
	s := rig.NewFleet(t, 1)
	reachable := make(chan struct{})
	s.Switches[0].Inject(func(fault.Request) fault.Fault {
		select {
		case <-reachable:
		case <-t.Context().Done():
		}
		return fault.Fault{}
	})
	s.Expect(1, "no daemon runs", "health")

	d := s.Spawn("run")
	s.Await(0, "^ok\n$", "health")
	s.Expect(1, `process \d+: not ready`, "health", "--ready")
	close(reachable)
	s.Await(0, `"ok": true`, "health", "--ready", "--out", "json")

	d.Stop()
	s.Expect(1, "no daemon runs", "health")
}
