package main

import (
	"strings"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/value"
)

func TestMinionReturnsWhatSaltProxyWould(t *testing.T) {
	s := acceptingSite(t, 1)
	s.salt.SetFile("base", "failing.sls", "fails: test.fail_without_changes\n")
	s.salt.SetFile("base", "broken.sls", "{{ nothing.here }}\n")
	s.join()
	s.salt.AwaitEvent("salt/minion/sw1/start")
	for _, c := range []struct {
		function string
		args     []any
		code     int
		data     string
		out      any
	}{
		{"test.ping", nil, 0, "^True$", nil},
		{"grains.get", []any{"absent", mastertest.Keywords("default", 7)}, 0, "^7$", nil},
		{"grains.get", []any{"absent", "default=[7]"}, 0, `^\[7\]$`, nil},
		{"state.apply", []any{mastertest.Keywords("test", true)}, 0, "'result': None", "highstate"},
		{"state.highstate", []any{"test=True"}, 0, "'result': None", "highstate"},
		{"state.sls", []any{"failing"}, 2, "'result': False", "highstate"},
		{"state.sls", []any{"broken"}, 1, `^\[.*broken`, "highstate"},
		{"state.sls", []any{"absent"}, 1, "No matching sls", "highstate"},
		{"no.such", nil, 1, `^'no.such' is not available\.$`, "nested"},
		{"grains.get", nil, 1, "^ERROR", "nested"},
	} {
		if got := s.ask(c.code, c.data, c.function, c.args...); got.Get("out") != c.out || got.Get("fun") != c.function {
			t.Errorf("got %s, want %s with the outputter %v", value.Str(got), c.function, c.out)
		}
	}
	s.wantVLANs("")
	s.ask(0, `netconfig_\|-vlan 20_\|-vlan 20_\|-managed`, "state.apply")
	s.wantVLANs("20")

	compound := value.NewDict("tgt", "sw1", "fun", value.NewList("no.such", "test.echo"), "arg", value.NewList(value.NewList(), value.NewList("é")))
	got := s.salt.AwaitReturn(s.salt.Send(s.salt.Seal(compound)), "sw1")
	if value.Str(got.Get("retcode")) != "{'no.such': 1, 'test.echo': 0}" || !strings.HasSuffix(value.Str(got.Get("return")), "'test.echo': 'é'}") {
		t.Errorf("a compound job gave %s", value.Str(got))
	}

	s.setPillar(0, "vlan", 30, "_errors", value.NewList("Rendering SLS 'bgp' failed"))
	s.ask(5, "^..Pillar failed to render.*Rendering SLS 'bgp' failed", "state.apply")
	s.wantVLANs("20")
}

func TestMinionTargets(t *testing.T) {
	s := acceptingSite(t, 2)
	s.setPillar(0, "site", value.NewDict("name", "Ams1"))
	d := s.join()
	want := map[string]string{}
	for _, c := range []struct {
		kind   string
		target any
		ids    string
	}{
		{"glob", "sw[!1]", "sw2"}, {"glob", "sw", ""},
		{"pcre", `sw\d`, "sw1 sw2"}, {"pcre", "w1", ""}, {"pcre", "(", ""},
		{"list", value.NewList("sw2", "sw9"), "sw2"}, {"list", "sw1,sw2", "sw1 sw2"},
		{"grain", "os:EOS", "sw1 sw2"}, {"grain", "os:junos", ""}, {"grain_pcre", "id:.*2", "sw2"},
		{"pillar", "site:name:ams*", "sw1"}, {"pillar_pcre", `site:name:ams\d`, "sw1"},
		{"pillar_exact", "site:name:Ams1", "sw1"}, {"pillar_exact", "site:name:Ams*", ""},
		{"ipcidr", "192.0.2.0/24", ""},
		{"compound", "G@os:eos and not I@site:name:ams1", "sw2"}, {"compound", "( L@sw1 or E@x ) and sw*", "sw1"}, {"compound", "sw* and", ""},
		{"unheard_of", "*", ""},
	} {
		want[s.salt.Send(s.salt.Seal(value.NewDict("tgt", c.target, "tgt_type", c.kind, "fun", "test.ping")))] = c.ids
	}
	want[s.salt.Send(s.salt.Seal(value.NewDict("tgt", "site|name|ams1", "tgt_type", "pillar", "delimiter", "|", "fun", "test.ping")))] = "sw1"
	for jid, ids := range want {
		for id := range strings.FieldsSeq(ids) {
			s.returned(s.salt.AwaitReturn(jid, id), 0, "True")
		}
	}
	d.stop()
	for jid, ids := range want {
		s.wantReturners(jid, ids)
	}
}

