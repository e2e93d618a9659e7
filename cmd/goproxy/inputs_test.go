package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAMasterServesWhatGoproxyCannotRead(t *testing.T) {
	s := acceptingSite(t, 1)
	s.configure("ext_pillar: [netbox: {}]\nfileserver_backend: [git]\ngitfs_remotes: [x]\n")
	s.expect(1, "cannot read the ext_pillar 'netbox'", "apply", "-d", "sw1")
	s.expect(0, "vlan 20", "apply", "-d", "sw1", "--test", "--from-master")
	s.join()
	s.expect(0, "vlan 20", "apply", "-t", "G@os:eos", "--test")
	s.expect(0, "vlan 20", "apply", "-d", "sw1", "--from-master")
	s.wantVLANs("20")
	if checked := s.do("check"); !checked.has(checked.Code, "warning: only jobs that go through the master have 'gitfs'") {
		t.Errorf("check printed %v", checked)
	}
}

func TestAMastersPythonIsRefused(t *testing.T) {
	s := acceptingSite(t, 1)
	s.salt.SetFile("branch", "_grains/unused.py", "def unused(): return {}\n")
	s.salt.SetFile("base", "_modules/ipam.py", "def vlan(): return 30\n")
	s.salt.SetFile("base", "asks.sls", "{% if 'ipam.vlan' in salt %}a: test.nop{% endif %}\n")
	s.join()
	s.ask(1, "comes from salt://_modules/ipam.py:1", "state.sls", "asks")

	s.salt.SetFile("base", "_grains/role.py", "def role(): return {'role': 'core'}\n")
	s.ask(1, "salt://_grains/role.py:1: .*do_without", "state.apply")
	s.ask(1, "salt://_grains/role.py:1: ", "grains.items")
	s.wantVLANs("")

	s.salt.RemoveFile("base", "_grains/role.py")
	s.ask(0, "^True$", "test.ping")
	lists := len(s.salt.Requests("_file_list"))
	s.ask(0, "^True$", "test.ping")
	if more := len(s.salt.Requests("_file_list")) - lists; more > 0 {
		t.Errorf("a job that compiles no states asked for %d lists of files", more)
	}
	s.ask(0, "vlan 20", "state.apply")
}

func TestADaemonRefusesGrainsThatItHasNotLoaded(t *testing.T) {
	s := newHeldSite(t, 1)
	s.run()
	s.write("salt/_grains/role.py", "def role(): return {'role': 'core'}\n")
	s.expect(1, "role.py:1: .*restart the daemon", "call", "-d", "sw1", "grains.items")
	s.write("salt/_grains/role.star", "def role(): return {'role': 'core'}\n")
	s.expect(0, "(?s)core.*ran without the daemon", "call", "-d", "sw1", "grains.items")
	s.expect(2, "the Starlark files.*Restart", "apply", "-d", "sw1")
}

// revision writes the pillar and then the template, between which it calls step.
func (s *heldSite) revision(number int, step func()) {
	s.write("pillar/number.sls", fmt.Sprint("number: ", number))
	step()
	s.write("salt/vlan.jinja", fmt.Sprintf("vlan {{ pillar.number }}%d\n", number))
}

func revisedSite(t *testing.T) *heldSite {
	s := newHeldSite(t, 1)
	s.write("pillar/top.sls", "base: {sw1: [sw1, number]}\n")
	s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_name: 'salt://vlan.jinja']}\n")
	s.revision(1, func() {})
	return s
}

func TestAJobWaitsForASlowWriter(t *testing.T) {
	s := revisedSite(t)
	done := make(chan printed)
	s.revision(2, func() {
		go func() {
			done <- runIn(t, map[string]string{quietVariable: "1"}, "apply", "-c", s.dir, "-d", "sw1", "vlan")
		}()
		time.Sleep(100 * time.Millisecond)
	})
	if got := <-done; !got.has(0, `\+vlan 22`) {
		t.Errorf("got %v", got)
	}
}

func TestAStaleIndexLockIsNamed(t *testing.T) {
	s := revisedSite(t)
	s.write(".git/HEAD", "0123456789abcdef\n")
	lock := filepath.Join(s.dir, ".git", "index.lock")
	leaveLock := func() {
		s.write(".git/index.lock", "")
		must(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Hour)))
	}
	leaveLock()
	const message = `the tree is being changed: .*\.git/index\.lock says that git is at work`
	s.expect(1, message, "apply", "-d", "sw1", "vlan")
	s.expect(1, message, "check")
	s.expect(2, message, "run")
	s.expect(0, "", "jobs")

	must(t, os.Remove(lock))
	s.run()
	leaveLock()
	s.expect(2, message, "apply", "-d", "sw1", "vlan")
	must(t, os.Remove(lock))
	s.expect(0, `\+vlan 11`, "apply", "-d", "sw1", "vlan")
	s.expect(0, "0123456", "jobs")
}
