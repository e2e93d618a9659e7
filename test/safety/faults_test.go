package safety

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const merged = "vlan 10\n   name ten\ninterface Ethernet1\n   description new\n"

// scenario is one way to change a switch, or to leave it alone.
type scenario struct {
	name    string
	over    transport
	call    []string
	dryRun  bool
	timer   bool
	options eos.Options
}

// scenarios returns those that a transport can play, the plain merge first.
func scenarios(over transport) []scenario {
	merge := []string{"net.load_config", "filename=salt://merge.cfg"}
	all := []scenario{
		{name: "merge", call: merge},
		{name: "merge-no-digest", call: merge, options: eos.Options{NoDigest: true, Release: eos.Release428}},
		{name: "replace", call: []string{"net.load_config", "filename=salt://whole.cfg", "replace=True"}},
		{name: "dry-run", call: append(merge[:2:2], "test=True"), dryRun: true},
	}
	if !over.noTimer {
		all = append(all, scenario{name: "timer", call: append(merge[:2:2], "revert_in=10"), timer: true})
	}
	for i := range all {
		all[i].over = over
	}
	return all
}

// trial is a scenario on a fresh switch.
type trial struct {
	scenario
	rig.Site
	sw                     *eos.Switch
	password, optionalArgs string
	old, new               string
}

func newTrial(t *testing.T, s scenario) *trial {
	s.options.Name, s.options.Config = "sw1", s.over.config+cmp.Or(s.options.Config, rig.Factory)
	sw, err := eos.New(s.options)
	testkit.Must(t, err)
	tr := &trial{scenario: s, Site: rig.NewSite(t, 0, 0), sw: sw, password: "admin", optionalArgs: s.over.serve(t, sw)}
	tr.setTimeout(rig.LongTimeout)
	tr.Write("salt/merge.cfg", merged)
	tr.Write("salt/whole.cfg", s.over.config+rig.Factory+merged)
	tr.old, tr.new = sw.Running(), tr.configOf(rig.Factory+merged)
	return tr
}

// configOf returns a text as the switch would print it.
func (tr *trial) configOf(text string) string {
	options := tr.options
	options.Config = tr.over.config + text
	sw, err := eos.New(options)
	testkit.Must(tr.T, err)
	return sw.Running()
}

// setTimeout writes the login anew.
func (tr *trial) setTimeout(seconds int) {
	tr.Write("pillar/proxy.sls", fmt.Sprintf(
		"proxy: {driver: eos, host: 127.0.0.1, username: admin, password: %s, timeout: %d, optional_args: {%s}}\n",
		tr.password, seconds, tr.optionalArgs))
}

// inject has a fault strike the request with a number, counted from now.
func (tr *trial) inject(number int, injected fault.Fault) {
	if injected.Kind == fault.Hang {
		tr.setTimeout(rig.ShortTimeout)
	}
	number += tr.sw.Requests()
	tr.sw.Inject(func(request fault.Request) fault.Fault {
		if request.Number == number {
			return injected
		}
		return fault.Fault{}
	})
}

// targets makes a call in which nothing goes wrong, and returns the numbers of
// its requests that are not routine, counted from its start.
func (tr *trial) targets(call []string) (numbers []int) {
	var mu sync.Mutex
	earlier := tr.sw.Requests()
	tr.sw.Inject(func(request fault.Request) fault.Fault {
		mu.Lock()
		defer mu.Unlock()
		if tr.over.isRoutine == nil || !tr.over.isRoutine(request) {
			numbers = append(numbers, request.Number-earlier)
		}
		return fault.Fault{}
	})
	tr.succeed(call...)
	mu.Lock()
	defer mu.Unlock()
	return numbers
}

// requestsOf counts the requests of a scenario in which nothing goes wrong.
func requestsOf(t *testing.T, s scenario) int {
	tr := newTrial(t, s)
	tr.succeed(s.call...)
	return tr.sw.Requests()
}