func TestMinionPassesOverADeviceWhoseGrainsAreUnknown(t *testing.T) {
	s := acceptingSite(t, 2)
	s.salt.SetPillar("sw2", value.NewDict("_errors", value.NewList("NetBox is down")))
	d := s.run("--device", "sw1", "--device", "sw2")
	s.await(1, `(?s)sw1 +up +joined.*sw2 +\S+ +joined`, "status")
	s.salt.AwaitSubscribers(1)
	jid := s.salt.Send(s.salt.Seal(addVLAN("not G@os:junos", 30, "tgt_type", "compound")))
	s.returned(s.salt.AwaitReturn(jid, "sw1"), 0, "vlan 30")
	d.await("passes over 1 device")
	d.stop()
	s.wantReturners(jid, "sw1")
	s.wantVLANs("30", "")
}

func TestMinionChangesNothingOnAPartOfTheTree(t *testing.T) {
	s := acceptingSite(t, 1)
	s.salt.SetFile("base", "top.sls", "base: {'*': [vlan, 'more.*']}\n")
	s.salt.SetFile("base", "more/a.sls", "{% include 'optional.jinja' ignore missing %}\n")
	s.salt.SetFile("base", "optional.jinja", vlanState("30"))
	s.join()
	for _, c := range []struct{ command, path string }{
		{"_serve_file", "optional.jinja"}, {"_serve_file", "more/a.sls"}, {"_file_hash", "top.sls"}, {"_file_hash", "vlan.sls"},
		{"_file_hash", "optional.jinja"}, {"_file_list", ""}, {"_file_envs", ""}, {"_master_tops", ""}, {"_pillar", ""},
	} {
		for _, fault := range []mastertest.Fault{mastertest.Fail, mastertest.Drop} {
			if c.command == "_serve_file" { // or it might be cached
				s.salt.SetFile("base", "optional.jinja", vlanState("30")+"# "+c.path+"\n")
				s.salt.SetFile("base", "more/a.sls", "{% include 'optional.jinja' ignore missing %}\n# "+c.path+"\n")
			}
			s.salt.Inject(func(r mastertest.Request) mastertest.Fault {
				if r.Command == c.command && (c.path == "" || r.Load.Get("path") == c.path) {
					return fault
				}
				return mastertest.None
			})
			if got := s.salt.Call("sw1", "state.apply"); got.Get("success") != false || s.switches[0].Commits() > 0 {
				t.Fatalf("the fault %d in %v gave %d commits and %s", fault, c, s.switches[0].Commits(), value.Str(got))
			}
		}
	}
	s.salt.Inject(nil)
	s.ask(0, "", "state.apply")
	s.wantVLANs("20,30")
}

func TestMinionDoesNotTakeSlowPillarForNone(t *testing.T) {
	s := acceptingSite(t, 1)
	s.configure("request_channel_timeout: 2\n")
	s.join()
	s.salt.Break("_pillar", mastertest.Stall)
	s.ask(5, "request_channel_timeout", "state.apply")
	s.wantVLANs("")
}

