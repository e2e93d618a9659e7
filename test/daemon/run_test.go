package daemon

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestCommandsUseTheHeldSession(t *testing.T) {
	s := rig.NewFleet(t, 1)
	d := s.Run("--proxyid", "sw1", "--log-format", "json")
	s.Expect(0, "vlan 10", "apply", "-d", "sw1", "--test")
	s.Expect(0, `sw1 +up .* state.apply: pending +yes`, "status")
	s.Expect(0, "vlan 10", "apply", "-t", "*")
	s.Expect(0, `"drift": false`, "status", "--out", "json")
	s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 20]}\n")
	s.Expect(0, "vlan .*20", "apply", "-d", "sw1")
	if n := s.Servers[0].Connections(); n != 1 {
		t.Errorf("%d connections", n)
	}
	d.Await(`"msg":"run-ended","device":"sw1".*"outcome":"changed"`)

	s.Expect(2, "running already, as process", "run", "-d", "sw1")
	s.Expect(2, "sw1 is held already", "run")

	// Another tree on the same state folder must run its own states.
	other := &rig.Fleet{Site: rig.Site{T: t, Dir: t.TempDir()}}
	other.Write("goproxy.yml", "state_dir: "+filepath.Join(s.Dir, "state"))
	other.Write("salt/vlan.sls", "the other tree: test.nop")
	other.Expect(0, "the other tree", "apply", "-d", "sw1", "vlan")

	d.Stop()
	s.Expect(0, `sw1 +not-held`, "status")
	s.Expect(0, "True", "call", "-d", "sw1", "test.ping")
}

func TestOutputIsTheSameEveryWay(t *testing.T) {
	s := rig.NewFleet(t, 2)
	s.Write("goproxy.yml", rig.Settings+rig.API)
	commands := [][]string{
		{"call", "-d", "sw1", "test.arg", `{10: 1.0, '10': [.inf, '010', é]}`, "big=123456789012345678901234567890", "--out", "yaml"},
		{"call", "-t", "G@os:eos", "--batch", "1", "net.load_config", "text=snmp-server community s3cret ro", "--test", "--out", "json"},
		{"call", "-d", "sw1", "net.load_config", "text=snmp-server community s3cret ro", "test=True", "--show-secrets"},
		{"call", "-t", "*", "--batch", "1", "--max-failures", "1", "net.load_config", "text=nonsense"},
		{"apply", "-d", "sw2", "--test"},
		{"apply", "-d", "sw1", "missing"},
		{"call", "-d", "sw1", "test.echo"},
		{"call", "-d", "sw1", "test.pign"},
		{"call", "-t", "nothing", "test.ping"},
		{"devices"},
	}
	varying := regexp.MustCompile(`goproxy: the server \S+ runs its own tree.*\n|\d{20}|[\d:.]+ ?m?s\b|Started: .*|session:/\S+| +`)
	all := func(do func(...string) rig.Printed) (outputs []rig.Printed) {
		for _, words := range commands {
			got := do(words...)
			outputs = append(outputs, rig.Printed{Code: got.Code, Stdout: varying.ReplaceAllString(got.Stdout, ""), Stderr: varying.ReplaceAllString(got.Stderr, "")})
		}
		return outputs
	}
	s.Expect(0, "", "call", "-t", "*", "net.facts")
	want := all(s.Do)
	compare := func(way string, do func(...string) rig.Printed) {
		if diff := cmp.Diff(want, all(do)); diff != "" {
			t.Errorf("%s:\n%s", way, diff)
		}
	}
	d := s.Run()
	compare("held", s.Do)
	env := map[string]string{"GOPROXY_SERVER": d.Await(`url=(\S+)\n`), "GOPROXY_TOKEN": rig.Token}
	remote := func(words ...string) rig.Printed { return rig.RunIn(t, env, words...) }
	compare("remote", remote)

	jid := d.Await(`job-ended jid=(\d+) function=state.apply`)
	for _, words := range [][]string{{"jobs"}, {"jobs", jid}, {"jobs", "1"}, {"status", "--out", "yaml"}} {
		if diff := cmp.Diff(s.Do(words...), remote(words...)); diff != "" {
			t.Errorf("%v:\n%s", words, diff)
		}
	}
	env["GOPROXY_TOKEN"] = "wrong"
	if got := remote("apply", "-d", "sw1"); !got.Has(2, "credential is missing or wrong") {
		t.Errorf("%+v", got)
	}
	s.Write("token", "\ufeff"+rig.Token+"\r\n")
	if got := remote("status", "--token-file", filepath.Join(s.Dir, "token")); !got.Has(0, "sw2 +up") {
		t.Errorf("%+v", got)
	}
	d.Stop()
	s.Write("goproxy.yml", rig.Settings)
	s.Run("-d", "sw1")
	compare("partly held", s.Do)
}