// checkWhole requires the config to be wholly old or wholly new, and reports which.
func (tr *trial) checkWhole() (applied bool) {
	t := tr.T
	running, startup := tr.sw.Running(), tr.sw.Startup()
	if running != tr.old && (running != tr.new || tr.dryRun) {
		t.Fatalf("the running config is neither old nor allowed to be new:\n%s", running)
	}
	if startup != tr.old && (startup != running || tr.timer) {
		t.Fatalf("the startup config should not be:\n%s", startup)
	}
	return running == tr.new
}

// checkReport requires a report to agree with the switch.
func (tr *trial) checkReport(r rig.Reply) {
	t, applied := tr.T, tr.checkWhole()
	switch saved := tr.sw.Startup() == tr.new; {
	case isUnknown(r):
		t.Errorf("one fault should leave no doubt: %s", r.Said)
	case applied != (r.Code == 0) && !tr.dryRun:
		t.Errorf("applied is %v, but the exit code is %d: %s", applied, r.Code, r.Said)
	case applied && !tr.timer && !saved:
		t.Errorf("the change was not saved: %s", r.Said)
	case applied && tr.timer && !strings.Contains(tr.sw.Timer(), r.CommitID+"-"):
		t.Errorf("the timer is on %q, but the report says: %s", tr.sw.Timer(), r.Said)
	case r.Code == 0 && !strings.Contains(r.Diff, "+vlan 10"):
		t.Errorf("the diff is missing: %s", r.Said)
	}
	if pending := tr.sw.Pending(); len(pending) > 0 {
		t.Errorf("sessions left pending: %v: %s", pending, r.Said)
	}
}

// checkNextRun requires the same call to succeed unaided, with one commit in all.
func (tr *trial) checkNextRun() {
	t := tr.T
	tr.sw.Inject(nil)
	tr.setTimeout(rig.LongTimeout)
	if r := tr.Call(tr.call...); r.Code != 0 {
		t.Fatalf("the next run failed: %s", r.Said)
	}
	if tr.timer {
		id := strings.Split(tr.sw.Timer(), "-")[2]
		if r := tr.Call("net.confirm_commit", id); r.Code != 0 {
			t.Fatalf("confirming failed: %s", r.Said)
		}
	}
	want, commits := tr.new, 1
	if tr.dryRun {
		want, commits = tr.old, 0
	}
	if tr.sw.Running() != want || tr.sw.Startup() != want || tr.sw.Commits() != commits || len(tr.sw.Pending()) > 0 {
		t.Errorf("after the next run: %d commits, pending %v, running:\n%s\nstartup:\n%s", tr.sw.Commits(), tr.sw.Pending(), tr.sw.Running(), tr.sw.Startup())
	}
}

// sweep runs the trials that plan starts for each transport. Those that wait for a
// timeout run beside the others, which are few at a time so as not to slow them.
func sweep(t *testing.T, plan func(over transport, run func(name string, waits bool, test func(*testing.T)))) {
	busy, waiting := rig.NewAtOnce(t, 4), rig.NewAtOnce(t, 64)
	defer waiting.Wait()
	defer busy.Wait()
	for _, over := range transports() {
		plan(over, func(name string, waits bool, test func(*testing.T)) {
			tests := busy
			if waits {
				tests = waiting
			}
			tests.Sample(over.name+"/"+name, test)
		})
	}
}

func TestEveryFaultAtEveryRequest(t *testing.T) {
	sweep(t, func(over transport, run func(string, bool, func(*testing.T))) {
		for _, s := range scenarios(over) {
			for _, request := range newTrial(t, s).targets(s.call) {
				for name, injected := range over.faultsFor(s.name) {
					run(fmt.Sprintf("%s/request-%d/%s", s.name, request, name), injected.Kind == fault.Hang, func(t *testing.T) {
						tr := newTrial(t, s)
						tr.inject(request, injected)
						tr.checkReport(tr.Call(s.call...))
						tr.checkNextRun()
					})
				}
			}
		}
	})
}

