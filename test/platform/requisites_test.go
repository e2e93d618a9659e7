package platform

import (
	"strings"
	"testing"
)

func TestAGuardOrSlotThatMeetsAnotherStatesFailureFiresNoOnfail(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		for _, reads := range []string{"unless: [{fun: net.config}]", "slot: '__slot__:salt:net.config()'"} {
			b.apply([]string{
				b.addsVLAN("before", 101), managed("bad", b.bad), b.addsVLAN("reads", 103, reads), b.addsVLAN("bystander", 105, "onfail: [reads]"),
			}).expect(t, 1, map[string]string{"reads": notMade, "bystander": `^true: State was not run`})
			b.checkHolds(b.old)
		}
	})
}

func TestAStateThatWasNotMadeIsNotRetried(t *testing.T) {
	b := newBench(t, platforms(t)[0])
	b.apply([]string{managed("bad", b.bad), b.addsVLAN("again", 101, "retry: {attempts: 3, interval: 0}")}).
		expect(t, 1, map[string]string{"again": notMade})
}

func TestANestedRunDoesNotFailForAnEarlierFailure(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.Write("salt/rescue.sls", b.addsVLAN("inner", 101))
		b.apply([]string{
			managed("bad", b.bad), "rescue: {module.run: [state.sls: [mods: rescue], onfail: [bad]]}", b.addsVLAN("last resort", 103, "onfail: [rescue]"),
		}).expect(t, 1, map[string]string{"rescue": `^true`, "last resort": `^true: State was not run`})
		b.checkVLANs(101)
	})
}

func TestALockoutIsNotBlamedOnAHarmlessState(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.apply([]string{b.addsVLAN("harmless", 101), managed("bad", b.lockout), b.addsVLAN("bystander", 103, "onfail: [harmless]")}).
			expect(t, 1, map[string]string{"harmless": notMade, "bad": `^false: refusing`, "bystander": `^true: State was not run`})
		b.checkHolds(b.old)
	})
}

func TestAllowLockoutIsJudgedInTheOrderOfTheStates(t *testing.T) {
	b := newBench(t, platforms(t)[1]) // it has no timer for a merge
	const allow = "allow_lockout: True"
	defines := func(acl string) string { return managed("define", "ip access-list "+acl+"\n 10 permit ip any any\n") }
	binds := func(acl string) string {
		return managed("bind", "interface mgmt0\n no ip access-group OLD in\n ip access-group "+acl+" in\n", allow)
	}
	b.apply([]string{defines("OLD"), binds("OLD")}).expect(t, 0, nil)

	before, removesOld := b.running(), managed("remove", "no ip access-list OLD\n")
	b.apply([]string{defines("NEW"), removesOld, binds("NEW")}).expect(t, 1, map[string]string{"remove": `^false: refusing`})
	b.checkHolds(before)

	b.apply([]string{defines("NEW"), binds("NEW"), removesOld}).expect(t, 0, map[string]string{"define": changed, "bind": changed, "remove": changed})
	if config := b.running(); strings.Contains(config, "OLD") || !strings.Contains(config, "access-group NEW") {
		t.Errorf("the switch has\n%s", config)
	}
}
