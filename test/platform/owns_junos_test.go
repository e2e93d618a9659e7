package platform

import (
	"slices"
	"strings"
	"testing"
)

func benchOf(t *testing.T, driver string) *bench {
	if *loginPath != "" {
		t.Skip("it needs a simulator")
	}
	all := platforms(t)
	return newBench(t, all[slices.IndexFunc(all, func(p platform) bool { return p.driver == driver })])
}

func TestOwnsOnJunos(t *testing.T) {
	t.Parallel()
	const (
		vlans   = "set vlans a vlan-id 10\nset vlans b vlan-id 20\nset vlans c vlan-id 30\n"
		members = "set interfaces ge-0/0/1 unit 0 family ethernet-switching vlan members "
		trunks  = "interfaces * unit * family ethernet-switching vlan members"
		peer    = "set protocols bgp group g neighbor "
		filter  = "owns: ['firewall filter F']"
	)
	terms := func(names ...string) string {
		return "firewall { filter F {\nterm " + strings.Join(names, " { then accept; }\nterm ") + " { then accept; }\n} }\n"
	}
	for name, c := range map[string]struct {
		before string
		states []string
		// after is a text that makes the wanted config from the factory's.
		after string
	}{
		"a VLAN": {vlans, []string{managed("s", "vlans { a { vlan-id 10; } }", "owns: ['vlans *']", "keeps: ['vlans c']")},
			"set vlans a vlan-id 10\nset vlans c vlan-id 30"},
		"members":           {vlans + members + "[ a b ]", []string{managed("s", members+"b", "owns: ['"+trunks+"']")}, vlans + members + "b"},
		"members by a star": {vlans + members + "[ a b ]", []string{managed("s", members+"b", "owns: ['"+trunks+" *']")}, vlans + members + "b"},
		"members of two states": {vlans + members + "[ a b c ]", []string{managed("s", members+"a", "owns: ['"+trunks+"']"), managed("other", members+"c")},
			vlans + members + "[ a c ]"},
		"a kept member":    {vlans + members + "[ a b ]", []string{managed("s", members+"a", "owns: ['"+trunks+"']", "keeps: ['"+trunks+" b']")}, vlans + members + "[ a b ]"},
		"a value in front": {vlans + members + "b", []string{managed("s", members+"a\n"+members+"b", "owns: ['"+trunks+"']")}, vlans + members + "[ a b ]"},
		"a neighbour": {peer + "192.0.2.1 peer-as 1\n" + peer + "192.0.2.2 peer-as 2\n" + peer + "192.0.2.1 passive",
			[]string{managed("s", peer+"192.0.2.1 peer-as 1", "owns: ['protocols bgp group * > neighbor *']")}, peer + "192.0.2.1 peer-as 1"},
		"an option on one line": {"set system ntp server 192.0.2.1 prefer", []string{managed("s", "set system ntp server 192.0.2.1", "owns: ['system ntp server *']")},
			"set system ntp server 192.0.2.1"},
		"under what is inactive": {vlans + "deactivate vlans", []string{managed("s", "set vlans a vlan-id 10", "owns: ['vlans *']")}, "set vlans a vlan-id 10\ndeactivate vlans"},
		"a term removed":         {terms("x", "y", "z"), []string{managed("s", terms("x", "z"), filter)}, terms("x", "z")},
		"a term inserted":        {terms("x", "z"), []string{managed("s", terms("x", "y", "z"), filter)}, terms("x", "y", "z")},
		"terms reordered":        {terms("x", "y", "z"), []string{managed("s", terms("z", "x", "y"), filter)}, terms("z", "x", "y")},
	} {
		t.Run(name, func(t *testing.T) {
			b := benchOf(t, "junos")
			want, _ := rehearse(t, b.platform, c.after)
			b.succeed(b.load(c.before)...)
			b.highstate(c.states)
			b.applyOwned()
			b.checkHolds(want)
			for id, state := range b.apply(c.states).states {
				if state.Changes.Diff != "" || state.Result == nil || !*state.Result {
					t.Errorf("the second run of %s: %+v", id, state)
				}
			}
			b.checkHolds(want)
		})
	}
	for name, c := range map[string]struct{ before, says string }{
		"a VLAN in use": {vlans + members + "b", "vlan b is not defined"},
		"protect":       {vlans + "protect vlans b", "protect"},
	} {
		t.Run(name, func(t *testing.T) {
			b := benchOf(t, "junos")
			b.succeed(b.load(c.before)...)
			before := b.running()
			b.refuse(c.says, b.highstate([]string{managed("s", "set vlans a vlan-id 10", "owns: ['vlans *']")})...)
			b.checkHolds(before)
		})
	}
}

func TestAnUnchangedJunosTreeNeedsNoFurtherPreview(t *testing.T) {
	t.Parallel()
	const set = "set vlans a vlan-id 10\nset vlans b vlan-id 20\nset system ntp server 192.0.2.1 prefer\nset system ntp server 192.0.2.2\n" +
		"set interfaces ge-0/0/1 unit 0 family ethernet-switching vlan members [ a b ]\nset interfaces ge-0/0/1 description \"to a\"\n"
	const braces = "firewall { filter F {\nterm x { from { protocol [ tcp udp ]; } then { count x; accept; } }\nterm y { then { discard; } }\n} }\n"
	b := benchOf(t, "junos")
	loads := func(owns string) (n int) {
		call := b.highstate([]string{managed("filter", braces), managed("rest", set, "owns: ["+owns+"]")})
		b.succeed(call...)
		for _, request := range b.record(call) {
			n += strings.Count(request.Commands[0], "load-configuration")
		}
		return n
	}
	if without, with := loads(""), loads("'vlans *', 'system ntp', 'interfaces ge-0/0/1', 'firewall filter *'"); with > without || without == 0 {
		t.Errorf("%d loads with owns, and %d without", with, without)
	}
}
