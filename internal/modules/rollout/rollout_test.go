package rollout_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/job"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/internal/modules/custom"
	"goproxy/internal/modules/file"
	"goproxy/internal/modules/module"
	"goproxy/internal/modules/net"
	"goproxy/internal/modules/ntp"
	"goproxy/internal/modules/rollout"
	"goproxy/internal/modules/snmp"
	"goproxy/internal/modules/state"
	"goproxy/internal/modules/test"
	"goproxy/internal/plan"
	"goproxy/internal/salt/cmdline"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

const ownStates = `
def loads_then_pends(name):
    __salt__["net.load_config"](text="vlan 66")
    return {"name": name, "result": None if __opts__["test"] else True, "changes": {}, "comment": "later"}

def never_pends(name):
    loaded = __salt__["net.load_config"](text="vlan 66", test=__opts__["test"])
    return {"name": name, "result": True, "changes": {"diff": loaded["diff"]}, "comment": ""}
`

// site is a switch, and a tree whose states are in change.sls.
type site struct {
	*simulated.Switch
	t     *testing.T
	proxy *proxy.Device
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSite reads <TEXT> in sls as the start of a netconfig.managed that loads TEXT.
func newSite(t *testing.T, sls, pillar string) site {
	sw, err := simulated.New(simulated.Options{})
	must(t, err)
	server, err := lab.Serve(sw, nil)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	dir := t.TempDir()
	for name, text := range map[string]string{
		"goproxy.yml":    "state_dir: state\nlock_dir: locks\nlocal_dirs: ['$DIR']\n" + salttest.NoWait,
		"pillar/top.sls": "base: {sw1: [own]}",
		"pillar/own.sls": fmt.Sprintf("proxy: {driver: eos, host: 127.0.0.1, username: admin, password: admin, optional_args: {transport: http, port: %d}}\n%s",
			server.Port(), pillar),
		"salt/change.sls":       regexp.MustCompile(`<(.*?)>`).ReplaceAllString(sls, `{netconfig.managed: [template_source: "$1"`),
		"salt/_states/own.star": ownStates,
	} {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o600))
	}
	snapshot, err := source.Load(t.Context(), dir, func(string) string { return "" }, nil)
	must(t, err)
	modules := []proxy.Module{
		file.Module(), module.Module(), net.Module(), net.States(), ntp.States(), rollout.Module(), snmp.Module(), state.Module(), test.Module(),
	}
	own, err := custom.Load(t.Context(), snapshot, modules)
	must(t, err)
	table, err := proxy.NewTable(append(modules, own...)...)
	must(t, err)
	rt, err := proxy.NewRuntime(table, []drivers.Driver{eos.Driver()}, snapshot)
	must(t, err)
	t.Cleanup(func() { must(t, rt.Close()) })
	return site{Switch: sw, t: t, proxy: rt.Device("sw1")}
}

func (s site) call(function string, words ...string) proxy.Result {
	args, err := cmdline.Parse(append([]string{"change"}, words...))
	must(s.t, err)
	return s.proxy.Run(s.t.Context(), proxy.Request{Function: function, Args: args})
}

func (s site) plan() plan.DeviceChange {
	s.t.Helper()
	commits := s.Commits()
	result := s.call(rollout.PlanFunction)
	planned := plan.DeviceOf(job.ResultOf(result))
	if planned.Error != "" || s.Commits() != commits {
		s.t.Fatalf("%v, after %d commits", result.Err, s.Commits())
	}
	return planned
}

func expectAsPlainApply(t *testing.T, sls string) {
	t.Helper()
	plain, planned := newSite(t, sls, ""), newSite(t, sls, "")
	must(t, plain.call("state.apply").Err)
	plan := planned.plan()
	must(t, planned.call(rollout.ApplyFunction, "plan="+plan.Fingerprint).Err)
	if diff := cmp.Diff(plain.Running(), planned.Running()); diff != "" || planned.Commits() != 1 || len(plan.Unplanned) > 0 {
		t.Errorf("%d commits, without %q:\n%s", planned.Commits(), plan.Unplanned, diff)
	}
}

func TestAPlanEndsAsAPlainApplyDoes(t *testing.T) {
	for name, sls := range map[string]string{
		"onchanges":   "a: <vlan 5>]}\nb: <vlan 5>]}\nc: <vlan 6>, onchanges: [a]]}\nd: <vlan 7>, onchanges: [b]]}",
		"onfail":      "a: <vlan 5>]}\nb: <vlan 6>, onfail: [a]]}",
		"prereq":      "a: <vlan 5>]}\nb: <vlan 6>, prereq: [c]]}\nc: <vlan 5>]}\nd: <vlan 7>, prereq: [e]]}\ne: <no vlan 5>]}",
		"test state":  "a: test.succeed_with_changes\nb: <vlan 6>, onchanges: [a]]}",
		"held":        "a: <vlan 5>, commit: False]}\nb: <vlan 6>]}",
		"edit":        "a: <hostname one>]}\nb: {netconfig.replace_pattern: [pattern: hostname one, repl: hostname two]}\nc: <vlan 5>]}",
		"ntp":         "a: <ntp server 192.0.2.1>]}\nb: {netntp.managed: [servers: [192.0.2.2]]}",
		"guard":       "a: <vlan 5>]}\nb: <vlan 6>, unless: [{fun: net.load_config, text: vlan 5, test: True, get_return: already_configured}]]}",
		"config read": "a: <hostname one>]}\nb: <{% raw %}vlan {{ 6 if 'hostname one' in salt['net.config']().out.running else 7 }}{% endraw %}>]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectAsPlainApply(t, sls)
		})
	}
}

