//go:build scale && linux

package scale

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/jobs"
)

const (
	fleetSize   = 1000
	brokenEvery = 20

	maxDeviceMiB = 0.4
	maxSingleMiB = 30
	maxIdleCPU   = 0.02 // of one core
	// maxBrokenRun is a quarter of the default timeout, which no job may wait for.
	maxBrokenRun = 15 * time.Second

	settleTime = 5 * time.Second
	// idleTime takes in a keep-alive for every device.
	idleTime = 45 * time.Second
)

func TestHeld(t *testing.T) {
	for _, transport := range []string{"http", "https"} {
		t.Run(transport, func(t *testing.T) {
			var one, all footprint
			t.Run("one", func(t *testing.T) { one = holdOne(t, transport) })
			t.Run("fleet", func(t *testing.T) { all = holdFleet(t, transport) })
			if one.settled.rss == 0 || all.settled.rss == 0 {
				return // one of them has failed, or was not asked for
			}
			checkDeviceCost(t, "after the start", one.started, all.started)
			checkDeviceCost(t, "after the highstates", one.settled, all.settled)
		})
	}
}

// footprint is a process's memory before and after its highstates.
type footprint struct{ started, settled memory }

func checkDeviceCost(t *testing.T, when string, one, all memory) {
	rss, pss := (all.rss-one.rss)/(fleetSize-1), (all.pss-one.pss)/(fleetSize-1)
	t.Logf("%s a device costs %.3f MiB RSS, %.3f MiB PSS", when, rss, pss)
	if max(rss, pss) > maxDeviceMiB {
		t.Errorf("%s a device costs more than %g MiB", when, maxDeviceMiB)
	}
}

func holdOne(t *testing.T, transport string) footprint {
	s := newSite(t, transport, 1, 0)
	memory := s.converge(s.hold())
	if memory.settled.rss > maxSingleMiB {
		t.Errorf("the process holds more than %d MiB", maxSingleMiB)
	}
	return memory
}

func holdFleet(t *testing.T, transport string) footprint {
	s := newSite(t, transport, fleetSize, brokenEvery)
	process := s.hold()
	memory := s.converge(process)
	s.checkBrokenFailedFast()

	cpu, connections := process.cpu(), s.connections()
	time.Sleep(idleTime)
	share := (process.cpu() - cpu).Seconds() / idleTime.Seconds()
	t.Logf("idle: %.2f%% of a core; then %s", 100*share, process.settledMemory())
	if opened := s.connections() - connections; share > maxIdleCPU || opened > 0 {
		t.Errorf("the idle process used %.2f%% of a core and opened %d connections", 100*share, opened)
	}
	return memory
}

// converge runs the highstate twice through the held process.
func (s *site) converge(process held) (memory footprint) {
	t := s.t
	memory.started = process.settledMemory()
	t.Logf("after the start: %s", memory.started)
	for _, wantChanges := range []bool{true, false} {
		cpu, connections := process.cpu(), s.connections()
		s.apply(wantChanges, binary())
		opened := s.connections() - connections
		t.Logf("  the held process used %.2f s of CPU, and opened %d connections", (process.cpu() - cpu).Seconds(), opened)
		if !wantChanges && opened > 0 {
			t.Errorf("the second run opened %d connections", opened)
		}
	}
	memory.settled = process.settledMemory()
	t.Logf("after the highstates: %s", memory.settled)
	return memory
}

func TestOneShotNeedsFewDescriptors(t *testing.T) {
	s := newSite(t, "https", fleetSize, 0)
	s.apply(true, "sh", "-c", `ulimit -n 1024 && exec "$@"`, "sh", binary())
}

// apply runs the highstate on every device, and requires that only the broken ones fail.
func (s *site) apply(wantChanges bool, program ...string) {
	t, began := s.t, time.Now()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program[0], slices.Concat(program[1:], []string{"apply", "-c", s.dir, "--target", "*", "--out", "json"})...)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	state := command.ProcessState
	if want := min(len(s.broken), 1); state.ExitCode() != want {
		t.Fatalf("apply: %v, want the exit status %d:\n%s", err, want, &stderr)
	}
	t.Logf("apply (changes: %t) took %.2f s; the command used %.2f s of CPU",
		wantChanges, time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds())

	var results map[string]json.RawMessage
	must(t, json.Unmarshal(stdout.Bytes(), &results))
	for _, sw := range s.healthy {
		checkStates(t, idOf(sw.number), results[idOf(sw.number)], wantChanges)
		delete(results, idOf(sw.number))
	}
	var failed []string
	for id, result := range results {
		if json.Unmarshal(result, new(string)) == nil {
			failed = append(failed, id)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(s.broken)), slices.Sorted(slices.Values(failed))); diff != "" {
		t.Errorf("the devices that have an error (-want +got):\n%s", diff)
	}
	s.checkConverged()
}

func checkStates(t *testing.T, id string, result json.RawMessage, wantChanges bool) {
	var states map[string]struct {
		Result  bool
		Comment string
		Changes map[string]any
	}
	if err := json.Unmarshal(result, &states); err != nil || len(states) == 0 {
		t.Fatalf("%s: %s", id, result)
	}
	for name, state := range states {
		if !state.Result || len(state.Changes) > 0 != wantChanges {
			t.Fatalf("%s: %s: %+v", id, name, state)
		}
	}
}

// checkBrokenFailedFast reads in the job history how long the broken devices were waited for.
func (s *site) checkBrokenFailedFast() {
	history := jobs.NewStore(filepath.Join(s.dir, "state"), 0)
	defer history.Close()
	recorded, err := history.Jobs(s.t.Context(), jobs.Filter{})
	must(s.t, err)
	if len(recorded) != 2 {
		s.t.Errorf("the history has %d jobs, want 2", len(recorded))
	}
	var longest time.Duration
	for _, job := range recorded {
		runs, err := history.Runs(s.t.Context(), jobs.Filter{JID: job.JID, Devices: s.broken})
		must(s.t, err)
		if len(runs) != len(s.broken) {
			s.t.Errorf("the job %s has %d runs on broken devices, want %d", job.JID, len(runs), len(s.broken))
		}
		for _, run := range runs {
			if longest = max(longest, run.Duration); run.Outcome != jobs.Unreachable || run.Duration > maxBrokenRun {
				s.t.Errorf("%s was %s after %s", run.Device, run.Outcome, run.Duration)
			}
		}
	}
	s.t.Logf("the longest run on a broken device took %.2f s", longest.Seconds())
}
