package minion

import (
	"strings"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

func TestMinionReturnsWhatSaltProxyWould(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Salt.SetFile("base", "failing.sls", "fails: test.fail_without_changes\n")
	s.Salt.SetFile("base", "broken.sls", "{{ nothing.here }}\n")
	s.Join()
	s.Salt.AwaitEvent("salt/minion/sw1/start")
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
		if got := s.Ask(c.code, c.data, c.function, c.args...); got.Get("out") != c.out || got.Get("fun") != c.function {
			t.Errorf("got %s, want %s with the outputter %v", value.Str(got), c.function, c.out)
		}
	}
	s.WantVLANs("")
	s.Ask(0, `netconfig_\|-vlan 20_\|-vlan 20_\|-managed`, "state.apply")
	s.WantVLANs("20")

	compound := value.NewDict("tgt", "sw1", "fun", value.NewList("no.such", "test.echo"), "arg", value.NewList(value.NewList(), value.NewList("é")))
	got := s.Salt.AwaitReturn(s.Salt.Send(s.Salt.Seal(compound)), "sw1")
	if value.Str(got.Get("retcode")) != "{'no.such': 1, 'test.echo': 0}" || !strings.HasSuffix(value.Str(got.Get("return")), "'test.echo': 'é'}") {
		t.Errorf("a compound job gave %s", value.Str(got))
	}

	s.SetPillar(0, "vlan", 30, "_errors", value.NewList("Rendering SLS 'bgp' failed"))
	s.Ask(5, "^..Pillar failed to render.*Rendering SLS 'bgp' failed", "state.apply")
	s.WantVLANs("20")
}

func TestMinionTargets(t *testing.T) {
	s := rig.AcceptingSite(t, 2)
	s.SetPillar(0, "site", value.NewDict("name", "Ams1"))
	d := s.Join()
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
		want[s.Salt.Send(s.Salt.Seal(value.NewDict("tgt", c.target, "tgt_type", c.kind, "fun", "test.ping")))] = c.ids
	}
	want[s.Salt.Send(s.Salt.Seal(value.NewDict("tgt", "site|name|ams1", "tgt_type", "pillar", "delimiter", "|", "fun", "test.ping")))] = "sw1"
	for jid, ids := range want {
		for id := range strings.FieldsSeq(ids) {
			s.Returned(s.Salt.AwaitReturn(jid, id), 0, "True")
		}
	}
	d.Stop()
	for jid, ids := range want {
		s.WantReturners(jid, ids)
	}
}

func TestMinionPassesOverADeviceWhoseGrainsAreUnknown(t *testing.T) {
	s := rig.AcceptingSite(t, 2)
	s.Salt.SetPillar("sw2", value.NewDict("_errors", value.NewList("NetBox is down")))
	d := s.Run("--device", "sw1", "--device", "sw2")
	s.Await(1, `(?s)sw1 +up +joined.*sw2 +\S+ +joined`, "status")
	s.Salt.AwaitSubscribers(1)
	jid := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("not G@os:junos", 30, "tgt_type", "compound")))
	s.Returned(s.Salt.AwaitReturn(jid, "sw1"), 0, "vlan 30")
	d.Await("passes over 1 device")
	d.Stop()
	s.WantReturners(jid, "sw1")
	s.WantVLANs("30", "")
}

func TestMinionChangesNothingOnAPartOfTheTree(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Salt.SetFile("base", "top.sls", "base: {'*': [vlan, 'more.*']}\n")
	s.Salt.SetFile("base", "more/a.sls", "{% include 'optional.jinja' ignore missing %}\n")
	s.Salt.SetFile("base", "optional.jinja", rig.VLANState("30"))
	s.Join()
	for _, c := range []struct{ command, path string }{
		{"_serve_file", "optional.jinja"}, {"_serve_file", "more/a.sls"}, {"_file_hash", "top.sls"}, {"_file_hash", "vlan.sls"},
		{"_file_hash", "optional.jinja"}, {"_file_list", ""}, {"_file_envs", ""}, {"_master_tops", ""}, {"_pillar", ""},
	} {
		for _, fault := range []mastertest.Fault{mastertest.Fail, mastertest.Drop} {
			if c.command == "_serve_file" { // or it might be cached
				s.Salt.SetFile("base", "optional.jinja", rig.VLANState("30")+"# "+c.path+"\n")
				s.Salt.SetFile("base", "more/a.sls", "{% include 'optional.jinja' ignore missing %}\n# "+c.path+"\n")
			}
			s.Salt.Inject(func(r mastertest.Request) mastertest.Fault {
				if r.Command == c.command && (c.path == "" || r.Load.Get("path") == c.path) {
					return fault
				}
				return mastertest.None
			})
			if got := s.Salt.Call("sw1", "state.apply"); got.Get("success") != false || s.Switches[0].Commits() > 0 {
				t.Fatalf("the fault %d in %v gave %d commits and %s", fault, c, s.Switches[0].Commits(), value.Str(got))
			}
		}
	}
	s.Salt.Inject(nil)
	s.Ask(0, "", "state.apply")
	s.WantVLANs("20,30")
}

