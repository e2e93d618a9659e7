package platform

import (
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// ownsVLANs returns a state that renders some VLANs, and owns those from 101 to 109.
func (b *bench) ownsVLANs(id string, numbers []int, args ...string) string {
	text := "\n"
	for _, number := range numbers {
		text += fmt.Sprintf(b.vlan, number) + "\n"
	}
	return managed(id, text, append(args, fmt.Sprintf("owns: [%q]", dialectOf(b.driver, false).owns[vlans]))...)
}

func TestARemovalIsPartOfItsStatesResult(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.apply([]string{b.ownsVLANs("vlans", []int{101, 103, 105})}).expect(t, 0, nil)
		tree := []string{b.ownsVLANs("vlans", []int{101, 105}), b.addsVLAN("follows", 107, "onchanges: [vlans]")}
		b.apply(tree, "test=True").expect(t, 0, map[string]string{"vlans": `(?m)^-.*103`})
		b.checkVLANs(101, 103, 105)
		b.apply(tree).expect(t, 0, map[string]string{"vlans": changed, "follows": changed})
		b.checkVLANs(101, 105, 107)
		b.apply(tree).expect(t, 0, map[string]string{"vlans": "Already configured", "follows": "none of the onchanges"})
		b.checkVLANs(101, 105, 107)
	})
}

func TestSignsOfBadDataRemoveNothing(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		all := []int{101, 103, 105, 107}
		b.apply([]string{b.ownsVLANs("vlans", all)}).expect(t, 0, nil)
		for want, tree := range map[string][]string{
			`saved plan.*removes all of what 'vlan`:          {b.ownsVLANs("vlans", nil)},
			`saved plan.*removes 2 items.*max_removals is 1`: {b.ownsVLANs("vlans", all[:2], "max_removals: 1")},
			`saved plan.*'vlans' renders nothing of what`:    {b.ownsVLANs("vlans", nil), b.addsVLAN("other", 101)},
			`not removed.*107.*'broken' did not render`:      {b.ownsVLANs("vlans", all[:3]), managed("broken", "{{ '{{ nothing.here }}' }}")},
		} {
			for _, commitPer := range []string{"commit_per=job", "commit_per=state"} {
				b.apply(tree, commitPer).expect(t, 1, map[string]string{"vlans": want})
				b.checkVLANs(all...)
			}
		}
	})
}

func TestTheLimitCountsAllThatAJobRemoves(t *testing.T) {
	b := newBench(t, platforms(t)[0])
	b.succeed(b.load("vlan 101-107\nntp server 10.9.9.1\nntp server 10.9.9.2\nntp server 10.9.9.3\nntp server 10.9.9.4\nntp server 10.9.9.5\nntp server 10.9.9.6\n")...)
	before, ntp := b.running(), managed("ntp", "ntp server 10.9.9.1\n", "owns: ['ntp server *']")
	b.apply([]string{b.ownsVLANs("vlans", []int{101}), ntp}).expect(t, 1, map[string]string{"ntp": "removes 11 items, and max_removals is 10", "vlans": "not made"})
	b.checkHolds(before)
	commits := b.sw.(arista).Commits()
	b.apply([]string{b.ownsVLANs("vlans", []int{101}, "max_removals: 6"), ntp}).expect(t, 0, map[string]string{"ntp": changed, "vlans": changed})
	if made := b.sw.(arista).Commits() - commits; made != 1 || strings.Contains(b.running(), "10.9.9.2") {
		t.Errorf("%d commits have left:\n%s", made, b.running())
	}
	b.checkVLANs(101)
}

func TestAnItemWaitsForAStateThatDoesNotRun(t *testing.T) {
	b := newBench(t, platforms(t)[0])
	b.succeed(b.load("ip access-list EDGE\n permit ip host 10.7.7.1 any\n deny ip any any\n")...)
	before := b.running()
	b.Write("salt/top.sls", "base: {sw1: [owner, entries]}\n")
	b.Write("salt/owner.sls", managed("owner", "ip access-list EDGE\n", "owns: ['ip access-list EDGE']"))
	b.Write("salt/entries.sls", managed("entries", "ip access-list EDGE\n permit ip 10.7.7.0/24 any\n deny ip any any\n"))
	b.says(`host 10.7.7.1 any' is stale, and stays until`, "state.apply", "owner")
	b.checkHolds(before)
	b.succeed("state.apply")
	if want := "ip access-list EDGE\n   10 permit ip 10.7.7.0/24 any\n   20 deny ip any any\n"; !strings.Contains(b.running(), want) {
		t.Errorf("the switch lacks %q:\n%s", want, b.running())
	}
}

func TestARemovalIsRefusedWhereNoReplaceIsSafe(t *testing.T) {
	t.Parallel()
	stale := func(t *testing.T, b *bench, want string) {
		b.apply([]string{b.ownsVLANs("vlans", []int{101, 103})}).expect(t, 0, map[string]string{"vlans": changed})
		b.apply([]string{b.ownsVLANs("vlans", []int{101, 105})}).expect(t, 1, map[string]string{"vlans": `not removed \('vlan 103'\), since ` + want})
		b.checkVLANs(101, 103)
	}
	t.Run("ios", func(t *testing.T) {
		b := newBench(t, platforms(t)[3])
		b.succeed(b.load("no archive\n")...)
		stale(t, b, "the replace of IOS needs 'archive'")
	})
	t.Run("gnmi", func(t *testing.T) {
		sw, err := eos.New(eos.Options{Name: "sw1", Config: eos.GNMIConfig})
		testkit.Must(t, err)
		server, err := lab.ServeGNMI(sw, nil)
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		b := &bench{platform: platforms(t)[0], Site: rig.NewSite(t, 0, 0), sw: arista{sw}}
		b.optionalArgs = fmt.Sprintf("transport: gnmi, plaintext: true, port: %d", server.Port())
		b.loginWith("admin", rig.LongTimeout)
		stale(t, b, "the transport gnmi has no")
	})
}
