package rollout

import (
	"regexp"
	"testing"

	"goproxy/test/internal/rig"
)

const ownsVLANs = "owns: ['vlan *']"

func TestARemovalCannotLockOut(t *testing.T) {
	s := newOwner(t, 1, "username spare secret sha512 $6$mock$spare\nip route 0.0.0.0/0 192.0.2.1\nip route 198.51.100.0/24 192.0.2.2\nvlan 10-11")
	user := owning("user", "username spare secret sha512 $6$mock$spare", "owns: ['username *']")
	allowed := owning("allowed", "vlan 10", ownsVLANs, "allow_lockout: True")
	for _, states := range []string{user, allowed + user, user + allowed, owning("merge", "vlan 12", "allow_lockout: True") + user} {
		s.states(states)
		s.refuses("takes away .*admin", "apply", "-t", "*")
		s.refuses("take away .*admin", "apply", "--plan", s.savePlan("would cut goproxy off"))
	}
	s.states(owning("port", "vlan 10", "owns: ['interface Management1']"))
	s.refuses("without a saved plan.*interface Management1", "apply", "-t", "*")
	s.refuses("take away .*Management1", "apply", "--plan", s.savePlan("would cut goproxy off"))

	s.states(owning("route", "ip route 198.51.100.0/24 192.0.2.2", "owns: ['ip route']"))
	s.Expect(0, "touches .*so it went under a commit timer", "apply", "-t", "*")
	s.wantLine("ip route 0.0.0.0/0 192.0.2.1", false)

	s.states(allowed, owning("user", "username spare secret sha512 $6$mock$spare", "owns: ['username *']", "allow_lockout: True"))
	s.Do("apply", "-t", "*") // what follows the commit may find the login gone
	if running := s.Switches[0].Running(); regexp.MustCompile(`username admin|vlan 10-11`).MatchString(running) {
		t.Errorf("it runs:\n%s", running)
	}
}

func (s owner) lastJob() string {
	return regexp.MustCompile(`\d{20}`).FindString(s.Expect(0, "", "jobs", "--limit", "1").Stdout)
}

func TestRollbackUndoesARemoval(t *testing.T) {
	s := newOwner(t, 1, leaf+"\nntp server 192.0.2.1\nntp server 192.0.2.2")
	before := s.Switches[0].Running()
	undo := func() {
		t.Helper()
		s.wantLine("ntp server 192.0.2.2", false)
		s.Expect(0, "", "rollback", s.lastJob())
		if sw := s.Switches[0]; sw.Running() != before || sw.Startup() != before {
			t.Fatalf("it runs:\n%s", sw.Running())
		}
	}
	ntp := owning("ntp", "ntp server 192.0.2.1", "owns: ['ntp server *']")
	s.states(ntp, owning("peers", peers+"   "+upPeer, ownsPeers))
	for commits, flags := range map[int][]string{1: nil, 2: {"--commit-per", "state"}} {
		earlier := s.Switches[0].Commits()
		s.Expect(0, "", append([]string{"apply", "-t", "*"}, flags...)...)
		if got := s.Switches[0].Commits() - earlier; got != commits {
			t.Errorf("%v: %d commits", flags, got)
		}
		undo()
	}
	s.states(ntp, owning("peers", peers, ownsPeers))
	s.Expect(0, "", "apply", "--plan", s.savePlan(""))
	undo()
}

func TestTheLimitCoversAJobOfSeveralCommits(t *testing.T) {
	s := newOwner(t, 1, "vlan 10-12\nntp server 192.0.2.1\nntp server 192.0.2.2")
	s.Write("goproxy.yml", rig.Settings+"max_removals: 2\ncommit_per: state")
	s.states(owning("vlans", "vlan 10", ownsVLANs), owning("ntp", "ntp server 192.0.2.1", "owns: ['ntp server *']"))
	s.Expect(1, "refusing to remove 'ntp server 192.0.2.2' .*it removes 3 items", "apply", "-t", "*")
	s.wantLine("vlan 10", true)
	s.wantLine("ntp server 192.0.2.2", true)
}

func TestARemovalUnderRevertIn(t *testing.T) {
	s := newOwner(t, 1, "vlan 10-11")
	sw := s.Switches[0]
	before := sw.Running()
	s.states(owning("vlans", "vlan 10", ownsVLANs, "revert_in: 10m", "max_removals: 0"))
	s.refuses("a plan leaves out a state with revert_in", "apply", "-t", "*")
	s.Expect(0, "was not run", "apply", "--plan", s.savePlan("cannot be planned"))
	s.wantLine("vlan 10-11", true)

	s.states(owning("vlans", "vlan 10", ownsVLANs, "revert_in: 10m"))
	id := regexp.MustCompile(`confirm_commit (\S+)`).FindStringSubmatch(s.Expect(0, "confirm_commit", "apply", "-t", "*").Stderr)[1]
	if sw.Timer() == "" || sw.Running() == before || sw.Startup() != before {
		t.Fatalf("the timer is %q, and it runs:\n%s", sw.Timer(), sw.Running())
	}
	s.Expect(0, "", "call", "--device", "sw1", "net.cancel_commit", id)
	s.wantLine("vlan 10-11", true)
}

func TestAnOwnerThatOnlyPreviewsRemovesNothing(t *testing.T) {
	s := newOwner(t, 1, "vlan 10-30")
	s.states(owning("vlans", "vlan 10", ownsVLANs, "test: True"), owning("other", "vlan 31"))
	s.Expect(0, "a real run would refuse", "apply", "-t", "*")
	s.wantLine("vlan 10-31", true)
	if page := s.Expect(3, "vlans: it is a dry run", "plan", "-t", "*").Stdout; regexp.MustCompile(`stale|saved plan`).MatchString(page) {
		t.Errorf("the plan is:\n%s", page)
	}
}

func TestAPrereqSeesARemoval(t *testing.T) {
	s := newOwner(t, 1, "vlan 10-30")
	drain := owning("drain", "ntp server 192.0.2.1", "prereq: [vlans]")
	s.states(drain, owning("vlans", "vlan 10", ownsVLANs))
	s.refuses("it removes 20 items", "apply", "-t", "*")

	s.states(drain, owning("vlans", "vlan 10-30", ownsVLANs))
	s.Expect(0, "", "apply", "-t", "*")
	s.wantLine("ntp server 192.0.2.1", false)

	s.states(drain, owning("vlans", "vlan 10-20", ownsVLANs)) // its ten items count once
	s.Expect(0, "", "apply", "-t", "*")
	s.wantLine("ntp server 192.0.2.1", true)
	s.wantLine("vlan 10-20", true)
}
