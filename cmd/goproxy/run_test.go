package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/eos"
)

func TestCommandsUseTheHeldSession(t *testing.T) {
	s := newHeldSite(t, 1)
	d := s.run("--proxyid", "sw1", "--log-format", "json")
	s.expect(0, "vlan 10", "apply", "-d", "sw1", "--test")
	s.expect(0, `sw1 +up .* state.apply: pending +yes`, "status")
	s.expect(0, "vlan 10", "apply", "-t", "*")
	s.expect(0, `"drift": false`, "status", "--out", "json")
	s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 20]}\n")
	s.expect(0, "vlan .*20", "apply", "-d", "sw1")
	if n := s.servers[0].Connections(); n != 1 {
		t.Errorf("%d connections", n)
	}
	d.await(`"msg":"run-ended","device":"sw1".*"outcome":"changed"`)

	s.expect(2, "running already, as process", "run", "-d", "sw1")
	s.expect(2, "sw1 is held already", "run")

	// Another tree on the same state folder must run its own states.
	other := &heldSite{site: site{t: t, dir: t.TempDir()}}
	other.write("goproxy.yml", "state_dir: "+filepath.Join(s.dir, "state"))
	other.write("salt/vlan.sls", "the other tree: test.nop")
	other.expect(0, "the other tree", "apply", "-d", "sw1", "vlan")

	d.stop()
	s.expect(0, `sw1 +not-held`, "status")
	s.expect(0, "True", "call", "-d", "sw1", "test.ping")
}

func TestOutputIsTheSameEveryWay(t *testing.T) {
	s := newHeldSite(t, 2)
	s.write("goproxy.yml", heldSettings+heldAPI)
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
	all := func(do func(...string) printed) (outputs []printed) {
		for _, words := range commands {
			got := do(words...)
			outputs = append(outputs, printed{got.Code, varying.ReplaceAllString(got.Stdout, ""), varying.ReplaceAllString(got.Stderr, "")})
		}
		return outputs
	}
	s.expect(0, "", "call", "-t", "*", "net.facts")
	want := all(s.do)
	compare := func(way string, do func(...string) printed) {
		if diff := cmp.Diff(want, all(do)); diff != "" {
			t.Errorf("%s:\n%s", way, diff)
		}
	}
	d := s.run()
	compare("held", s.do)
	env := map[string]string{"GOPROXY_SERVER": d.await(`url=(\S+)\n`), "GOPROXY_TOKEN": heldToken}
	remote := func(words ...string) printed { return runIn(t, env, words...) }
	compare("remote", remote)

	jid := d.await(`job-ended jid=(\d+) function=state.apply`)
	for _, words := range [][]string{{"jobs"}, {"jobs", jid}, {"jobs", "1"}, {"status", "--out", "yaml"}} {
		if diff := cmp.Diff(s.do(words...), remote(words...)); diff != "" {
			t.Errorf("%v:\n%s", words, diff)
		}
	}
	env["GOPROXY_TOKEN"] = "wrong"
	if got := remote("apply", "-d", "sw1"); !got.has(2, "credential is missing or wrong") {
		t.Errorf("%+v", got)
	}
	s.write("token", "\ufeff"+heldToken+"\r\n")
	if got := remote("status", "--token-file", filepath.Join(s.dir, "token")); !got.has(0, "sw2 +up") {
		t.Errorf("%+v", got)
	}
	d.stop()
	s.write("goproxy.yml", heldSettings)
	s.run("-d", "sw1")
	compare("partly held", s.do)
}

func TestAProcessForEachDevice(t *testing.T) {
	s := newHeldSite(t, 3)
	holders := []*daemon{s.run("-d", "sw1"), s.run("-d", "sw2")}
	s.expect(0, "", "apply", "-t", "*")
	for i, d := range holders {
		d.await("run-ended .*outcome=changed")
		if connections, commits := s.servers[i].Connections(), s.switches[i].Commits(); connections != 1 || commits != 1 {
			t.Errorf("%d connections and %d commits", connections, commits)
		}
	}
	s.expect(0, `^JID.*\n.*state.apply.* 3 changed\n$`, "jobs")
	s.expect(0, `sw1 +up .*\nsw2 +up .*\nsw3 +not-held .*changed`, "status")
}