func TestAProcessForEachDevice(t *testing.T) {
	s := rig.NewFleet(t, 3)
	holders := []*rig.Daemon{s.Run("-d", "sw1"), s.Run("-d", "sw2")}
	s.Expect(0, "", "apply", "-t", "*")
	for i, d := range holders {
		d.Await("run-ended .*outcome=changed")
		if connections, commits := s.Servers[i].Connections(), s.Switches[i].Commits(); connections != 1 || commits != 1 {
			t.Errorf("%d connections and %d commits", connections, commits)
		}
	}
	s.Expect(0, `^JID.*\n.*state.apply.* 3 changed +\* +- +-\n$`, "jobs")
	s.Expect(0, `sw1 +up .*\nsw2 +up .*\nsw3 +not-held .*changed`, "status")
}

func TestSIGHUP(t *testing.T) {
	s := rig.NewFleet(t, 2)
	s.Write("goproxy.yml", rig.Settings+"devices: [sw1]\n")
	d := s.Run()
	for settings, why := range map[string]string{
		"devices: sw1":              "goproxy.yml:3: devices must be a list",
		"api: {tokens: {ci: {}}}":   "goproxy.yml:3: api:tokens:ci:token",
		rig.API:                     "takes a restart",
		"schedule: {nightly: soon}": "nightly",
	} {
		s.Write("goproxy.yml", rig.Settings+settings)
		d.Signal(syscall.SIGHUP)
		d.Await("WARN msg=reloaded .*" + why)
	}
	s.Write("goproxy.yml", rig.Settings+"devices: [sw1, sw2]\ncolour: blue\n")
	s.Expect(0, "sw2 +not-held", "status")
	s.Expect(2, "the setting 'colour'", "apply", "-d", "sw1")
	d.Signal(syscall.SIGHUP)
	d.Await("device=sw2 state=up")
	s.Expect(0, `blue\n\z`, "call", "-d", "sw1", "config.get", "colour", "unset")
	if n := s.Servers[0].Connections(); n != 1 {
		t.Errorf("%d connections", n)
	}
}

func TestSIGTERMLetsACommitFinish(t *testing.T) {
	s := rig.NewFleet(t, 2)
	d := s.Run()
	arrived, release := s.HoldCommit()
	client := s.Spawn("apply", "-d", "sw1")
	<-arrived
	d.Signal(syscall.SIGTERM)
	d.Await("msg=stopping jobs=1")
	s.Expect(0, "vlan 10", "apply", "-d", "sw2")
	release()
	testkit.Must(t, client.Command.Wait())
	testkit.Must(t, d.Command.Wait())
	if !strings.Contains(client.String(), "vlan 10") || !strings.Contains(s.Switches[0].Startup(), "vlan 10") || s.Switches[1].Commits() != 1 {
		t.Errorf("%s\n%s", client, d)
	}
}

func TestAKilledProxysJobIsInterrupted(t *testing.T) {
	s := rig.NewFleet(t, 2)
	for _, target := range []string{"sw1", "*"} { // the whole order, and a part of one
		d := s.Run("-d", "sw1")
		s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: 'ntp server "+map[string]string{"sw1": "192.0.2.1", "*": "192.0.2.2"}[target]+"']}\n")
		arrived, release := s.HoldCommit()
		go func() {
			<-arrived
			_ = d.Command.Process.Kill()
		}()
		s.Expect(1, "process ended while it ran", "apply", "-t", target)
		s.Expect(0, "1 interrupted", "jobs", "--limit", "1")
		before := s.Switches[0].Commits()
		release()
		testkit.WaitFor(t, func() bool { return s.Switches[0].Commits() == before+1 }, func() any { return s.Switches[0].Commits() })
	}
	s.Expect(0, "True", "call", "-d", "sw1", "test.ping")
}

func TestInterruptCancelsTheHeldJob(t *testing.T) {
	s := rig.NewFleet(t, 1)
	d := s.Run()
	client := s.Spawn("call", "-d", "sw1", "test.sleep", "600")
	d.Await("job-started")
	client.Signal(os.Interrupt)
	if _ = client.Command.Wait(); client.Command.ProcessState.ExitCode() != 1 || !strings.Contains(client.String(), "cancelled") {
		t.Errorf("%v: %s", client.Command.ProcessState, client)
	}
	d.Await("job-ended")
}

func TestADeviceDiesAndComesBack(t *testing.T) {
	s := rig.NewFleet(t, 2)
	s.Write("goproxy.yml", rig.Settings+"proxy_keep_alive_interval: '0.003'\n")
	var dead atomic.Bool
	s.Switches[0].Inject(func(fault.Request) fault.Fault {
		if dead.Load() {
			return fault.Fault{Kind: fault.Drop}
		}
		return fault.Fault{}
	})
	d := s.Run()
	s.Await(0, "", "status")
	dead.Store(true)
	d.Await("WARN msg=device-changed device=sw1 state=down")
	s.Expect(1, `sw1 +down .*127.0.0.1.*\nsw2 +up`, "status")
	s.Expect(0, "", "status", "-d", "sw2")
	s.Expect(1, "1 unreachable", "apply", "-t", "*")
	dead.Store(false)
	s.Await(0, `sw1 +up .*127.0.0.1`, "status")
	s.Expect(0, "vlan 10", "apply", "-d", "sw1")
}

