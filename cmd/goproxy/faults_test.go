package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/lab/eos"
)

const (
	// shortTimeout is how long a hung request holds a test up, in seconds.
	shortTimeout = 4
	longTimeout  = 60

	factory = `hostname sw1
username admin privilege 15 role network-admin secret sha512 $6$mock$admin
interface Ethernet1
   description old
interface Management1
   ip address 192.0.2.10/24
management api http-commands
   protocol http
   no shutdown
`
	merged = "vlan 10\n   name ten\ninterface Ethernet1\n   description new\n"
)

// scenario is one way to change a switch, or to leave it alone.
type scenario struct {
	name    string
	call    []string
	dryRun  bool
	timer   bool
	options eos.Options
}

func scenarios() []scenario {
	merge := []string{"net.load_config", "filename=salt://merge.cfg"}
	return []scenario{
		{name: "merge", call: merge},
		{name: "merge-no-digest", call: merge, options: eos.Options{NoDigest: true, Release: eos.Release428}},
		{name: "replace", call: []string{"net.load_config", "filename=salt://whole.cfg", "replace=True"}},
		{name: "dry-run", call: append(merge[:2:2], "test=True"), dryRun: true},
		{name: "timer", call: append(merge[:2:2], "revert_in=10"), timer: true},
	}
}

// trial is a scenario on a fresh switch.
type trial struct {
	scenario
	site
	sw       *eos.Switch
	port     int
	old, new string
}

func newTrial(t *testing.T, s scenario, wrap func(http.Handler) http.Handler) *trial {
	s.options.Config = factory
	tr := &trial{scenario: s}
	tr.sw, tr.port = serve(t, s.options, wrap)
	tr.site = newSite(t, tr.port, shortTimeout)
	tr.write("salt/merge.cfg", merged)
	tr.write("salt/whole.cfg", factory+merged)
	s.options.Name, s.options.Config = "sw1", factory+merged
	changed, err := eos.New(s.options)
	must(t, err)
	tr.old, tr.new = tr.sw.Running(), changed.Running()
	return tr
}

// requestsOf counts the requests of a scenario in which nothing goes wrong.
func requestsOf(t *testing.T, s scenario) int {
	tr := newTrial(t, s, nil)
	tr.login(tr.port, longTimeout)
	if r := tr.site.call(s.call...); r.code != 0 {
		t.Fatalf("%s: %s", s.name, r.said)
	}
	return tr.sw.Requests()
}

