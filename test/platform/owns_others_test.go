package platform

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

// ownsVLANs renders VLAN 10.
var ownsVLANs = managed("vlans", "vlan 10", "owns: ['vlan *']")

// brownfield returns a switch with the VLANs 10, 20 and 30, whose highstate is an owner of VLANs and some other states.
func brownfield(t *testing.T, others string) *rig.Fleet {
	s := rig.NewFleet(t, 1)
	typeInto(s, 0, "vlan 10", "vlan 20", "vlan 30")
	s.Write("salt/top.sls", "base: {'*': [owner, others]}\n")
	s.Write("salt/owner.sls", ownsVLANs)
	s.Write("salt/others.sls", others)
	return s
}

func typeInto(s *rig.Fleet, i int, lines ...string) {
	_, err := s.Switches[i].Exec(append([]string{"configure"}, lines...)...)
	testkit.Must(s.T, err)
}

func wantLines(s *rig.Fleet, pattern, want string) {
	s.T.Helper()
	if got := strings.Join(regexp.MustCompile(`(?m)^`+pattern).FindAllString(s.Switches[0].Running(), -1), "; "); got != want {
		s.T.Errorf("the switch has %q, want %q", got, want)
	}
}

func TestALineOfAnyKindOfStateIsNeverStale(t *testing.T) {
	const never = "onlyif: [{fun: test.false}]"
	for name, others := range map[string]string{
		"load_config":    "o: {module.run: [net.load_config: [text: vlan 20]]}",
		"load_template":  "o: {module.run: [name: net.load_template, template_source: vlan 20]}",
		"wait":           "o: {module.wait: [net.load_config: [text: vlan 20]]}",
		"watch":          "o: {module.watch: [napalm.netmiko_config: [vlan 20]]}",
		"pyeapi":         "o: {module.run: [test.ping: [], pyeapi.config: [commands: [vlan 20]]]}",
		"nested":         "o: {module.run: [state.sls: [guarded]]}",
		"jinja":          "{% do salt['net.load_config'](text='vlan 20') %}\no: test.nop",
		"unless":         managed("o", "vlan 20", "unless: [{fun: test.true}]"),
		"onchanges":      "n: test.nop\n" + managed("o", "vlan 20", "onchanges: [n]"),
		"names":          managed("o", "", "names: [a, {b: [template_source: vlan 20]}]", "template_name: salt://ten.jinja"),
		"slot":           "o: {netconfig.managed: [template_name: '__slot__:salt:test.echo(salt://twenty.jinja)']}",
		"keeps":          managed("o", "\n", "keeps: [vlan 20]"),
		"extend":         "include: [owner]\nextend: {vlans: {netconfig.managed: [template_source: 'vlan 10,20']}}",
		"starlark":       "o: {module.run: [mine_too.push: []]}",
		"starlark state": "o: mine_too.loaded",
	} {
		t.Run(name, func(t *testing.T) {
			s := brownfield(t, others)
			s.Write("salt/ten.jinja", "vlan 10")
			s.Write("salt/twenty.jinja", "vlan 20")
			s.Write("salt/guarded.sls", managed("g", "vlan 20", never))
			s.Write("salt/_modules/mine_too.star", "def push():\n    return __salt__['net.load_config'](text='vlan 20')\n")
			s.Write("salt/_states/mine_too.star", "def loaded(name):\n    __salt__['net.load_config'](text='vlan 20', test=__opts__['test'])\n"+
				"    return {'name': name, 'result': True, 'changes': {}, 'comment': ''}\n")
			s.Expect(0, ``, "apply", "-d", "sw1", "owner")
			wantLines(s, "vlan .*", "vlan 10,20")
			typeInto(s, 0, "vlan 30")
			s.Expect(0, ``, "apply", "-d", "sw1")
			wantLines(s, "vlan .*", "vlan 10,20")
		})
	}
}