func TestNotAlwaysAlive(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("goproxy.yml", rig.Settings+"proxy_keep_alive_interval: '0.0001'\n")
	s.SetLogin(0, "always_alive: false")
	s.Run()
	for range 3 {
		s.Expect(0, "True", "call", "-d", "sw1", "test.ping")
	}
	if n := s.Servers[0].Connections(); n != 4 {
		t.Errorf("%d connections for the first contact and three jobs", n)
	}
}

func TestAScheduledCommitSurvivesARestart(t *testing.T) {
	s := rig.NewFleet(t, 1)
	d := s.Run()
	s.Expect(0, "scheduled commit", "call", "-d", "sw1", "net.load_config", "text=vlan 50", "commit_in=3s", "--comment", "CHG-50")
	d.Stop()
	s.Run()
	s.Await(0, "net.commit_scheduled .* 1 changed", "jobs")
	if !strings.Contains(s.Switches[0].Startup(), "vlan 50") || s.Switches[0].Commits() != 1 {
		t.Errorf("after %d commits:\n%s", s.Switches[0].Commits(), s.Switches[0].Startup())
	}
	versions, texts := storedVersions(s)
	if v := versions[len(versions)-1]; v.Comment != "CHG-50" || strings.HasPrefix(v.User, "commit:") || !strings.Contains(texts[len(texts)-1], "vlan 50") {
		t.Errorf("the version does not name the job that scheduled it: %+v", versions)
	}
}

func TestADamagedStateFolder(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("state/jobs.db", strings.Repeat("not a database\n", 500))
	d := s.Run()
	d.Await("jobs.db is damaged")
	s.Expect(2, "nothing was run.*jobs.db is damaged", "apply", "-d", "sw1")
	s.Expect(0, "vlan 10", "apply", "-d", "sw1", "--test")
	s.Expect(0, "(?s)sw1 +up.*jobs.db is damaged", "status")
	if s.Switches[0].Commits() != 0 {
		t.Fatal("a change was made without a record")
	}

	testkit.Must(t, os.RemoveAll(filepath.Join(s.Dir, "state")))
	s.Await(0, "sw1 +up", "status")
	s.Expect(0, "vlan 10", "apply", "-d", "sw1")
	d.Await("run-ended .*outcome=changed")
	s.Expect(0, "1 changed", "jobs")
	s.Expect(2, "running already", "run")
	s.Expect(0, "", "call", "-t", "G@model:*EOS*", "test.ping")
}

func TestNamingTheControlProxyChangesNoHeldDevice(t *testing.T) {
	s := rig.NewFleet(t, 2)
	s.Write("goproxy.yml", rig.Settings+"id: control\nproxy: {proxytype: deltaproxy, ids: [sw1, sw2]}\n")
	s.Run()
	s.Expect(2, "add --target", "apply", "-d", "control")
	if n := s.Switches[0].Commits() + s.Switches[1].Commits(); n != 0 {
		t.Errorf("%d commits", n)
	}
	s.Expect(0, "2 devices got", "apply", "-d", "control", "-t", "*", "--summary")
}

func TestCommandsNoteThatTheHolderIsOutOfDate(t *testing.T) {
	s := rig.NewFleet(t, 2)
	d := s.Run("-d", "sw1")
	ping := func(id string) []string { return []string{"call", "-d", id, "test.ping"} }
	const noNote = `True\n\z`
	s.Expect(0, noNote, ping("sw1")...)

	s.Write("goproxy.yml", rig.Settings+"failhard: true\n")
	s.Expect(0, "the setting 'failhard'.*SIGHUP", ping("sw1")...)
	s.Expect(0, "configuration has changed.*kill -HUP", "status")
	s.Expect(0, noNote, ping("sw2")...)
	d.Signal(syscall.SIGHUP)
	d.Await("msg=reloaded")
	s.Expect(0, noNote, ping("sw1")...)

	s.Write("salt/_modules/mine.star", "def one():\n    return 1\n")
	d.Signal(syscall.SIGHUP)
	d.Await("(?s)msg=reloaded.*msg=reloaded")
	s.Expect(0, "the Starlark or Python modules.*Restart", ping("sw1")...)
	s.Expect(0, "modules have changed.*restart", "status")
}

func TestKeyFileNeedsItsCertificate(t *testing.T) {
	if got := rig.RunIn(t, nil, "status", "--server", "https://127.0.0.1:1", "--key-file", "client.key"); !got.Has(2, "--key-file needs --cert-file") {
		t.Errorf("got %+v", got)
	}
}