// checkWhole requires the config to be wholly old or wholly new, and reports which.
func (tr *trial) checkWhole() (applied bool) {
	t := tr.t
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
func (tr *trial) checkReport(r reply) {
	t, applied := tr.t, tr.checkWhole()
	switch saved := tr.sw.Startup() == tr.new; {
	case r.isUnknown():
		t.Errorf("one fault should leave no doubt: %s", r.said)
	case applied != (r.code == 0) && !tr.dryRun:
		t.Errorf("applied is %v, but the exit code is %d: %s", applied, r.code, r.said)
	case applied && !tr.timer && !saved:
		t.Errorf("the change was not saved: %s", r.said)
	case applied && tr.timer && !strings.Contains(tr.sw.Timer(), r.CommitID+"-"):
		t.Errorf("the timer is on %q, but the report says: %s", tr.sw.Timer(), r.said)
	case r.code == 0 && !strings.Contains(r.Diff, "+vlan 10"):
		t.Errorf("the diff is missing: %s", r.said)
	}
	if pending := tr.sw.Pending(); len(pending) > 0 {
		t.Errorf("sessions left pending: %v: %s", pending, r.said)
	}
}

// checkNextRun requires the same call to succeed unaided, with one commit in all.
func (tr *trial) checkNextRun() {
	t := tr.t
	tr.sw.Inject(nil)
	tr.login(tr.port, longTimeout)
	if r := tr.site.call(tr.scenario.call...); r.code != 0 {
		t.Fatalf("the next run failed: %s", r.said)
	}
	if tr.timer {
		id := strings.Split(tr.sw.Timer(), "-")[2]
		if r := tr.site.call("net.confirm_commit", id); r.code != 0 {
			t.Fatalf("confirming failed: %s", r.said)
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

func faults() map[string]eos.Fault {
	all := map[string]eos.Fault{}
	for name, fault := range map[string]eos.Fault{
		"drop": {Kind: eos.Drop}, "hang": {Kind: eos.Hang}, "garble": {Kind: eos.Garble},
		"504": {Kind: eos.HTTPStatus, Status: http.StatusGatewayTimeout},
	} {
		all[name+"-before"] = fault
		fault.After = true
		all[name+"-after"] = fault
	}
	return all
}

func injectAt(sw *eos.Switch, number int, fault eos.Fault) {
	sw.Inject(func(request eos.Request) eos.Fault {
		if request.Number == number {
			return fault
		}
		return eos.Fault{}
	})
}

func TestEveryFaultAtEveryRequest(t *testing.T) {
	tests := newAtOnce(t, 24)
	defer tests.wait()
	for _, s := range scenarios() {
		for request := range requestsOf(t, s) {
			for name, fault := range faults() {
				tests.run(fmt.Sprintf("%s/request-%d/%s", s.name, request+1, name), func(t *testing.T) {
					tr := newTrial(t, s, nil)
					injectAt(tr.sw, request+1, fault)
					tr.checkReport(tr.site.call(s.call...))
					tr.checkNextRun()
				})
			}
		}
	}
}

// TestFaultsInAFlurry also hits the requests that clear up after a fault.
func TestFaultsInAFlurry(t *testing.T) {
	tests := newAtOnce(t, 24)
	defer tests.wait()
	for _, s := range scenarios() {
		for seed := range uint64(30) {
			tests.run(fmt.Sprintf("%s/seed-%d", s.name, seed), func(t *testing.T) {
				tr := newTrial(t, s, nil)
				var mu sync.Mutex
				random := rand.New(rand.NewPCG(seed, 0))
				// From its first fault on, every third switch stays away.
				first, goesAway := 2+random.IntN(6), seed%3 == 0
				tr.sw.Inject(func(request eos.Request) eos.Fault {
					mu.Lock()
					defer mu.Unlock()
					if request.Number < first || request.Number > first && !goesAway && random.IntN(2) == 0 {
						return eos.Fault{}
					}
					return eos.Fault{Kind: []eos.FaultKind{eos.Drop, eos.Garble}[random.IntN(2)], After: random.IntN(2) == 0}
				})
				r := tr.site.call(s.call...)
				applied := tr.checkWhole()
				claimed := r.code == 0 || strings.Contains(r.Comment, "committed but not saved")
				if applied != claimed && !r.isUnknown() && !s.dryRun {
					t.Errorf("applied is %v, but the report says: %s", applied, r.said)
				}
				tr.checkNextRun()
			})
		}
	}
}

// TestFaultsWhileSettling covers the calls that keep or undo a commit.
func TestFaultsWhileSettling(t *testing.T) {
	tests := newAtOnce(t, 24)
	defer tests.wait()
	all := scenarios()
	merge, timer := all[0], all[len(all)-1]
	for function, before := range map[string]scenario{"net.confirm_commit": timer, "net.cancel_commit": timer, "net.rollback": merge} {
		for request := range 4 {
			for name, fault := range faults() {
				tests.run(fmt.Sprintf("%s/request-%d/%s", function, request+1, name), func(t *testing.T) {
					tr := newTrial(t, before, nil)
					call, want := []string{function}, tr.old
					if id := tr.site.call(before.call...).CommitID; id != "" {
						call = append(call, id)
					}
					if function == "net.confirm_commit" {
						want = tr.new
					}
					injectAt(tr.sw, tr.sw.Requests()+request+1, fault)
					done := func() bool { return tr.sw.Running() == want && tr.sw.Startup() == want && tr.sw.Timer() == "" }
					r := tr.site.call(call...)
					if done() != (r.code == 0) || r.isUnknown() {
						t.Fatalf("done is %v, but the report says: %s", done(), r.said)
					}
					if r.code != 0 {
						r = tr.site.call(call...)
					}
					if !done() || r.code != 0 {
						t.Errorf("the second try: %s", r.said)
					}
				})
			}
		}
	}
}

func TestSignalsAtEveryRequest(t *testing.T) {
	tests := newAtOnce(t, 4)
	defer tests.wait()
	for _, s := range scenarios() {
		for request := range requestsOf(t, s) {
			for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
				for _, after := range []bool{false, true} {
					tests.run(fmt.Sprintf("%s/request-%d/%s/after=%v", s.name, request+1, signal, after), func(t *testing.T) {
						signalAt(t, s, request+1, signal, after)
					})
				}
			}
		}
	}
}

// signalAt signals a real process just before or just after the switch acts on one request.
func signalAt(t *testing.T, s scenario, number int, signal syscall.Signal, after bool) {
	var requests atomic.Int64
	process := make(chan *os.Process, 1)
	served := make(chan struct{})
	tr := newTrial(t, s, func(sw http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) != int64(number) {
				sw.ServeHTTP(w, r)
				return
			}
			defer close(served)
			answer := httptest.NewRecorder()
			if after {
				sw.ServeHTTP(answer, r)
			}
			_ = (<-process).Signal(signal)
			if signal == syscall.SIGKILL {
				panic(http.ErrAbortHandler)
			}
			time.Sleep(50 * time.Millisecond) // mostly lets the signal land first; either order must do
			if !after {
				sw.ServeHTTP(answer, r)
			}
			_, _ = w.Write(answer.Body.Bytes())
		})
	})
	tr.login(tr.port, longTimeout)
	var stdout, stderr bytes.Buffer
	command := tr.command(s.call...)
	command.Stdout, command.Stderr = &stdout, &stderr
	must(t, command.Start())
	process <- command.Process
	_ = command.Wait()
	<-served
	if signal == syscall.SIGINT {
		tr.checkReport(parseReply(command.ProcessState.ExitCode(), stdout.Bytes(), stderr.String()))
	}
	tr.checkWhole()
	tr.checkNextRun()
}

