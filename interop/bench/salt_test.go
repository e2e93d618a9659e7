//go:build bench && linux

package bench

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"goproxy/internal/testbed"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

type saltSide struct {
	side
	masterCPU time.Duration // for a no-change highstate
	version   string
}

// A salt is a master whose proxies are measured.
type salt struct {
	ctx    context.Context
	t      *testing.T
	master *harness.Master
	events *harness.Bus
}

func startSalt(t *testing.T, tree string) *salt {
	s := &salt{ctx: harness.Lifetime(t), t: t}
	// The harness turns off the cache of file lists. Here the tree stays the same, so Salt has its default back.
	settings := harness.Settings{"auto_accept": true, "fileserver_list_cache_time": 20}
	s.master = harness.StartMaster(s.ctx, t, harness.Salt3006, tree, settings)
	s.events = s.master.Listen(s.ctx, t)
	return s
}

func (c *comparison) measureSalt(t *testing.T) {
	site := testbed.Start(t, testbed.Switches{Count: pick(4, 2)})
	s, got, leaf := startSalt(t, site.Dir), &c.salt, site.Healthy[0]
	highstate := func() { s.highstate(device, testbed.NoChange) }

	proxy, _ := s.startProxy(device) // This start has the key accepted, and fills the caches.
	got.start = median(pick(5, 1), func() (took time.Duration) {
		proxy.Stop()
		proxy, took = s.startProxy(device)
		return took
	})
	testkit.Must(t, json.Unmarshal(s.call(device, "test.version"), &got.version))
	s.converge(device)

	first, master := testbed.Watch(t, proxy.PID()), testbed.Watch(t, s.master.PID())
	masterCPU, jobs := master.CPU(), pick(10, 1)
	got.steady = measureSteady(first, leaf, jobs, highstate)
	got.masterCPU = (master.CPU() - masterCPU) / time.Duration(jobs)

	leaf.Delay(latency)
	got.slowWall = median(pick(3, 1), func() time.Duration {
		began := time.Now()
		highstate()
		return time.Since(began)
	})

	got.furtherDevice = s.furtherPSS(first, site.Healthy[1:])
	c.checkConfigs(t, site, testbed.States)
}

// furtherPSS starts a proxy for each of the leaves, and returns how many MiB each adds to the first.
func (s *salt) furtherPSS(first testbed.Process, leaves []*testbed.Leaf) float64 {
	added, proxies := -first.Memory().PSS, []testbed.Process{first}
	for _, leaf := range leaves {
		proxy, _ := s.startProxy(leaf.ID)
		s.converge(leaf.ID)
		proxies = append(proxies, testbed.Watch(s.t, proxy.PID()))
	}
	for _, proxy := range proxies {
		added += proxy.Memory().PSS
	}
	return added / float64(len(leaves))
}

// startProxy returns a proxy that answers, and the time from its exec to its start event.
// It cannot answer sooner, and the pings that it would take to find the moment would slow it down.
func (s *salt) startProxy(id string) (*harness.Process, time.Duration) {
	s.events.Forget()
	began := time.Now()
	proxy, err := s.master.StartProxy(s.ctx, s.t, id)
	testkit.Must(s.t, err)
	started, err := s.events.Await("salt/minion/"+id+"/start", 1)
	testkit.Must(s.t, proxy.Explain(err))
	testkit.Must(s.t, s.master.AwaitPing(proxy, id))
	if answer := s.call(id, "test.ping"); string(answer) != "true" {
		s.t.Fatalf("test.ping on %s gave %s", id, answer)
	}
	return proxy, started[0].At.Sub(began)
}

// converge takes a fresh switch to the steady state.
func (s *salt) converge(id string) {
	s.highstate(id, testbed.Changes)
	for range pick(warmUps, 0) {
		s.highstate(id, testbed.NoChange)
	}
}

func (s *salt) highstate(id string, want testbed.Effect) {
	testbed.CheckStates(s.t, id, s.call(id, "state.apply"), want)
}

func (s *salt) call(id, function string) json.RawMessage {
	got, err := s.master.Call(id, function)
	if err != nil || got.Retcode != 0 {
		s.t.Fatalf("salt %s %s: %v: %s", id, function, err, got.Result)
	}
	return got.Result
}