func TestTheHighstateCountsHoweverTheOwnerIsRun(t *testing.T) {
	s := brownfield(t, managed("o", "vlan {{ pillar.get('vlan', 20) }}"))
	s.Write("salt/small.sls", "base: {'*': [owner]}\n")
	s.Write("salt/twin.sls", managed("o", "vlan 10", "owns: ['vlan *']"))
	s.Write("dev/owner.sls", ownsVLANs)
	s.Write("goproxy.yml", rig.Settings+"file_roots: {base: [salt], dev: [dev]}\n")
	for _, words := range [][]string{
		{"state.single", "netconfig.managed", "o", "template_source=vlan 10", "owns=['vlan *']"},
		{"state.sls_id", "vlans", "owner,others"}, {"state.apply", "exclude=others"}, {"state.apply", "whitelist=owner"},
		{"state.top", "small.sls"}, {"state.apply", "owner", "saltenv=dev"}, {"state.apply", "twin"},
	} {
		t.Log(words)
		typeInto(s, 0, "vlan 30")
		s.Expect(0, ``, append([]string{"call", "-d", "sw1"}, words...)...)
		wantLines(s, "vlan .*", "vlan 10,20")
	}
	typeInto(s, 0, "vlan 30")
	s.Expect(0, ``, "apply", "-d", "sw1", "owner", "pillar={vlan: 30}")
	wantLines(s, "vlan .*", "vlan 10,30")

	typeInto(s, 0, "vlan 20")
	testkit.Must(t, os.Remove(filepath.Join(s.Dir, "salt/top.sls")))
	s.Expect(0, ``, "apply", "-d", "sw1", "owner,others")
	wantLines(s, "vlan .*", "vlan 10,20")
}

func TestAMastersTopsCountToo(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	typeInto(s.Fleet, 0, "vlan 10,20,30")
	s.Salt.SetFile("base", "top.sls", "base: {'*': [owner]}\n")
	s.Salt.SetFile("base", "owner.sls", ownsVLANs)
	s.Salt.SetTops("sw1", value.NewDict("base", value.NewList("vlan")))
	s.Join()
	s.Ask(0, ``, "state.apply", "owner")
	s.WantVLANs("10,20")
}

func TestNothingIsRemovedUnlessEveryStateRenders(t *testing.T) {
	s := brownfield(t, "")
	for others, cause := range map[string]string{
		"\no: netconfig.manage":                               `state 'o' did not render \(\S*others.sls:2\): .*netconfig.manage`,
		"o: {module.run: [net.load_confg: []]}":               `state 'o' did not render \(\S*others.sls:1\): .*net.load_confg`,
		"o: {module.run: [net.load_template: [salt://none]]}": `state 'o' did not render \(\S*others.sls:1\): .*none`,
		"o: {netconfig.managed: [template_name: salt://bad]}": `state 'o' did not render \(\S*others.sls:1\): .*bad:2`,
		managed("o", "frobnicate"):                            `state 'o' \(\S*others.sls:1\) cannot be loaded: .*frobnicate`,
		"\n{{ nothing.here }}":                                `highstate does not compile: .*others.sls:2`,
	} {
		s.Write("salt/bad", "vlan 20\n{{ nothing.here }}")
		s.Write("salt/others.sls", others)
		s.Expect(1, cause, "apply", "-d", "sw1", "owner")
		wantLines(s, "vlan .*", "vlan 10,20,30")
	}
}

func TestAStateWhoseLinesAreUnknownMakesARemovalNeedAPlan(t *testing.T) {
	s := brownfield(t, "")
	s.Write("salt/_states/shy.star", "def loaded(name):\n    return {'name': name, 'result': None if __opts__['test'] else True, 'changes': {}, 'comment': ''}\n")
	s.Write("salt/_modules/saves.star", "def it():\n    __salt__['net.cli']('write memory')\n")
	for others, why := range map[string]string{
		"o: shy.loaded": `it goes by __opts__`,
		"o: {netconfig.replace_pattern: [pattern: a, repl: b]}": `netconfig.replace_pattern changes config without rendering a text`,
		"o: {gnmi.managed: [delete: [/a]]}":                     `gnmi.managed changes config`,
		"o: {module.run: [gnmi.set: [delete: [/a]]]}":           `gnmi.set changes config`,
		"o: {module.run: [saves.it: []]}":                       `it runs exec commands`,
	} {
		s.Write("salt/others.sls", others)
		s.Expect(1, `saved plan.*the state 'o' may need the lines too: `+why, "apply", "-d", "sw1", "owner")
		wantLines(s, "vlan .*", "vlan 10,20,30")
	}
	plan := filepath.Join(s.Dir, "plan")
	s.Expect(3, ``, "plan", "-d", "sw1", "owner", "--save", plan)
	s.Expect(0, ``, "apply", "--plan", plan)
	wantLines(s, "vlan .*", "vlan 10")
}

