package rollout

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// owner is a site of EOS switches, whose one state owns some config.
type owner struct{ *rig.Fleet }

func ownerOf(t *testing.T, count int) owner {
	s := owner{rig.NewFleet(t, count)}
	s.Write("goproxy.yml", rig.Settings+"confirm_wait_seconds: 0")
	return s
}

// newOwner gives each switch some lines by hand.
func newOwner(t *testing.T, count int, byHand string) owner {
	t.Helper()
	s := ownerOf(t, count)
	for i := range count {
		s.typeIn(i, byHand)
	}
	return s
}

func (s owner) typeIn(i int, lines string) {
	s.T.Helper()
	_, err := s.Switches[i].Exec(strings.Split("configure\n"+lines+"\nend\nwrite memory", "\n")...)
	testkit.Must(s.T, err)
}

// owning returns a state with further arguments, such as "owns: ['vlan *']".
func owning(id, text string, arguments ...string) string {
	return fmt.Sprintf("%s: {netconfig.managed: [template_source: %q, %s]}\n", id, text, strings.Join(arguments, ", "))
}

func (s owner) states(states ...string) { s.Write("salt/vlan.sls", strings.Join(states, "")) }

// refuses checks that a command fails, and commits nothing.
func (s owner) refuses(pattern string, words ...string) rig.Printed {
	s.T.Helper()
	sw := s.Switches[0]
	before, commits := sw.Running(), len(sw.CommitLog())
	got := s.Expect(1, pattern, words...)
	if sw.Running() != before || len(sw.CommitLog()) != commits {
		s.T.Fatalf("%v has left:\n%s", words, sw.Running())
	}
	return got
}

func (s owner) savePlan(pattern string) (file string) {
	s.T.Helper()
	file = filepath.Join(s.T.TempDir(), "change.plan")
	s.Expect(3, pattern, "plan", "-t", "*", "--save", file)
	return file
}

func (s owner) wantLine(line string, want bool) {
	s.T.Helper()
	for _, sw := range s.Switches {
		if strings.Contains(sw.Running(), line+"\n") != want || sw.Startup() != sw.Running() {
			s.T.Fatalf("%q should be there: %v; it runs:\n%s\nand has saved:\n%s", line, want, sw.Running(), sw.Startup())
		}
	}
}

func TestOnlyASavedPlanRemovesMuch(t *testing.T) {
	s := newOwner(t, 2, "vlan 10-22")
	s.states(owning("vlans", "vlan 10", "owns: ['vlan *']"))
	const why = `remove 'vlan 11', .*'vlan 15', and 7 more without a saved plan, since it removes 12 items, and max_removals is 10; .*'goproxy plan --device sw1 --save change.plan'`
	for _, flags := range [][]string{nil, {"--skip-unplanned"}, {"--verify", "--settle", "0s"}} {
		apply := append([]string{"apply", "--device", "sw1"}, flags...)
		s.refuses("refusing to "+why, apply...)
		s.Expect(0, "a real run would refuse to "+why, append(apply, "--test")...)
	}
	file := s.savePlan(`2 to change, 2 with removals\n\n2 devices need a saved plan for their removals: sw1, sw2\n    it removes 12 items.*\n\n` +
		`2 devices lose this stale config: sw1, sw2\n    vlan 11\n(?s:.*)    vlan 22\n\n2 devices get this change`)
	s.Expect(0, "", "apply", "--plan", file)
	s.wantLine("vlan 10", true)
	s.Expect(0, "nothing to change", "plan", "-t", "*")
	s.Expect(0, "Already configured", "apply", "--plan", file)
}

func TestEveryPageListsRemovalsWithoutSecrets(t *testing.T) {
	s := newOwner(t, 1, "snmp-server community hunter2x ro\nsnmp-server community public ro\ninterface Ethernet1\ndescription ``` <b>")
	s.states(owning("snmp", "vlan 10", "owns: ['snmp-server community *', 'interface Ethernet1']"))
	file := s.savePlan("snmp-server community <masked:")
	saved, err := os.ReadFile(file)
	testkit.Must(t, err)
	pages := []rig.Printed{
		{Stdout: string(saved)},
		s.Expect(3, `"removals": \[\s*"snmp-server community <masked:(?s:.*)"needs_plan": \[\s*"it removes all`, "plan", "-t", "*", "--out", "json"),
		s.Expect(3, `removals:\s*- snmp-server community <masked:`, "plan", "-t", "*", "--out", "yaml"),
		s.Expect(3, "loses this stale config:.*\n\n````text\nsnmp-server community <masked:", "plan", "-t", "*", "--out", "markdown"),
		s.refuses("refusing to remove 'snmp-server community <masked:", "apply", "-t", "*"),
		s.refuses("refusing to remove 'snmp-server community <masked:", "apply", "-t", "*", "--skip-unplanned"),
		s.Expect(0, "would refuse", "apply", "-t", "*", "--test"),
		s.Expect(0, "removals", "apply", "--plan", file),
	}
	for _, page := range pages {
		if text := page.Stdout + page.Stderr; strings.Contains(text, "hunter2x") || strings.Contains(text, "public") {
			t.Errorf("a secret shows in:\n%s", text)
		}
	}
}