func TestMinionDoesNotTakeSlowPillarForNone(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Configure("request_channel_timeout: 2\n")
	s.Join()
	s.Salt.Break("_pillar", mastertest.Stall)
	s.Ask(5, "request_channel_timeout", "state.apply")
	s.WantVLANs("")
}

func TestMinionTakesTheTreeFromTheMaster(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Salt.SetOption("state_top", "other.sls")
	s.Salt.SetOption("jinja_sls_env", value.NewDict("variable_start_string", "<<", "variable_end_string", ">>"))
	s.Salt.SetFile("base", "other.sls", "\ufeffbase:\r\n  '*':\r\n    - saved\r\n")
	s.Salt.SetFile("base", "saved.sls", "\ufeff"+strings.ReplaceAll(rig.VLANState("<< 30 >>"), "\n", "\r\n"))
	s.Salt.SetFile("base", "external.sls", rig.VLANState("40"))
	s.Salt.SetTops("sw1", value.NewDict("base", value.NewList("external")))
	s.Join()
	s.Ask(0, "", "state.apply")
	s.WantVLANs("30,40")

	s.Salt.SetFile("base", "external.sls", rig.VLANState("<< pillar.vlan >>"))
	s.SetPillar(0, "vlan", 50)
	s.Ask(0, "", "state.apply")
	s.Ask(0, "", "state.apply", mastertest.Keywords("pillar", value.NewDict("vlan", 60)))
	s.WantVLANs("30,40,50,60")
}

func TestMinionRefreshesAndBlacksOut(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.SetPillar(0, "edition", "first")
	s.Join()
	s.SetPillar(0, "edition", "second")
	s.Ask(0, "first", "pillar.get", "edition")
	s.Ask(0, "True", "saltutil.refresh_pillar")
	s.Ask(0, "second", "pillar.get", "edition")

	_, err := s.Switches[0].Exec("configure", "hostname renamed")
	testkit.Must(t, err)
	s.Ask(0, "True", "saltutil.refresh_grains")
	s.Returned(s.Salt.AwaitReturn(s.Salt.Send(s.Salt.Seal(value.NewDict("tgt", "hostname:renamed", "tgt_type", "grain", "fun", "test.ping"))), "sw1"), 0, "True")

	s.SetPillar(0, "minion_blackout", true, "minion_blackout_whitelist", value.NewList("test.echo"))
	s.Ask(0, "True", "saltutil.refresh_pillar")
	s.Ask(1, "minion_blackout", "state.apply")
	s.Ask(1, "minion_blackout", "net.load_config", "text=vlan 30")
	s.Ask(0, "allowed", "test.echo", "allowed")
	s.WantVLANs("")
	s.SetPillar(0)
	s.Ask(0, "True", "saltutil.refresh_pillar")
	s.Ask(0, "", "state.apply")
	s.WantVLANs("20")
}

// Functions that are asked for data, such as pillar.get, are not masked anywhere.
func TestMinionKeepsSecretsFromTheMaster(t *testing.T) {
	const secret = "correct-horse-battery"
	s := rig.AcceptingSite(t, 1)
	s.Salt.SetPillar("sw1", value.NewDict("snmp_password", secret, "proxy", s.LoginOf(0, "enable_password", secret+"-enable")))
	s.Salt.SetFile("base", "snmp.sls", "snmp: {netconfig.managed: [template_source: 'snmp-server community {{ pillar.snmp_password }} ro']}\n")
	d := s.Join()
	s.Ask(0, "snmp-server community", "state.apply", "snmp", "test=True")
	s.Ask(0, "snmp-server community", "state.apply", "snmp")
	s.Ask(0, "", "net.rollback")
	s.Ask(0, "eos", "grains.items")
	d.Stop()
	for _, r := range s.Salt.Requests("") {
		if strings.Contains(value.Str(r.Load), secret) {
			t.Errorf("the master was sent %s", value.Str(r.Load))
		}
	}
	s.Join("--show-secrets")
	s.Ask(0, secret, "state.apply", "snmp")
}

func TestOneShotCommandsAskTheMasterOnlyIfTold(t *testing.T) {
	s := rig.NewMinionSite(t, 1, mastertest.Options{})
	s.Expect(0, "", "apply", "--device", "sw1")
	s.WantVLANs("10")
	if heard := s.Salt.Requests(""); len(heard) > 0 {
		t.Errorf("the master was sent %v", heard)
	}
	if got := s.Do("apply", "--device", "sw1", "--from-master"); got.Code == 0 || !got.Has(got.Code, "not accepted this key") {
		t.Errorf("with a pending key it gave %+v", got)
	}
	s.Salt.Accept("sw1")
	s.Expect(0, "", "apply", "--device", "sw1", "--from-master")
	s.WantVLANs("10,20")
}