func TestWhatCannotBePlannedIsNamedAndLeftOut(t *testing.T) {
	const run = "u: {module.run: [test.ping: []]}\n"
	for sls, want := range map[string]string{
		"u: <vlan 66>, revert_in: 5]}":                                 "u",
		"u: <vlan 66>, commit: False]}":                                "u",
		"u: <vlan 66>, test: True]}":                                   "u",
		"u: own.loads_then_pends":                                      "u",
		"u: own.never_pends":                                           "u",
		"u: {netconfig.saved: [name: '$DIR/backup']}":                  "u",
		run + "v: <vlan 66>, onfail: [u]]}":                            "u v",
		run + "v: <vlan 66>, onchanges: [module: u]]}":                 "u v",
		run + "v: <vlan 66>, require: [u]]}":                           "u v",
		run + "v: {module.wait: [test.ping: [], watch: [u]]}":          "u v",
		run + "v: {module.wait: [test.ping: [], listen: [module: u]]}": "u v",
		"u: {module.run: [test.ping: [], listen_in: [module: v]]}\nv: {module.wait: [test.ping: []]}": "u v",
		run + "v: <vlan 5>, require: [u]]}\nw: <vlan 66>, require: [v]]}":                             "u w",
		run + "v: <vlan 5>, require: [u]]}":                                                           "u",
		"u: {module.run: [test.ping: [], require_in: [netconfig: v]]}\nv: <vlan 66>]}":                "u v",
		"u: {module.run: [test.ping: [], prereq: [v]]}\nv: <vlan 66>]}":                               "u v",
		"{% do salt['net.load_config'](text='vlan 66', revert_in=5) %}":                               "a load in a template",
	} {
		t.Run(sls, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "a: <vlan 5>]}\n"+sls, "")
			plan := s.plan()
			var named []string
			for _, unplanned := range plan.Unplanned {
				id, _, _ := strings.Cut(unplanned, ": ")
				named = append(named, id)
			}
			if strings.Join(named, " ") != want || plan.Diff != "+vlan 5" {
				t.Errorf("%+v", plan)
			}
			if result := s.call(rollout.ApplyFunction); result.Err == nil || s.Commits() != 0 {
				t.Errorf("it went ahead unasked: %s", value.Repr(result.Value))
			}
		})
	}
}

func TestAFailingStateStopsTheChange(t *testing.T) {
	s := newSite(t, "a: <vlan 5>]}\ngate: {test.configurable_test_state: [result: False, changes: False]}", "")
	if result := s.call(rollout.ApplyFunction); result.Err == nil || s.Commits() != 0 {
		t.Error(value.Repr(result.Value))
	}
}

func TestPillarCanAskForADryRun(t *testing.T) {
	s := newSite(t, "a: <vlan 5>]}", "test: True")
	result := s.call(rollout.ApplyFunction, "plan="+s.plan().Fingerprint)
	if got := value.Repr(result.Value); result.Err == nil || !strings.Contains(got, "pillar key 'test'") || !strings.Contains(got, "+vlan 5") || s.Commits() != 0 {
		t.Error(got, result.Err)
	}
}

func TestAPlanWithACleartextPasswordIsCarriedOutOnce(t *testing.T) {
	s := newSite(t, "a: <username ann secret 0 hunter2hunter2>]}\nb: {netconfig.replace_pattern: [pattern: mode mstp, repl: mode none]}", "")
	plan := s.plan()
	must(t, s.call(rollout.ApplyFunction, "plan="+plan.Fingerprint).Err)
	s = newSite(t, "a: <username ann secret 0 hunter2hunter2>]}", "")
	plan = s.plan()
	for range 2 {
		result := s.call(rollout.ApplyFunction, "plan="+plan.Fingerprint)
		if said := fmt.Sprint(plan, value.Repr(result.Value), result.Diff); result.Err != nil || s.Commits() != 1 || strings.Contains(said, "hunter2") {
			t.Errorf("%v, after %d commits: %s", result.Err, s.Commits(), said)
		}
	}
}

func TestAFailedCheckUndoesTheChangeAndShowsNoSecret(t *testing.T) {
	for _, check := range []string{
		"{function: snmp.config, path: 'out:community:s3cretword:mode', expect: rw}",
		"{function: snmp.config, path: 'out:community:s3cretword:none', expect: rw}",
		"{function: test.echo, args: [s3cretword], expect: other}",
		"{function: net.cli, args: [show nonsense], expect: {errors: null}}",
	} {
		s := newSite(t, "a: <snmp-server community s3cretword ro>]}", "rollout: {checks: {own: "+check+"}}")
		old := s.Running()
		result := s.call(rollout.ApplyFunction, "verify=True", "settle=0s")
		if said := value.Repr(result.Value); !strings.Contains(said, "was undone") || strings.Contains(said, "s3cretword") || s.Running() != old || result.Diff != "" {
			t.Errorf("%s: %s, %v", check, said, result.Err)
		}
	}
}

func TestAPrereqDoesNotGoOutWithoutWhatItPreparesFor(t *testing.T) {
	for _, sls := range []string{
		"drain: <vlan 66>, prereq: [u]]}\nu: {module.run: [test.ping: []]}",
		"drain: <vlan 66>]}\nu: <vlan 67>, revert_in: 5, prereq_in: [netconfig: drain]]}",
	} {
		s := newSite(t, sls, "")
		result := s.call(rollout.ApplyFunction, "skip_unplanned=True")
		if result.Err == nil || !strings.Contains(result.Err.Error(), "drain failed: it prepares for u") || s.Commits() != 0 {
			t.Errorf("%q gave %v, after %d commits", sls, result.Err, s.Commits())
		}
	}
}
