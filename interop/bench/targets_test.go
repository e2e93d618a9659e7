//go:build bench && linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/testbed"
)

const (
	device  = "sw1" // the one that single jobs run on
	latency = 100 * time.Millisecond
	warmUps = 2 // no-change highstates before one is measured
)

// side is what is measured of both Salt and goproxy.
type side struct {
	start         time.Duration // to the first answer
	steady                      // a no-change highstate
	slowWall      time.Duration // the same, with latency
	furtherDevice float64       // MiB of PSS
}

// steady is the cost of one no-change highstate on a held device.
type steady struct {
	cpu      time.Duration // the mean
	requests int           // the median, which leaves out a keep-alive
}

func measureSteady(process testbed.Process, leaf *testbed.Leaf, jobs int, highstate func()) (s steady) {
	cpu := process.CPU()
	s.requests = median(jobs, func() int {
		before := leaf.Requests()
		highstate()
		return leaf.Requests() - before
	})
	s.cpu = (process.CPU() - cpu) / time.Duration(jobs)
	return s
}

// A comparison is one run of all the contenders, each on fresh switches of its own.
type comparison struct {
	heldDevices, freshDevices int

	salt         saltSide
	goproxy      goproxySide
	each, joined firstRun
	configs      map[string]string // by id, as the first contender left it
}

func TestTargets(t *testing.T) {
	c := &comparison{
		heldDevices:  size(t, "BENCH_HELD", pick(1000, 8)),
		freshDevices: size(t, "BENCH_FRESH", pick(200, 4)),
		configs:      map[string]string{},
	}
	if c.heldDevices < 2 {
		t.Fatal("BENCH_HELD must be at least 2")
	}
	parts := []struct {
		name    string
		measure func(*testing.T)
	}{
		{"one", c.measureOne}, {"fleet", c.measureFleet}, {"first", c.measureFirstRuns}, {"salt", c.measureSalt},
	}
	for _, part := range parts {
		complete := false
		if !t.Run(part.name, func(t *testing.T) { part.measure(t); complete = true }) {
			return
		}
		if !complete {
			t.Fatalf("the table needs the part %q too", part.name)
		}
	}
	c.report(t)
}

// checkConfigs requires that each switch runs and has saved what every other with its id does.
func (c *comparison) checkConfigs(t *testing.T, site *testbed.Site, commits int) {
	t.Helper()
	site.CheckConverged(commits)
	for _, leaf := range site.Healthy {
		running := leaf.Running()
		if earlier, seen := c.configs[leaf.ID]; seen && earlier != running {
			t.Fatalf("the config of %s differs (-earlier +now):\n%s", leaf.ID, cmp.Diff(earlier, running))
		}
		c.configs[leaf.ID] = running
	}
}

func (c *comparison) report(t *testing.T) {
	b := newTable("Measure", "goproxy", "Other", "Ratio", "Target")
	const noTarget = 0
	compare := func(measure string, ours figure, other string, theirs figure, target float64) {
		ratio, verdict := theirs.amount/ours.amount, ""
		if target != noTarget {
			verdict = b.judge(measure, rounded(target)+"×", ratio >= target)
		}
		b.row(measure, ours.String(), other+": "+theirs.String(), rounded(ratio)+"×", verdict)
	}
	g, s := c.goproxy, c.salt

	compare(fmt.Sprintf("memory for each of %d held devices (all PSS, divided)", c.heldDevices),
		mebibytes(g.fleetPSS).per(c.heldDevices), "a further salt-proxy", mebibytes(s.furtherDevice), 300)
	compare("… for each after the first", mebibytes(g.furtherDevice), "a further salt-proxy", mebibytes(s.furtherDevice), noTarget)
	compare("start to first answer", duration(g.start), "salt-proxy, to its start event", duration(s.start), 40)
	compare("CPU of a no-change highstate, held device", duration(g.cpu), "salt-proxy alone", duration(s.cpu), 100)
	compare("… with the master's "+duration(s.masterCPU).String(), duration(g.cpu), "proxy and master", duration(s.cpu+s.masterCPU), noTarget)
	compare(fmt.Sprintf("… in the process that holds %d", c.heldDevices), duration(g.inFleet.cpu), "salt-proxy alone", duration(s.cpu), noTarget)
	compare("CPU of the same as a one-shot `goproxy apply`", duration(g.oneShotCPU), "salt-proxy alone", duration(s.cpu), 20)

	const requests = "requests in a no-change highstate, held device"
	b.row(requests, count(g.requests).String(), "Salt: "+count(s.requests).String(),
		rounded(float64(s.requests)/float64(g.requests))+"×", b.judge(requests, "1 request", g.requests == 1))
	compare("wall time of that at "+duration(latency).String()+" a request", duration(g.slowWall), "Salt", duration(s.slowWall), 25)

	compare(fmt.Sprintf("CPU of a first highstate, %d devices", c.freshDevices), duration(c.each.goproxy), "peer, less its start-up", duration(c.each.peerWork()), 5)
	compare("… with the peer's start-up", duration(c.each.goproxy), "peer", duration(c.each.peer), noTarget)
	compare("CPU of the same as one commit a device", duration(c.joined.goproxy), "peer, less its start-up", duration(c.joined.peerWork()), noTarget)
	compare("… with the peer's start-up", duration(c.joined.goproxy), "peer", duration(c.joined.peer), noTarget)

	b.print(t, "All three reached the same running and startup configs.", fmt.Sprintf("Salt %s, %s.", s.version, c.each.versions))
}
