package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestAMasterServesWhatGoproxyCannotRead(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Configure("ext_pillar: [mongo: {}]\nfileserver_backend: [hg]\nhgfs_remotes: [x]\n")
	s.Expect(1, "cannot read the ext_pillar 'mongo'", "apply", "-d", "sw1")
	s.Expect(0, "vlan 20", "apply", "-d", "sw1", "--test", "--from-master")
	s.Join()
	s.Expect(0, "vlan 20", "apply", "-t", "G@os:eos", "--test")
	s.Expect(0, "vlan 20", "apply", "-d", "sw1", "--from-master")
	s.WantVLANs("20")
	if checked := s.Do("check"); !checked.Has(checked.Code, "warning: only jobs that go through the master have 'hgfs'") {
		t.Errorf("check printed %v", checked)
	}
}

func TestAMastersPythonIsRefused(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Salt.SetFile("branch", "_grains/unused.py", "def unused(): return {}\n")
	s.Salt.SetFile("base", "_modules/ipam.py", "def vlan(): return 30\n")
	s.Salt.SetFile("base", "asks.sls", "{% if 'ipam.vlan' in salt %}a: test.nop{% endif %}\n")
	s.Join()
	s.Ask(1, "comes from salt://_modules/ipam.py:1", "state.sls", "asks")

	s.Salt.SetFile("base", "_grains/role.py", "def role(): return {'role': 'core'}\n")
	s.Ask(1, "salt://_grains/role.py:1: .*do_without", "state.apply")
	s.Ask(1, "salt://_grains/role.py:1: ", "grains.items")
	s.WantVLANs("")

	s.Salt.RemoveFile("base", "_grains/role.py")
	s.Ask(0, "^True$", "test.ping")
	lists := len(s.Salt.Requests("_file_list"))
	s.Ask(0, "^True$", "test.ping")
	if more := len(s.Salt.Requests("_file_list")) - lists; more > 0 {
		t.Errorf("a job that compiles no states asked for %d lists of files", more)
	}
	s.Ask(0, "vlan 20", "state.apply")
}

func TestADaemonRefusesGrainsThatItHasNotLoaded(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Run()
	s.Write("salt/_grains/role.py", "def role(): return {'role': 'core'}\n")
	s.Expect(1, "role.py:1: .*restart the daemon", "call", "-d", "sw1", "grains.items")
	s.Write("salt/_grains/role.star", "def role(): return {'role': 'core'}\n")
	s.Expect(0, "(?s)core.*ran without the daemon", "call", "-d", "sw1", "grains.items")
	s.Expect(2, "the Starlark or Python modules.*Restart", "apply", "-d", "sw1")
}

// revision writes the pillar and then the template, between which it calls step.
func revision(s *rig.Fleet, number int, step func()) {
	s.Write("pillar/number.sls", fmt.Sprint("number: ", number))
	step()
	s.Write("salt/vlan.jinja", fmt.Sprintf("vlan {{ pillar.number }}%d\n", number))
}

func revisedSite(t *testing.T) *rig.Fleet {
	s := rig.NewFleet(t, 1)
	s.Write("pillar/top.sls", "base: {sw1: [sw1, number]}\n")
	s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_name: 'salt://vlan.jinja']}\n")
	revision(s, 1, func() {})
	return s
}

func TestAJobWaitsForASlowWriter(t *testing.T) {
	s := revisedSite(t)
	done := make(chan rig.Printed)
	revision(s, 2, func() {
		go func() {
			done <- rig.RunIn(t, map[string]string{rig.QuietVariable: "1"}, "apply", "-c", s.Dir, "-d", "sw1", "vlan")
		}()
		time.Sleep(100 * time.Millisecond)
	})
	if got := <-done; !got.Has(0, `\+vlan 22`) {
		t.Errorf("got %v", got)
	}
}

func TestAStaleIndexLockIsNamed(t *testing.T) {
	s := revisedSite(t)
	s.Write(".git/HEAD", "0123456789abcdef\n")
	lock := filepath.Join(s.Dir, ".git", "index.lock")
	leaveLock := func() {
		s.Write(".git/index.lock", "")
		testkit.Must(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Hour)))
	}
	leaveLock()
	const message = `the tree is being changed: .*\.git/index\.lock says that git is at work`
	s.Expect(1, message, "apply", "-d", "sw1", "vlan")
	s.Expect(1, message, "check")
	s.Expect(2, message, "run")
	s.Expect(0, "", "jobs")

	testkit.Must(t, os.Remove(lock))
	s.Run()
	leaveLock()
	s.Expect(2, message, "apply", "-d", "sw1", "vlan")
	testkit.Must(t, os.Remove(lock))
	s.Expect(0, `\+vlan 11`, "apply", "-d", "sw1", "vlan")
	s.Expect(0, "0123456", "jobs")
}

func TestCommandsThatContactNoDeviceReadAMastersTree(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.SetPillar(0, "vlan", 30)
	s.Expect(0, "vlan 10", "render", "-d", "sw1")
	s.Expect(1, "would keep made-up grains", "render", "-d", "sw1", "--from-master")
	s.Expect(0, "True", "call", "-d", "sw1", "--from-master", "test.ping")
	s.Servers[0].Close()
	s.Expect(0, "vlan 30", "render", "-d", "sw1", "--from-master")
	s.Expect(0, `sw1 +eos +127\.0\.0\.1`, "devices", "-t", "I@vlan:30", "--from-master")
	s.Expect(0, "1 device: 0 errors", "check", "--from-master")
	s.Salt.SetFile("base", "vlan.sls", rig.VLANState("{{ missing }}"))
	s.Expect(1, `salt://vlan.sls:1: error: 'missing' is undefined`, "check", "-d", "sw1", "--from-master")
	s.Expect(0, "0 errors", "check")
}
