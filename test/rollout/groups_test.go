package rollout

import (
	"fmt"
	"testing"

	"goproxy/test/internal/rig"
)

// setGroup gives a switch its group, and how many seconds it waits for other jobs.
func setGroup(s *rig.Fleet, i int, group string, lockTimeout float64) {
	s.Write(fmt.Sprintf("pillar/sw%d.sls", i+1), fmt.Sprintf("pair: %s\nproxy: {driver: eos, host: 127.0.0.1, username: admin, password: admin, "+
		"optional_args: {transport: http, port: %d, lock_timeout: %g}}\n", group, s.Servers[i].Port(), lockTimeout))
}

func applyApart(id string) []string { return []string{"apply", "-d", id, "--never-together", "pair"} }

func TestNeverTogetherHoldsAcrossCommands(t *testing.T) {
	t.Parallel()
	for name, layout := range layouts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := layout(t)
			setGroup(p.Fleet, 0, "a", 60)
			setGroup(p.Fleet, 1, "a", 0.3)
			arrived, release := p.HoldCommit()
			expectFirst := inBackground(t, p.commands[0], applyApart("sw1")...)
			<-arrived

			inBackground(t, p.commands[1], applyApart("sw2")...)(1, "not started.*another job.*its group.*after 300ms")
			inBackground(t, p.commands[1], append(applyApart("sw2"), "--test")...)(0, "vlan 10")
			wantVLANs(p.Fleet, "", "")

			setGroup(p.Fleet, 1, "b", 0.3)
			inBackground(t, p.commands[1], applyApart("sw2")...)(0, "vlan 10")

			setGroup(p.Fleet, 1, "a", 60)
			expectSecond := inBackground(t, p.commands[1], applyApart("sw2")...)
			p.Await(0, "1 queued", "jobs", "--limit", "1")
			release()
			expectFirst(0, "vlan 10")
			expectSecond(0, "")
		})
	}
}

func TestAKilledProcessFreesItsGroups(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"no daemon", "two daemons", "a command in a cluster"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := layouts()[name](t)
			setGroup(p.Fleet, 0, "a", 60)
			setGroup(p.Fleet, 1, "a", 0.3)
			arrived, _ := p.HoldCommit()
			command := p.Spawn(applyApart("sw1")...)
			<-arrived
			if command.Kill(); len(p.daemons) > 0 { // the change goes on without the command
				p.Expect(1, "another job.*its group", applyApart("sw2")...)
				p.daemons[0].Kill()
			}
			setGroup(p.Fleet, 1, "a", 60)
			p.Expect(0, "vlan 10", applyApart("sw2")...)
		})
	}
}

func TestGroupsListedInOppositeOrdersDoNotDeadlock(t *testing.T) {
	s := rig.NewFleet(t, 2)
	setGroup(s, 0, "[a, b, c, a]", 30)
	setGroup(s, 1, "[c, b, a]", 30)
	for range 5 {
		first, second := inBackground(t, s.Do, applyApart("sw1")...), inBackground(t, s.Do, applyApart("sw2")...)
		first(0, "")
		second(0, "")
	}
}
