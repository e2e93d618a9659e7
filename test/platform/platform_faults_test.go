package platform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// mishap is one way for a request to go wrong.
type mishap struct {
	name  string
	fault fault.Fault
	kills bool
}

// mishapsAt returns those that a request meets. To one that only reads, before
// and after are the same, a hang ends as a drop does, and a kill is one after the last write.
func mishapsAt(request fault.Request) []mishap {
	reads := regexp.MustCompile(`^(show|terminal|dir|more|enable|<?get-|<?command|$)`)
	all := []mishap{
		{name: "drop-before", fault: fault.Fault{Kind: fault.Drop}},
		{name: "drop-after", fault: fault.Fault{Kind: fault.Drop, After: true}},
		{name: "hang-before", fault: fault.Fault{Kind: fault.Hang}},
		{name: "hang-after", fault: fault.Fault{Kind: fault.Hang, After: true}},
		{name: "kill-before", fault: fault.Fault{Kind: fault.Drop}, kills: true},
		{name: "kill-after", fault: fault.Fault{Kind: fault.Drop, After: true}, kills: true},
	}
	if !slices.ContainsFunc(request.Commands, func(command string) bool { return !reads.MatchString(command) }) {
		return all[:1]
	}
	return all
}

// record makes a call in which nothing goes wrong, and returns its requests, numbered from 1.
// It leaves out the comments with which an SSH client marks the end of a reply.
func (b *bench) record(call []string) (requests []fault.Request) {
	var mu sync.Mutex
	earlier := b.sw.Requests()
	b.sw.Inject(func(request fault.Request) fault.Fault {
		mu.Lock()
		defer mu.Unlock()
		if request.Number -= earlier; !strings.HasPrefix(request.Commands[0], "! ") {
			requests = append(requests, request)
		}
		return fault.Fault{}
	})
	b.succeed(call...)
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(requests)
}

// suffer makes a call whose request of some number meets a mishap.
func (b *bench) suffer(call []string, number int, m mishap) rig.Reply {
	defer b.sw.Inject(nil)
	if m.fault.Kind == fault.Hang {
		b.loginWith("admin", rig.ShortTimeout)
		defer b.loginWith("admin", rig.LongTimeout)
	}
	number += b.sw.Requests()
	process, started := b.Command(call...), make(chan struct{})
	b.sw.Inject(func(request fault.Request) fault.Fault {
		if request.Number != number {
			return fault.Fault{}
		}
		if m.kills {
			<-started
			_ = process.Process.Kill()
		}
		return m.fault
	})
	if !m.kills {
		return b.Call(call...)
	}
	testkit.Must(b.T, process.Start())
	close(started)
	if process.Wait() == nil {
		b.T.Fatal("the job ended before it could be killed")
	}
	return rig.Reply{}
}

// TestPlatformFaults has a highstate of three states meet every mishap at every request. A replace, which
// takes the same flow, has each kind of request that writes lose its reply, as do the calls that settle it.
func TestPlatformFaults(t *testing.T) {
	all, processors := rig.NewAtOnce(t, 8), rig.NewAtOnce(t, 4)
	defer all.Wait()
	for _, p := range platforms(t) {
		all.Run(p.driver, func(t *testing.T) {
			busy, waiting := processors.Share(t), rig.NewAtOnce(t, 64)
			defer waiting.Wait()
			defer busy.Wait()
			planFaults(t, p, func(name string, waits bool, test func(*testing.T)) {
				tests := busy
				if waits {
					tests = waiting
				}
				tests.Sample(name, test)
			})
		})
	}
}

func planFaults(t *testing.T, p platform, run func(name string, waits bool, test func(*testing.T))) {
	want, whole := rehearse(t, p, p.merge)
	meet := func(name string, call func(*bench) []string, request fault.Request, m mishap) {
		run(fmt.Sprintf("%s/request-%d/%s", name, request.Number, m.name), m.fault.Kind == fault.Hang, func(t *testing.T) {
			t.Logf("at %.60q", request.Commands)
			b := newBench(t, p)
			b.survive(call(b), request.Number, m, want)
		})
	}
	// The states come to the same config as the merge.
	highstate := func(b *bench) []string {
		first, rest, _ := strings.Cut(p.merge, "interface")
		if p.driver == "junos" {
			first, rest = strings.TrimSuffix(first, "set "), "set interface"+rest
		} else {
			rest = "interface" + rest
		}
		return b.highstate([]string{managed("first", first), managed("rest", rest, "require: [first]"), managed("again", first)})
	}
	rehearsal := newBench(t, p)
	lastWrite := -1
	for _, request := range rehearsal.record(highstate(rehearsal)) {
		mishaps := mishapsAt(request)
		for _, m := range mishaps {
			// Between two typed lines, before the second is the same as after the first.
			if m.fault.After || p.overHTTP || !p.live || request.Number != lastWrite+1 {
				meet("highstate", highstate, request, m)
			}
		}
		if len(mishaps) > 1 {
			lastWrite = request.Number
		}
	}
	if p.driver == "nxos_ssh" {
		return // the rest is what nxos does, with files written as for ios
	}
	rehearsal, seen := newBench(t, p), map[string]bool{}
	for _, request := range rehearsal.record(rehearsal.load(whole, "replace=True")) {
		kind := fmt.Sprintf("%.12s", request.Commands)
		if mishaps := mishapsAt(request); len(mishaps) > 1 && !seen[kind] {
			seen[kind] = true
			meet("replace", func(b *bench) []string { return b.load(whole, "replace=True") }, request, mishaps[1])
		}
	}
	for function, want := range map[string]string{"net.rollback": rehearsal.old, "net.cancel_commit": rehearsal.old, "net.confirm_commit": want} {
		rehearsal := newBench(t, p)
		for _, request := range rehearsal.record(rehearsal.leadUpTo(function, whole)) {
			if mishaps := mishapsAt(request); len(mishaps) > 1 {
				run(fmt.Sprintf("%s/request-%d", function, request.Number), false, func(t *testing.T) {
					b := newBench(t, p)
					call := b.leadUpTo(function, whole)
					if r := b.suffer(call, request.Number, mishaps[1]); r.Code != 0 {
						b.succeed(call...)
					}
					b.checkHolds(want)
				})
			}
		}
	}
}

// leadUpTo replaces the config, and returns the call of function that keeps or undoes that.
func (b *bench) leadUpTo(function, whole string) []string {
	if function == "net.rollback" {
		b.succeed(b.load(whole, "replace=True")...)
		return []string{function}
	}
	return []string{function, b.succeed(b.load(whole, "replace=True", "revert_in=10")...).CommitID}
}

// survive requires a mishap to leave no half of a change, and the next run to converge.
func (b *bench) survive(call []string, number int, m mishap, want string) {
	t := b.T
	r := b.suffer(call, number, m)
	if startup := b.startup(); startup != b.old && startup != want {
		t.Fatalf("half a change was saved:\n%s", startup)
	}
	switch {
	case m.kills: // on a live device it takes a further job to clear up
		if running := b.running(); running != b.old && running != want {
			b.succeed("net.load_config", "text=")
			b.checkHolds(b.old)
		}
	case strings.Contains(r.Said, "the outcome is unknown"):
		t.Errorf("one fault should leave no doubt: %s", r.Said)
	case r.Code == 0:
		b.checkHolds(want)
	default:
		t.Log(r.Said)
		b.checkHolds(b.old)
	}
	b.succeed(call...)
	b.checkHolds(want)
}
