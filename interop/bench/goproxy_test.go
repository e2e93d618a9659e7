//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"goproxy/internal/testbed"
	"goproxy/internal/testkit"
)

type goproxySide struct {
	side
	oneShotCPU       time.Duration
	inFleet          steady
	onePSS, fleetPSS float64 // MiB
}

// measureOne measures a process that has a single device, as a salt-proxy does.
func (c *comparison) measureOne(t *testing.T) {
	g := &c.goproxy
	site := testbed.Start(t, testbed.Switches{Count: 1})
	leaf := site.Healthy[0]
	apply := func(want testbed.Effect) testbed.Cost {
		output, cost := testbed.Run(t, 0, site.Command("apply", "--device", device, "--out", "json")...)
		var results map[string]json.RawMessage
		testkit.Must(t, json.Unmarshal(output, &results))
		testbed.CheckStates(t, device, results[device], want)
		return cost
	}

	apply(testbed.Changes)
	for range warmUps {
		apply(testbed.NoChange)
	}
	g.oneShotCPU = median(pick(21, 3), func() time.Duration { return apply(testbed.NoChange).CPU })
	g.start = median(pick(21, 3), func() time.Duration { return timeStart(t, site) })

	held := site.StartDaemon()
	g.steady = heldSteady(t, held, leaf, pick(200, 5))

	leaf.Delay(latency)
	handedOver(t, site, func() {
		g.slowWall = median(pick(5, 1), func() time.Duration { return apply(testbed.NoChange).Wall })
	})
	g.onePSS = settledPSS(held)
	c.checkConfigs(t, site, 1)
}

// timeStart returns the time from the exec to the answer of a ping that the switch has seen.
func timeStart(t *testing.T, site *testbed.Site) time.Duration {
	leaf := site.Healthy[0]
	requests := leaf.Requests()
	held := site.Launch("--device", device)
	defer held.Stop()
	answer := callDaemon(t, held, device, "test.ping")
	took := time.Since(held.Started)
	if string(answer) != "true" || leaf.Requests() == requests {
		t.Fatalf("test.ping gave %s, after %d requests", answer, leaf.Requests()-requests)
	}
	return took
}

func (c *comparison) measureFleet(t *testing.T) {
	g := &c.goproxy
	site := testbed.Start(t, testbed.Switches{Count: c.heldDevices})
	held := site.StartDaemon()
	heldApply(t, site, held, testbed.Changes)
	for range warmUps {
		heldApply(t, site, held, testbed.NoChange)
	}
	g.fleetPSS = settledPSS(held)
	g.furtherDevice = (g.fleetPSS - g.onePSS) / float64(c.heldDevices-1)
	g.inFleet = heldSteady(t, held, site.Healthy[0], pick(200, 5))
	c.checkConfigs(t, site, 1)
}

func settledPSS(held *testbed.Daemon) float64 { return pick(held.SettledMemory, held.Memory)().PSS }

// heldSteady sends no-change highstates over the socket, one at a time.
func heldSteady(t *testing.T, held *testbed.Daemon, leaf *testbed.Leaf, jobs int) steady {
	highstate := func() { testbed.CheckStates(t, leaf.ID, callDaemon(t, held, leaf.ID, "state.apply"), testbed.NoChange) }
	for range warmUps {
		highstate()
	}
	return measureSteady(held.Process, leaf, jobs, highstate)
}

// heldApply returns the held process's CPU and peak for a fleet-wide highstate, and the command's wall time.
func heldApply(t *testing.T, site *testbed.Site, held *testbed.Daemon, want testbed.Effect) testbed.Cost {
	var command testbed.Cost
	cost := held.CostOf(func() { handedOver(t, site, func() { command = site.Apply(want) }) })
	cost.Wall = command.Wall
	return cost
}

// handedOver requires that commands leave their jobs to the held process. On their own they would connect to every switch.
func handedOver(t *testing.T, site *testbed.Site, commands func()) {
	connections := site.Connections()
	commands()
	if opened := site.Connections() - connections; opened >= len(site.Healthy) {
		t.Fatalf("the job did not use the held connections: %d were opened", opened)
	}
}

// callDaemon sends a job for one device over the socket, and returns its result. It must succeed.
func callDaemon(t *testing.T, d *testbed.Daemon, device, function string) json.RawMessage {
	t.Helper()
	_, reply := d.Ask(http.MethodPost, "/v1/jobs?reply=wait", fmt.Sprintf(`{"devices": [%q], "function": %q}`, device, function))
	var job struct {
		Succeeded bool
		Runs      []struct{ Return json.RawMessage }
	}
	if err := json.Unmarshal(reply, &job); err != nil || !job.Succeeded || len(job.Runs) != 1 {
		t.Fatalf("%s on %s: %.4000s", function, device, reply)
	}
	return job.Runs[0].Return
}