func TestStatesForServicesKeepTheirLines(t *testing.T) {
	s := brownfield(t, "")
	s.Write("salt/owner.sls", managed("all", "ntp source Management1\nsnmp-server enable traps\nusername x nopassword", "owns: [ntp, snmp-server, username]", "keeps: [username admin]"))
	for _, others := range []string{
		"n: {netntp.managed: [servers: [192.0.2.1, 192.0.2.2]]}\ns: {netsnmp.managed: [config: {community: {c1: {mode: ro}}}]}\n" +
			"u: {netusers.managed: [users: {admin: {level: 15}, x: {level: 1}, ann: {level: 3}}]}",
		"n: {module.run: [ntp.set_servers: [192.0.2.1, 192.0.2.2], snmp.update_config: [community: {c1: {mode: ro}}], users.set_users: [{users: {ann: {level: 3}}}]]}",
	} {
		s.Write("salt/others.sls", others)
		for _, mods := range []string{"owner", "owner,others", "others,owner"} {
			t.Log(mods)
			typeInto(s, 0, "ntp server 192.0.2.1 prefer", "no ntp server 192.0.2.2", "snmp-server community c1 ro", "username ann privilege 3 nopassword",
				"username ann ssh-key ssh-rsa AAAA", "snmp-server host 192.0.2.9 version 2c old")
			s.Expect(0, ``, "apply", "-d", "sw1", mods)
			wantLines(s, `(ntp server .*1 .*|snmp-server (host|community c1)|username ann \S+)`,
				"username ann privilege; username ann ssh-key; snmp-server community c1; ntp server 192.0.2.1 prefer")
		}
	}
}

func TestARehearsalLeavesNoTrace(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	s := brownfield(t, strings.Join([]string{
		fmt.Sprintf("acts: {module.run: [http.query: ['%s'], net.cli: [write memory], event.send: [tag], mine.flush: [], net.rollback: []]}", server.URL),
		"later: {module.run: [net.load_config: [text: vlan 20, commit_in: 5m]]}",
		"reads: {netconfig.managed: [template_name: salt://reads.jinja]}",
	}, "\n"))
	s.Write("salt/reads.jinja", "{% do salt['net.config']() %}{% do salt['log.warning']('rehearsed') %}{% do pillar.update(leak='rehearsed') %}"+
		"{% do grains.update(leak='rehearsed') %}hostname elsewhere")
	s.Write("salt/last.jinja", "vlan 10\n name n{{ pillar.get('leak', '') }}{{ grains.get('leak', '') }}")
	s.Write("salt/owner.sls", managed("first", "ntp server 192.0.2.1")+"\n"+ownsVLANs+"\nlast: {netconfig.managed: [template_name: salt://last.jinja]}")
	commits := s.Switches[0].Commits()
	if got := s.Expect(0, ``, "apply", "-d", "sw1", "owner"); strings.Contains(got.Stdout+got.Stderr, "rehearsed") || strings.Contains(got.Stderr, "note") {
		t.Errorf("the run tells of the rehearsal: %+v", got)
	}
	wantLines(s, "(vlan|hostname|   name) .*", "hostname sw1; vlan 10;    name n; vlan 20")
	if commits = s.Switches[0].Commits() - commits; commits != 1 || requests.Load() != 0 {
		t.Errorf("got %d commits and %d requests", commits, requests.Load())
	}
	s.Expect(0, `"out": \{\}`, "call", "-d", "sw1", "--out", "json", "net.scheduled_commits")
}

