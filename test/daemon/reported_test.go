package daemon

import (
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func refuseSaves(command string) bool { return command == "write memory" }

// checkUnsavedFails takes sw1 through a failed save, on a site whose devices a daemon manages.
func checkUnsavedFails(s *rig.Fleet) {
	s.Switches[0].Reject(refuseSaves)
	s.Expect(1, "committed but not saved", "apply", "-d", "sw1")
	for range 2 { // the second goes by the cache of unchanged texts
		s.Expect(1, "a reload would lose it", "apply", "-d", "sw1")
	}
	s.Expect(1, "a reload would lose it", "plan", "-d", "sw1")
	s.Expect(0, `(?s)"drift": null.*"unsaved": true`, "status", "-d", "sw1", "--out", "json")
	s.Switches[0].Reject(nil)
	s.Expect(0, "saved now", "apply", "-d", "sw1")
	if !strings.Contains(s.Switches[0].Startup(), "vlan 10") || s.Switches[0].Commits() != 1 {
		s.T.Errorf("after %d commits:\n%s", s.Switches[0].Commits(), s.Switches[0].Startup())
	}
	s.Expect(0, "", "call", "-d", "sw1", "net.load_config", "text=vlan 20", "revert_in=10")
	s.Expect(0, `(?s)"drift": null.*"id": "\d{20}".*"unsaved": false`, "status", "-d", "sw1", "--out", "json")
}

func TestADaemonFailsWhileItsChangeIsUnsaved(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("goproxy.yml", rig.Settings+rig.API)
	address := s.Run().Await(`127\.0\.0\.1:\d+`)
	checkUnsavedFails(s)
	got := rig.RunIn(t, map[string]string{"GOPROXY_TOKEN": rig.Token}, "status", "--server", "http://"+address)
	if !got.Has(0, `unknown +\d{20} reverts`) {
		t.Errorf("%+v", got)
	}
}

func TestAClusterFailsWhileItsChangeIsUnsaved(t *testing.T) {
	t.Parallel()
	s := rig.NewClusterSite(t, 1)
	s.AwaitOwner("sw1", s.Start(""))
	checkUnsavedFails(s.Fleet)
}

func TestDriftIsUnknownOnceAnInstanceDiesInMidChange(t *testing.T) {
	t.Parallel()
	s := rig.NewClusterSite(t, 1)
	first := s.Start("")
	s.AwaitOwner("sw1", first)
	s.Expect(0, "", "apply", "-d", "sw1")
	s.Expect(0, `"drift": false`, "status", "-d", "sw1", "--out", "json")
	arrived, release := s.HoldCommit()
	defer release()
	s.Spawn("call", "-d", "sw1", "net.load_config", "text=vlan 20")
	<-arrived
	first.Signal(syscall.SIGKILL)
	s.AwaitOwner("sw1", s.Start(""))
	s.Await(0, `net.load_config: interrupted +unknown`, "status", "-d", "sw1")
}

func TestAReaderIsToldThatADiffIsHidden(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("goproxy.yml", rig.Settings+strings.Replace(rig.API, "write", "read", 1))
	address := s.Run().Await(`127\.0\.0\.1:\d+`)
	s.Expect(0, "", "apply", "-d", "sw1")
	jid := regexp.MustCompile(`\d{20}`).FindString(s.Do("jobs").Stdout)
	got := rig.RunIn(t, map[string]string{"GOPROXY_TOKEN": rig.Token}, "jobs", jid, "--summary", "--server", "http://"+address)
	if !strings.Contains(got.Stdout, "the diff is hidden, since the read role") || strings.Contains(got.Stdout, "vlan") {
		t.Errorf("%+v", got)
	}
}

func TestTheChangeOfADeadJobIsReportedByADryRunAndUndoneByARealOne(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Expect(0, "", "apply", "-d", "sw1")
	s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 20]}\n")
	verify := s.Spawn("apply", "-d", "sw1", "--verify", "--settle", "10m")
	testkit.WaitFor(t, func() bool { return s.Switches[0].Timer() != "" }, func() any { return verify })
	verify.Kill()
	id := strings.Split(s.Switches[0].Timer(), "-")[2]

	s.Await(0, "unknown +"+id+" reverts", "status", "-d", "sw1")
	advice := `job died .* reverts that at 20.*net.confirm_commit ` + id + `.*net.cancel_commit ` + id
	if got := s.Expect(1, advice, "apply", "-d", "sw1", "--test"); strings.Contains(got.Stdout, "Already configured") {
		t.Errorf("%+v", got)
	}
	s.Expect(1, "not final", "plan", "-d", "sw1")
	s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 30]}\n")
	s.Expect(0, "cut short before its checks, so it has been undone", "apply", "-d", "sw1")
	if sw := s.Switches[0]; sw.Timer() != "" || sw.Startup() != sw.Running() || !strings.Contains(sw.Running(), "\nvlan 10,30\n") {
		t.Errorf("under the timer %q, the switch has:\n%s", sw.Timer(), sw.Running())
	}
}

