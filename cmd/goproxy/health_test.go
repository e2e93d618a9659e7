package main

import (
	"testing"

	"goproxy/internal/lab/eos"
)

func TestHealthFollowsTheProxy(t *testing.T) {
	s := newHeldSite(t, 1)
	reachable := make(chan struct{})
	s.switches[0].Inject(func(eos.Request) eos.Fault {
		select {
		case <-reachable:
		case <-t.Context().Done():
		}
		return eos.Fault{}
	})
	s.expect(1, "no long-lived proxy runs", "health")

	d := s.spawn("run")
	s.await(0, "^ok\n$", "health")
	s.expect(1, `process \d+: not ready`, "health", "--ready")
	close(reachable)
	s.await(0, `"ok": true`, "health", "--ready", "--out", "json")

	d.stop()
	s.expect(1, "no long-lived proxy runs", "health")
}