// TestFaultsInAFlurry also hits the requests that clear up after a fault.
func TestFaultsInAFlurry(t *testing.T) {
	sweep(t, func(over transport, run func(string, bool, func(*testing.T))) {
		seeds := uint64(8)
		if over.exhaustive {
			seeds = 30
		}
		for _, s := range scenarios(over) {
			requests := requestsOf(t, s)
			for seed := range seeds {
				run(fmt.Sprintf("%s/seed-%d", s.name, seed), true, func(t *testing.T) { flurry(t, s, requests, seed) })
			}
		}
	})
}

func flurry(t *testing.T, s scenario, requests int, seed uint64) {
	tr := newTrial(t, s)
	tr.setTimeout(rig.ShortTimeout)
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	kinds := slices.DeleteFunc(slices.Clone(s.over.faults), func(kind fault.Kind) bool { return kind == fault.Hang })
	// From its first fault on, every third switch stays away.
	first, goesAway := 2+random.IntN(requests+1), seed%3 == 0
	tr.sw.Inject(func(request fault.Request) fault.Fault {
		mu.Lock()
		defer mu.Unlock()
		if request.Number < first || request.Number > first && !goesAway && random.IntN(requests) > 1 {
			return fault.Fault{}
		}
		return fault.Fault{Kind: kinds[random.IntN(len(kinds))], After: random.IntN(2) == 0}
	})
	r := tr.Call(s.call...)
	applied := tr.checkWhole()
	claimed := r.Code == 0 || strings.Contains(r.Comment, "committed but not saved")
	if applied != claimed && !isUnknown(r) && !s.dryRun {
		t.Errorf("applied is %v, but the report says: %s", applied, r.Said)
	}
	tr.checkNextRun()
}

// TestFaultsWhileSettling covers the calls that keep or undo a commit.
func TestFaultsWhileSettling(t *testing.T) {
	sweep(t, func(over transport, run func(string, bool, func(*testing.T))) {
		all, follows := scenarios(over), map[string]scenario{}
		if !over.noRollback {
			follows["net.rollback"] = all[0]
		}
		if timer := all[len(all)-1]; !over.noTimer {
			follows["net.confirm_commit"], follows["net.cancel_commit"] = timer, timer
		}
		for function, before := range follows {
			rehearsal := newTrial(t, before)
			for _, request := range rehearsal.targets(rehearsal.leadUpTo(function)) {
				for name, injected := range over.faultsFor(function) {
					run(fmt.Sprintf("%s/request-%d/%s", function, request, name), injected.Kind == fault.Hang, func(t *testing.T) {
						newTrial(t, before).settle(function, request, injected)
					})
				}
			}
		}
	})
}

// leadUpTo plays the scenario, and returns the call of function that settles its commit.
func (tr *trial) leadUpTo(function string) []string {
	if id := tr.succeed(tr.scenario.call...).CommitID; id != "" {
		return []string{function, id}
	}
	return []string{function}
}

func (tr *trial) settle(function string, request int, injected fault.Fault) {
	call, want := tr.leadUpTo(function), tr.old
	if function == "net.confirm_commit" {
		want = tr.new
	}
	tr.inject(request, injected)
	done := func() bool { return tr.sw.Running() == want && tr.sw.Startup() == want && tr.sw.Timer() == "" }
	r := tr.Call(call...)
	if done() != (r.Code == 0) || isUnknown(r) {
		tr.T.Fatalf("done is %v, but the report says: %s", done(), r.Said)
	}
	if r.Code != 0 {
		r = tr.Call(call...)
	}
	if !done() || r.Code != 0 {
		tr.T.Errorf("the second try: %s", r.Said)
	}
}

// isUnknown reports whether a call could not tell what became of its change.
func isUnknown(r rig.Reply) bool { return strings.Contains(r.Comment, "the outcome is unknown") }
