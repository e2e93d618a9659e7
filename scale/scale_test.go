//go:build scale && linux

package scale

import (
	"path/filepath"
	"testing"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/testbed"
	"goproxy/internal/testkit"
)

const (
	fleetSize   = 1000
	brokenEvery = 20

	maxDeviceMiB = 0.4
	maxSingleMiB = 45
	maxIdleCPU   = 0.02 // of one core
	// maxBrokenRun is a quarter of the default timeout, which no job may wait for.
	maxBrokenRun = 15 * time.Second

	// idleTime takes in a keep-alive for every device.
	idleTime = 45 * time.Second
)

func TestHeldOverHTTPS(t *testing.T) {
	var one, all footprint
	t.Run("one", func(t *testing.T) { one = holdOne(t) })
	t.Run("fleet", func(t *testing.T) { all = holdFleet(t) })
	if one.settled.RSS == 0 || all.settled.RSS == 0 {
		return // one of them has failed, or was not asked for
	}
	checkDeviceCost(t, "after the start", one.started, all.started)
	checkDeviceCost(t, "after the highstates", one.settled, all.settled)
}

// footprint is a process's memory before and after its highstates.
type footprint struct{ started, settled testbed.Memory }

func checkDeviceCost(t *testing.T, when string, one, all testbed.Memory) {
	rss, pss := (all.RSS-one.RSS)/(fleetSize-1), (all.PSS-one.PSS)/(fleetSize-1)
	t.Logf("%s a device costs %.3f MiB RSS, %.3f MiB PSS", when, rss, pss)
	if max(rss, pss) > maxDeviceMiB {
		t.Errorf("%s a device costs more than %g MiB", when, maxDeviceMiB)
	}
}

func holdOne(t *testing.T) footprint {
	s := testbed.Start(t, testbed.Switches{Count: 1, HTTPS: true})
	memory := converge(t, s, s.StartDaemon())
	if memory.settled.RSS > maxSingleMiB {
		t.Errorf("the process holds more than %d MiB", maxSingleMiB)
	}
	return memory
}

func holdFleet(t *testing.T) footprint {
	s := testbed.Start(t, testbed.Switches{Count: fleetSize, HTTPS: true, BrokenEvery: brokenEvery})
	process := s.StartDaemon()
	memory := converge(t, s, process)
	checkBrokenFailedFast(t, s)

	cpu, connections := process.CPU(), s.Connections()
	time.Sleep(idleTime)
	share := (process.CPU() - cpu).Seconds() / idleTime.Seconds()
	t.Logf("idle: %.2f%% of a core; then %s", 100*share, process.SettledMemory())
	if opened := s.Connections() - connections; share > maxIdleCPU || opened > 0 {
		t.Errorf("the idle process used %.2f%% of a core and opened %d connections", 100*share, opened)
	}
	return memory
}

// converge runs the highstate twice through the held process.
func converge(t *testing.T, s *testbed.Site, process *testbed.Daemon) (memory footprint) {
	memory.started = process.SettledMemory()
	t.Logf("after the start: %s", memory.started)
	s.Apply(testbed.Changes)
	s.CheckConverged(1)
	connections := s.Connections()
	s.Apply(testbed.NoChange)
	s.CheckConverged(1)
	if opened := s.Connections() - connections; opened > 0 {
		t.Errorf("the second run opened %d connections", opened)
	}
	memory.settled = process.SettledMemory()
	t.Logf("after the highstates: %s", memory.settled)
	return memory
}

func TestOneShotNeedsFewDescriptors(t *testing.T) {
	s := testbed.Start(t, testbed.Switches{Count: fleetSize, HTTPS: true})
	s.Apply(testbed.Changes, "sh", "-c", `ulimit -n 1024 && exec "$@"`, "sh")
	s.CheckConverged(1)
}

// checkBrokenFailedFast reads in the job history how long the broken devices were waited for.
func checkBrokenFailedFast(t *testing.T, s *testbed.Site) {
	history := job.NewStore(filepath.Join(s.Dir, "state"), 0)
	defer history.Close()
	recorded, err := history.Jobs(t.Context(), job.Filter{})
	testkit.Must(t, err)
	if len(recorded) != 2 {
		t.Errorf("the history has %d jobs, want 2", len(recorded))
	}
	var longest time.Duration
	for _, record := range recorded {
		runs, err := history.Runs(t.Context(), job.Filter{JID: record.JID, Devices: s.Broken})
		testkit.Must(t, err)
		if len(runs) != len(s.Broken) {
			t.Errorf("the job %s has %d runs on broken devices, want %d", record.JID, len(runs), len(s.Broken))
		}
		for _, run := range runs {
			if longest = max(longest, run.Duration); run.Outcome != job.Unreachable || run.Duration > maxBrokenRun {
				t.Errorf("%s was %s after %s", run.Device, run.Outcome, run.Duration)
			}
		}
	}
	t.Logf("the longest run on a broken device took %.2f s", longest.Seconds())
}