func TestSIGHUP(t *testing.T) {
	s := newHeldSite(t, 2)
	s.write("goproxy.yml", heldSettings+"devices: [sw1]\n")
	d := s.run()
	for settings, why := range map[string]string{
		"devices: sw1":              "goproxy.yml:3: devices must be a list",
		"api: {tokens: {ci: {}}}":   "goproxy.yml:3: api:tokens:ci:token",
		heldAPI:                     "takes a restart",
		"schedule: {nightly: soon}": "nightly",
	} {
		s.write("goproxy.yml", heldSettings+settings)
		d.signal(syscall.SIGHUP)
		d.await("WARN msg=reloaded .*" + why)
	}
	s.write("goproxy.yml", heldSettings+"devices: [sw1, sw2]\ncolour: blue\n")
	s.expect(0, "sw2 +not-held", "status")
	s.expect(2, "the setting 'colour'", "apply", "-d", "sw1")
	d.signal(syscall.SIGHUP)
	d.await("device=sw2 state=up")
	s.expect(0, `blue\n\z`, "call", "-d", "sw1", "config.get", "colour", "unset")
	if n := s.servers[0].Connections(); n != 1 {
		t.Errorf("%d connections", n)
	}
}

func TestSIGTERMLetsACommitFinish(t *testing.T) {
	s := newHeldSite(t, 2)
	d := s.run()
	arrived, release := s.holdCommit()
	client := s.spawn("apply", "-d", "sw1")
	<-arrived
	d.signal(syscall.SIGTERM)
	d.await("msg=stopping jobs=1")
	s.expect(0, "vlan 10", "apply", "-d", "sw2")
	release()
	must(t, client.command.Wait())
	must(t, d.command.Wait())
	if !strings.Contains(client.String(), "vlan 10") || !strings.Contains(s.switches[0].Startup(), "vlan 10") || s.switches[1].Commits() != 1 {
		t.Errorf("%s\n%s", client, d)
	}
}

func TestAKilledProxysJobIsInterrupted(t *testing.T) {
	s := newHeldSite(t, 2)
	for _, target := range []string{"sw1", "*"} { // the whole order, and a part of one
		d := s.run("-d", "sw1")
		s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: 'ntp server "+map[string]string{"sw1": "192.0.2.1", "*": "192.0.2.2"}[target]+"']}\n")
		arrived, release := s.holdCommit()
		go func() {
			<-arrived
			_ = d.command.Process.Kill()
		}()
		s.expect(1, "process ended while it ran", "apply", "-t", target)
		s.expect(0, "1 interrupted", "jobs", "--limit", "1")
		before := s.switches[0].Commits()
		release()
		waitFor(t, func() bool { return s.switches[0].Commits() == before+1 }, func() any { return s.switches[0].Commits() })
	}
	s.expect(0, "True", "call", "-d", "sw1", "test.ping")
}

func TestInterruptCancelsTheHeldJob(t *testing.T) {
	s := newHeldSite(t, 1)
	d := s.run()
	client := s.spawn("call", "-d", "sw1", "test.sleep", "600")
	d.await("job-started")
	client.signal(os.Interrupt)
	if _ = client.command.Wait(); client.command.ProcessState.ExitCode() != 1 || !strings.Contains(client.String(), "cancelled") {
		t.Errorf("%v: %s", client.command.ProcessState, client)
	}
	d.await("job-ended")
}

func TestADeviceDiesAndComesBack(t *testing.T) {
	s := newHeldSite(t, 2)
	s.write("goproxy.yml", heldSettings+"proxy_keep_alive_interval: '0.003'\n")
	var dead atomic.Bool
	s.switches[0].Inject(func(eos.Request) eos.Fault {
		if dead.Load() {
			return eos.Fault{Kind: eos.Drop}
		}
		return eos.Fault{}
	})
	d := s.run()
	s.await(0, "", "status")
	dead.Store(true)
	d.await("WARN msg=device-changed device=sw1 state=down")
	s.expect(1, `sw1 +down .*127.0.0.1.*\nsw2 +up`, "status")
	s.expect(0, "", "status", "-d", "sw2")
	s.expect(1, "1 unreachable", "apply", "-t", "*")
	dead.Store(false)
	s.await(0, `sw1 +up .*127.0.0.1`, "status")
	s.expect(0, "vlan 10", "apply", "-d", "sw1")
}

