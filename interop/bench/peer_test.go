//go:build bench && linux

package bench

import (
	"encoding/json"
	"testing"
	"time"

	"goproxy/internal/testbed"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A firstRun is the CPU that it takes to converge factory-fresh switches.
type firstRun struct {
	goproxy, peer time.Duration
	peerStartup   time.Duration // the part of peer that the interpreter and the imports took
	versions      string        // of the peer's software
}

func (r firstRun) peerWork() time.Duration { return r.peer - r.peerStartup }

func (c *comparison) measureFirstRuns(t *testing.T) {
	onFresh := func(commits int, converge func(*testbed.Site)) {
		site := testbed.Start(t, testbed.Switches{Count: c.freshDevices})
		converge(site)
		c.checkConfigs(t, site, commits)
	}
	onFresh(testbed.States, func(site *testbed.Site) {
		_, cost := testbed.Run(t, 0, site.Command("apply", "--target", "*", "commit_per=state", "--out", "json")...)
		c.each.goproxy = cost.CPU
	})
	onFresh(testbed.States, func(site *testbed.Site) { c.each.runPeer(t, site, "each") })
	onFresh(1, func(site *testbed.Site) { c.joined.goproxy = site.Apply(testbed.Changes).CPU })
	onFresh(1, func(site *testbed.Site) { c.joined.runPeer(t, site, "joined") })
}

func (r *firstRun) runPeer(t *testing.T, site *testbed.Site, mode string) {
	output, cost := testbed.Run(t, 0, harness.Salt3006.Program("python"), "peer.py", site.Dir, mode)
	var told struct {
		Startup  float64
		Versions string
	}
	testkit.Must(t, json.Unmarshal(output, &told))
	r.peer, r.peerStartup, r.versions = cost.CPU, time.Duration(told.Startup*float64(time.Second)), told.Versions
}