func TestAStateHasOneScheduledCommit(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("goproxy.yml", rig.Settings+"devices: [sw1]\n")
	write := func(arguments string) { s.Write("salt/vlan.sls", "vlan: {netconfig.managed: ["+arguments+"]}\n") }
	scheduled := func(want int) string {
		t.Helper()
		listed := s.Expect(0, "", "call", "-d", "sw1", "net.scheduled_commits").Stdout
		if got := len(regexp.MustCompile(`\d{20}`).FindAllString(listed, -1)); got != want {
			t.Fatalf("want %d commits: %s", want, listed)
		}
		return listed
	}
	write("template_source: vlan 10, commit_in: 1h")
	s.Expect(1, "vlan.sls:1: refusing commit_in or commit_at, since no daemon manages sw1", "apply", "-d", "sw1")
	s.Expect(1, "no daemon manages sw1", "apply", "-d", "sw1", "--test")
	s.Expect(0, "vlan.sls:1: warning: commit_in and commit_at are refused unless a daemon", "check")
	scheduled(0)

	s.Run()
	if got := s.Expect(0, "", "check"); strings.Contains(got.Stdout, "commit_in") {
		t.Errorf("%+v", got)
	}
	s.Expect(0, `(?s)1 pending.*\+vlan 10`, "apply", "-d", "sw1", "--summary")
	s.Expect(0, `"drift": true`, "status", "--out", "json")
	first := scheduled(1)
	if s.Expect(0, "keeps its earlier time", "apply", "-d", "sw1"); scheduled(1) != first {
		t.Error("a second run has moved the commit")
	}
	write("template_source: vlan 10, commit_in: 5h")
	if s.Expect(0, "", "apply", "-d", "sw1"); scheduled(1) == first {
		t.Error("the state's new time was not taken")
	}
	write("template_source: vlan 11, commit_in: 1h")
	s.Expect(0, "takes the place of commit", "apply", "-d", "sw1")
	scheduled(1)

	// A function's commit is not the state's to drop.
	s.Expect(0, "", "call", "-d", "sw1", "net.load_config", "text=vlan 12", "commit_in=1h")
	for _, end := range []struct {
		arguments string
		words     []string
	}{
		{"template_source: hostname sw1, commit_in: 1h", nil},
		{"template_source: vlan 13", nil},
		{"template_source: vlan 14", []string{"--canary", "1"}},
	} {
		write("template_source: vlan 11, commit_in: 1h")
		s.Expect(0, "", "apply", "-d", "sw1")
		write(end.arguments)
		s.Expect(0, "", append([]string{"apply", "-d", "sw1", "--test"}, end.words...)...)
		scheduled(2)
		s.Expect(0, "its state no longer needs it", append([]string{"apply", "-d", "sw1"}, end.words...)...)
		scheduled(1)
	}

	write("commit_in: 1h, names: [a: [template_source: vlan 15], b: [template_source: vlan 16]]")
	s.Expect(0, "", "apply", "-d", "sw1")
	scheduled(3)
}

func TestADaemonMakesACommitThatTheLastReleaseStored(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("state/scheduled/sw1.json", `{"version":1,"data":[{"id":"20260101000000000000","device":"sw1","at":"`+
		time.Now().Format(time.RFC3339)+`","text":"vlan 50"}]}`)
	s.Run()
	s.Await(0, "net.commit_scheduled .* 1 changed", "jobs")
	if !strings.Contains(s.Switches[0].Startup(), "vlan 50") {
		t.Error(s.Switches[0].Startup())
	}
}
