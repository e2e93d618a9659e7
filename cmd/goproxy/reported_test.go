package main

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/lab/fault"
)

func refuseSaves(command string) bool { return command == "write memory" }

// checkUnsavedFails takes sw1 through a failed save, on a site whose devices a daemon manages.
func (s *heldSite) checkUnsavedFails() {
	s.switches[0].Reject(refuseSaves)
	s.expect(1, "committed but not saved", "apply", "-d", "sw1")
	for range 2 { // the second goes by the cache of unchanged texts
		s.expect(1, "a reload would lose it", "apply", "-d", "sw1")
	}
	s.expect(1, "a reload would lose it", "plan", "-d", "sw1")
	s.expect(0, `(?s)"drift": null.*"unsaved": true`, "status", "-d", "sw1", "--out", "json")
	s.switches[0].Reject(nil)
	s.expect(0, "saved now", "apply", "-d", "sw1")
	if !strings.Contains(s.switches[0].Startup(), "vlan 10") || s.switches[0].Commits() != 1 {
		s.t.Errorf("after %d commits:\n%s", s.switches[0].Commits(), s.switches[0].Startup())
	}
	s.expect(0, "", "call", "-d", "sw1", "net.load_config", "text=vlan 20", "revert_in=10")
	s.expect(0, `(?s)"drift": null.*"id": "\d{20}".*"unsaved": false`, "status", "-d", "sw1", "--out", "json")
}

func TestADaemonFailsWhileItsChangeIsUnsaved(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+heldAPI)
	address := s.run().await(`127\.0\.0\.1:\d+`)
	s.checkUnsavedFails()
	got := runIn(t, map[string]string{"GOPROXY_TOKEN": heldToken}, "status", "--server", "http://"+address)
	if !got.has(0, `unknown +\d{20} reverts`) {
		t.Errorf("%+v", got)
	}
}

func TestAClusterFailsWhileItsChangeIsUnsaved(t *testing.T) {
	t.Parallel()
	s := newClusterSite(t, 1)
	s.awaitOwner("sw1", s.start(""))
	s.checkUnsavedFails()
}

func TestDriftIsUnknownOnceAnInstanceDiesInMidChange(t *testing.T) {
	t.Parallel()
	s := newClusterSite(t, 1)
	first := s.start("")
	s.awaitOwner("sw1", first)
	s.expect(0, "", "apply", "-d", "sw1")
	s.expect(0, `"drift": false`, "status", "-d", "sw1", "--out", "json")
	arrived, release := s.holdCommit()
	defer release()
	s.spawn("call", "-d", "sw1", "net.load_config", "text=vlan 20")
	<-arrived
	first.signal(syscall.SIGKILL)
	s.awaitOwner("sw1", s.start(""))
	s.await(0, `net.load_config: interrupted +unknown`, "status", "-d", "sw1")
}

func TestAReaderIsToldThatADiffIsHidden(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+strings.Replace(heldAPI, "write", "read", 1))
	address := s.run().await(`127\.0\.0\.1:\d+`)
	s.expect(0, "", "apply", "-d", "sw1")
	jid := regexp.MustCompile(`\d{20}`).FindString(s.do("jobs").Stdout)
	got := runIn(t, map[string]string{"GOPROXY_TOKEN": heldToken}, "jobs", jid, "--summary", "--server", "http://"+address)
	if !strings.Contains(got.Stdout, "the diff is hidden, since the read role") || strings.Contains(got.Stdout, "vlan") {
		t.Errorf("%+v", got)
	}
}

func TestPlatformFailsWhileItsChangeIsUnsaved(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		if !b.live { // EOS has stories, and Junos has no save
			return
		}
		saves := regexp.MustCompile(`^write|^copy running-config startup`)
		b.sw.Inject(func(request fault.Request) fault.Fault {
			if slices.ContainsFunc(request.Commands, saves.MatchString) {
				return fault.Fault{Kind: fault.Drop}
			}
			return fault.Fault{}
		})
		b.refuse("committed but not saved", b.load(b.merge)...)
		b.refuse("a reload would lose it; saving it failed", b.load(b.merge)...)
		b.sw.Inject(nil)
		b.refuse("the next real run saves it", b.load(b.merge, "test=True")...)
		if b.startup() != b.old {
			t.Error("the change was saved too early")
		}
		b.succeed(b.load(b.merge)...)
		b.checkHolds(b.running())
	})
}

func TestPlatformReportsTheDiffOfARollback(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.succeed(b.load(b.merge + b.secret)...)
		got := runIn(t, nil, "call", "-c", b.dir, "-d", "sw1", "net.rollback", "--summary")
		if !got.has(0, `(?s)1 changed.*\n +-[^\n]* ten`) || strings.Contains(got.Stdout, plantedSecret) || strings.Contains(got.Stdout, "Last c") {
			t.Errorf("%+v", got)
		}
	})
}