func TestTimerRevertsWithGoproxyGone(t *testing.T) {
	t.Parallel()
	for _, release := range []eos.Release{eos.Release428, eos.Release431, eos.Release432} {
		var ahead atomic.Int64
		now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
		tr := newTrial(t, scenario{options: eos.Options{Release: release, Now: now}}, nil)
		tr.login(tr.port, longTimeout)
		output, err := tr.command("net.load_config", "filename=salt://merge.cfg", "revert_in=900s").Output()
		if err != nil || tr.sw.Running() != tr.new || tr.sw.Startup() != tr.old {
			t.Fatalf("%v: the change should run unsaved: %v: %s", release, err, output)
		}
		id := parseReply(0, output, "").CommitID
		r := tr.site.call("net.load_config", "text=vlan 20")
		until := time.Now().Add(900 * time.Second).UTC()
		if r.code != 1 || !strings.Contains(r.Comment, "net.confirm_commit "+id) ||
			!strings.Contains(r.Comment, until.Format("2006-01-02T15")) && !strings.Contains(r.Comment, until.Add(-5*time.Minute).Format("2006-01-02T15")) {
			t.Errorf("%v: a further change should fail, and name the timer and its end: %s", release, r.said)
		}
		ahead.Store(int64(901 * time.Second))
		if tr.sw.Running() != tr.old || tr.sw.Startup() != tr.old {
			t.Errorf("%v: the switch did not revert", release)
		}
		if r := tr.site.call("net.confirm_commit", id); r.code != 1 || tr.sw.Running() != tr.old {
			t.Errorf("%v: a late confirmation should fail: %s", release, r.said)
		}
	}
}