func TestUnmanagedGroupsTheFleetsSections(t *testing.T) {
	s := rig.NewFleet(t, 3)
	s.Write("salt/vlan.sls", managed("vlans", "vlan 10\n name ten\ninterface Et1\n description new", "owns: ['vlan *']", "keeps: [vlan 20]"))
	for i := range 3 {
		typeInto(s, i, "vlan 10", "name ten", "vlan 20", "interface Ethernet1", "description old", "mtu 9000", "snmp-server community "+plantedSecret+" ro")
	}
	typeInto(s, 1, "vlan 30")
	s.Expect(0, `^3 devices: sw\S+\n  kept +vlan 20\n +interface Ethernet1\n  unmanaged +mtu 9000\n\n1 device: sw2\n  stale +vlan 30\n\n`+
		`DEVICE.*\nsw1 +60.0% +3 +1 +0 +1\nsw2 +50.0% .*\n.*\nall 3 devices +56.2% +9 +3 +1 +3\n`,
		"unmanaged", "-t", "*", "--only", "vlan *", "--only", "interface Et1")
	s.Expect(2, `no regular expression`, "unmanaged", "-t", "*", "--only", "vlan .*")

	s.Write("pillar/sw3.sls", "{{ nothing.here }}")
	s.Run()
	got := s.Expect(1, ``, "unmanaged", "-t", "*", "--out", "json")
	var report struct {
		Fleet  struct{ Stale int }
		Failed map[string]string
	}
	testkit.Must(t, json.Unmarshal([]byte(got.Stdout), &report))
	if report.Fleet.Stale != 1 || report.Failed["sw3"] == "" || strings.Contains(got.Stdout, plantedSecret) || strings.Count(got.Stdout, "snmp-server community") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestUnmanagedListsWhatLeftTheTree(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.apply([]string{b.addsVLAN("a", 101), b.addsVLAN("b", 103), managed("s", b.secret)}).expect(t, 0, nil)
		before := b.running()
		b.highstate([]string{b.addsVLAN("a", 101)})
		got := rig.RunIn(t, nil, "-c", b.Dir, "unmanaged", "-d", "sw1")
		if !got.Has(0, `unmanaged +vlan.*103`) || strings.Contains(got.Stdout, plantedSecret) || strings.Contains(got.Stdout, "$6$") ||
			regexp.MustCompile(`vlan.*101`).MatchString(got.Stdout) {
			t.Errorf("got %+v", got)
		}
		b.checkHolds(before)
	})
}

func TestCheckFindsWhatIsWrongWithOwns(t *testing.T) {
	s := brownfield(t, "")
	for others, want := range map[string]string{
		"o:\n  netconfig.managed:\n    - template_source: x\n    - owns:\n      - ntp\n      - vlan .*": `^\S*others.sls:6: error: owns: .* no regular expression.*\n.*1 error`,
		managed("o", "vlan 20", "owns: ['vlan *']", "replace: True"):                                    `others.sls:1: error: .*replace: True`,
		managed("o", "vlan 20", "keep: [vlan 30]"):                                                      `others.sls:1: error: 'keep' .*did you mean 'keeps'`,
		managed("o", "vlan 20", "owns: [vlan]", "kepps: [vlan]"):                                        `error: 'kepps' .*did you mean 'keeps'`,
		managed("o", "vlan 20", "own: 'vlan *'"):                                                        `error: 'own' .*did you mean 'owns'`,
		managed("o", "vlan 20", "owns: [vlan]", "max-removal: 0"):                                       `error: 'max-removal' .*did you mean 'max_removals'`,
		"o: {module.run: [net.load_template: [template_source: x, keeps: [vlan 30]]]}":                  `error: .*'keeps' would only be a template variable here`,
		managed("o", "vlan 20", "keeps: [ntp server]"):                                                  `warning: keeps: 'ntp server' has no effect`,
		managed("o", "vlan 20", "keeps: [vlan 30–40]"):                                                  `error: keeps: .*typographic dash`,
		managed("o", "vlan 20", "max_removals: 3"):                                                      `warning: max_removals has no effect`,
		managed("o", "ip access-list standard EDGE", "owns: [ip access-list EDGE]"):                     `warning: owns: 'ip access-list EDGE' matches nothing`,
		managed("o", "interface Et1\n mtu 9000", "owns: ['interface Ethernet*']", "keep: [a, b]"):       `error: 'keep'`,
		managed("o", "vlan 20", "keep: [a, b]", "keeps: [vlan 30]", "keys: [ssh-rsa A]"):                `^Checked.*(no|0) errors?`,
	} {
		s.Write("salt/others.sls", others)
		if got := s.Do("check"); !regexp.MustCompile(want).MatchString(got.Stdout + got.Stderr) {
			t.Errorf("%s\ngot %+v\nwant %s", others, got, want)
		}
	}
	s.Write("salt/others.sls", "o: test.nop")
	s.Write("pillar/sw1.sls", "proxy: {driver: eos, host: 127.0.0.1, username: admin, password: admin, optional_args: {transport: gnmi}}")
	s.Expect(0, `owner.sls:1: warning: stale config cannot be removed over gNMI`, "check")
	s.Write("salt/others.sls", managed("o", "vlan 20", "keep: [vlan 30]"))
	s.SetLogin(0, "")
	s.Expect(1, `did you mean 'keeps'`, "apply", "-d", "sw1")
	wantLines(s, "vlan .*", "vlan 10,20,30")
}