func TestNotAlwaysAlive(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+"proxy_keep_alive_interval: '0.0001'\n")
	s.setLogin(0, "always_alive: false")
	s.run()
	for range 3 {
		s.expect(0, "True", "call", "-d", "sw1", "test.ping")
	}
	if n := s.servers[0].Connections(); n != 4 {
		t.Errorf("%d connections for the first contact and three jobs", n)
	}
}

func TestAScheduledCommitSurvivesARestart(t *testing.T) {
	s := newHeldSite(t, 1)
	d := s.run()
	s.expect(0, "scheduled commit", "call", "-d", "sw1", "net.load_config", "text=vlan 50", "commit_in=3s")
	d.stop()
	s.run()
	s.await(0, "net.commit_scheduled .* 1 changed", "jobs")
	if !strings.Contains(s.switches[0].Startup(), "vlan 50") || s.switches[0].Commits() != 1 {
		t.Errorf("after %d commits:\n%s", s.switches[0].Commits(), s.switches[0].Startup())
	}
}

func TestADamagedStateFolder(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("state/jobs.db", strings.Repeat("not a database\n", 500))
	d := s.run()
	d.await("jobs.db is damaged")
	s.expect(2, "nothing was run.*jobs.db is damaged", "apply", "-d", "sw1")
	s.expect(0, "vlan 10", "apply", "-d", "sw1", "--test")
	s.expect(0, "(?s)sw1 +up.*jobs.db is damaged", "status")
	if s.switches[0].Commits() != 0 {
		t.Fatal("a change was made without a record")
	}

	must(t, os.RemoveAll(filepath.Join(s.dir, "state")))
	s.await(0, "sw1 +up", "status")
	s.expect(0, "vlan 10", "apply", "-d", "sw1")
	d.await("run-ended .*outcome=changed")
	s.expect(0, "1 changed", "jobs")
	s.expect(2, "running already", "run")
	s.expect(0, "", "call", "-t", "G@model:*EOS*", "test.ping")
}

func TestNamingTheControlProxyChangesNoHeldDevice(t *testing.T) {
	s := newHeldSite(t, 2)
	s.write("goproxy.yml", heldSettings+"id: control\nproxy: {proxytype: deltaproxy, ids: [sw1, sw2]}\n")
	s.run()
	s.expect(2, "add --target", "apply", "-d", "control")
	if n := s.switches[0].Commits() + s.switches[1].Commits(); n != 0 {
		t.Errorf("%d commits", n)
	}
	s.expect(0, "2 devices got", "apply", "-d", "control", "-t", "*", "--summary")
}

func TestCommandsNoteThatTheHolderIsOutOfDate(t *testing.T) {
	s := newHeldSite(t, 2)
	d := s.run("-d", "sw1")
	ping := func(id string) []string { return []string{"call", "-d", id, "test.ping"} }
	const noNote = `True\n\z`
	s.expect(0, noNote, ping("sw1")...)

	s.write("goproxy.yml", heldSettings+"failhard: true\n")
	s.expect(0, "the setting 'failhard'.*SIGHUP", ping("sw1")...)
	s.expect(0, "configuration has changed.*kill -HUP", "status")
	s.expect(0, noNote, ping("sw2")...)
	d.signal(syscall.SIGHUP)
	d.await("msg=reloaded")
	s.expect(0, noNote, ping("sw1")...)

	s.write("salt/_modules/mine.star", "def one():\n    return 1\n")
	d.signal(syscall.SIGHUP)
	d.await("(?s)msg=reloaded.*msg=reloaded")
	s.expect(0, "the Starlark files.*Restart", ping("sw1")...)
	s.expect(0, "Starlark files have changed.*restart", "status")
}

func TestKeyFileNeedsItsCertificate(t *testing.T) {
	if got := runIn(t, nil, "status", "--server", "https://127.0.0.1:1", "--key-file", "client.key"); !got.has(2, "--key-file needs --cert-file") {
		t.Errorf("got %+v", got)
	}
}