func TestMinionTakesTheTreeFromTheMaster(t *testing.T) {
	s := acceptingSite(t, 1)
	s.salt.SetOption("state_top", "other.sls")
	s.salt.SetOption("jinja_sls_env", value.NewDict("variable_start_string", "<<", "variable_end_string", ">>"))
	s.salt.SetFile("base", "other.sls", "\ufeffbase:\r\n  '*':\r\n    - saved\r\n")
	s.salt.SetFile("base", "saved.sls", "\ufeff"+strings.ReplaceAll(vlanState("<< 30 >>"), "\n", "\r\n"))
	s.salt.SetFile("base", "external.sls", vlanState("40"))
	s.salt.SetTops("sw1", value.NewDict("base", value.NewList("external")))
	s.join()
	s.ask(0, "", "state.apply")
	s.wantVLANs("30,40")

	s.salt.SetFile("base", "external.sls", vlanState("<< pillar.vlan >>"))
	s.setPillar(0, "vlan", 50)
	s.ask(0, "", "state.apply")
	s.ask(0, "", "state.apply", mastertest.Keywords("pillar", value.NewDict("vlan", 60)))
	s.wantVLANs("30,40,50,60")
}

func TestMinionRefreshesAndBlacksOut(t *testing.T) {
	s := acceptingSite(t, 1)
	s.setPillar(0, "edition", "first")
	s.join()
	s.setPillar(0, "edition", "second")
	s.ask(0, "first", "pillar.get", "edition")
	s.ask(0, "True", "saltutil.refresh_pillar")
	s.ask(0, "second", "pillar.get", "edition")

	_, err := s.switches[0].Exec("configure", "hostname renamed")
	must(t, err)
	s.ask(0, "True", "saltutil.refresh_grains")
	s.returned(s.salt.AwaitReturn(s.salt.Send(s.salt.Seal(value.NewDict("tgt", "hostname:renamed", "tgt_type", "grain", "fun", "test.ping"))), "sw1"), 0, "True")

	s.setPillar(0, "minion_blackout", true, "minion_blackout_whitelist", value.NewList("test.echo"))
	s.ask(0, "True", "saltutil.refresh_pillar")
	s.ask(1, "minion_blackout", "state.apply")
	s.ask(1, "minion_blackout", "net.load_config", "text=vlan 30")
	s.ask(0, "allowed", "test.echo", "allowed")
	s.wantVLANs("")
	s.setPillar(0)
	s.ask(0, "True", "saltutil.refresh_pillar")
	s.ask(0, "", "state.apply")
	s.wantVLANs("20")
}

// Functions that are asked for data, such as pillar.get, are not masked anywhere.
func TestMinionKeepsSecretsFromTheMaster(t *testing.T) {
	const secret = "correct-horse-battery"
	s := acceptingSite(t, 1)
	s.salt.SetPillar("sw1", value.NewDict("snmp_password", secret, "proxy", s.loginOf(0, "enable_password", secret+"-enable")))
	s.salt.SetFile("base", "snmp.sls", "snmp: {netconfig.managed: [template_source: 'snmp-server community {{ pillar.snmp_password }} ro']}\n")
	d := s.join()
	s.ask(0, "snmp-server community", "state.apply", "snmp", "test=True")
	s.ask(0, "snmp-server community", "state.apply", "snmp")
	s.ask(0, "", "net.rollback")
	s.ask(0, "eos", "grains.items")
	d.stop()
	for _, r := range s.salt.Requests("") {
		if strings.Contains(value.Str(r.Load), secret) {
			t.Errorf("the master was sent %s", value.Str(r.Load))
		}
	}
	s.join("--show-secrets")
	s.ask(0, secret, "state.apply", "snmp")
}

func TestOneShotCommandsAskTheMasterOnlyIfTold(t *testing.T) {
	s := newMinionSite(t, 1, mastertest.Options{})
	s.expect(0, "", "apply", "--device", "sw1")
	s.wantVLANs("10")
	if heard := s.salt.Requests(""); len(heard) > 0 {
		t.Errorf("the master was sent %v", heard)
	}
	if got := s.do("apply", "--device", "sw1", "--from-master"); got.Code == 0 || !got.has(got.Code, "not accepted this key") {
		t.Errorf("with a pending key it gave %+v", got)
	}
	s.salt.Accept("sw1")
	s.expect(0, "", "apply", "--device", "sw1", "--from-master")
	s.wantVLANs("10,20")
}