func TestARunFailsUnderTheTimerOfADeadJob(t *testing.T) {
	s := newHeldSite(t, 1)
	s.expect(0, "", "apply", "-d", "sw1")
	s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 20]}\n")
	s.write("salt/timed.sls", "vlan: {netconfig.managed: [template_source: vlan 20, revert_in: 5]}\n")
	verify := s.spawn("apply", "-d", "sw1", "--verify", "--settle", "10m")
	waitFor(t, func() bool { return s.switches[0].Timer() != "" }, func() any { return verify })
	verify.kill()
	id := strings.Split(s.switches[0].Timer(), "-")[2]

	s.await(0, "unknown +"+id+" reverts", "status", "-d", "sw1")
	advice := `job died .* reverts that at 20.*net.confirm_commit ` + id + `.*net.cancel_commit ` + id
	for _, words := range [][]string{{}, {"--test"}, {"timed"}} {
		if got := s.expect(1, advice, append([]string{"apply", "-d", "sw1"}, words...)...); strings.Contains(got.Stdout, "Already configured") {
			t.Errorf("%+v", got)
		}
	}
	s.expect(1, "not final", "plan", "-d", "sw1")
	s.expect(0, "confirmed", "call", "-d", "sw1", "net.confirm_commit", id)
	s.expect(0, "Already configured", "apply", "-d", "sw1")
}

func TestAStateHasOneScheduledCommit(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+"devices: [sw1]\n")
	write := func(arguments string) { s.write("salt/vlan.sls", "vlan: {netconfig.managed: ["+arguments+"]}\n") }
	scheduled := func(want int) string {
		t.Helper()
		listed := s.expect(0, "", "call", "-d", "sw1", "net.scheduled_commits").Stdout
		if got := len(regexp.MustCompile(`\d{20}`).FindAllString(listed, -1)); got != want {
			t.Fatalf("want %d commits: %s", want, listed)
		}
		return listed
	}
	write("template_source: vlan 10, commit_in: 1h")
	s.expect(1, "vlan.sls:1: refusing commit_in or commit_at, since no daemon manages sw1", "apply", "-d", "sw1")
	s.expect(1, "no daemon manages sw1", "apply", "-d", "sw1", "--test")
	s.expect(0, "vlan.sls:1: warning: commit_in and commit_at are refused unless a daemon", "check")
	scheduled(0)

	s.run()
	if got := s.expect(0, "", "check"); strings.Contains(got.Stdout, "commit_in") {
		t.Errorf("%+v", got)
	}
	s.expect(0, `(?s)1 pending.*\+vlan 10`, "apply", "-d", "sw1", "--summary")
	s.expect(0, `"drift": true`, "status", "--out", "json")
	first := scheduled(1)
	if s.expect(0, "keeps its earlier time", "apply", "-d", "sw1"); scheduled(1) != first {
		t.Error("a second run has moved the commit")
	}
	write("template_source: vlan 10, commit_in: 5h")
	if s.expect(0, "", "apply", "-d", "sw1"); scheduled(1) == first {
		t.Error("the state's new time was not taken")
	}
	write("template_source: vlan 11, commit_in: 1h")
	s.expect(0, "takes the place of commit", "apply", "-d", "sw1")
	scheduled(1)

	// A function's commit is not the state's to drop.
	s.expect(0, "", "call", "-d", "sw1", "net.load_config", "text=vlan 12", "commit_in=1h")
	for _, end := range []struct {
		arguments string
		words     []string
	}{
		{"template_source: hostname sw1, commit_in: 1h", nil},
		{"template_source: vlan 13", nil},
		{"template_source: vlan 14", []string{"--canary", "1"}},
	} {
		write("template_source: vlan 11, commit_in: 1h")
		s.expect(0, "", "apply", "-d", "sw1")
		write(end.arguments)
		s.expect(0, "", append([]string{"apply", "-d", "sw1", "--test"}, end.words...)...)
		scheduled(2)
		s.expect(0, "its state no longer needs it", append([]string{"apply", "-d", "sw1"}, end.words...)...)
		scheduled(1)
	}

	write("commit_in: 1h, names: [a: [template_source: vlan 15], b: [template_source: vlan 16]]")
	s.expect(0, "", "apply", "-d", "sw1")
	scheduled(3)
}

func TestADaemonMakesACommitThatTheLastReleaseStored(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("state/scheduled/sw1.json", `{"version":1,"data":[{"id":"20260101000000000000","device":"sw1","at":"`+
		time.Now().Format(time.RFC3339)+`","text":"vlan 50"}]}`)
	s.run()
	s.await(0, "net.commit_scheduled .* 1 changed", "jobs")
	if !strings.Contains(s.switches[0].Startup(), "vlan 50") {
		t.Error(s.switches[0].Startup())
	}
}
