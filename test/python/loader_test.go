package python

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/testkit"
)

func render(code int, pattern, template string) step {
	return call(code, pattern, "file.apply_template_on_contents", " "+template+" .", "jinja", "None", "None", "base")
}

func TestModulesLoadAsInSalt(t *testing.T) {
	s := newFleet(t, 2, "")
	addTree(s, "loader")
	expect(s,
		call(0, `"sw1",\s*"A",\s*"B",\s*"leaf-sw1",\s*"leaf-sw1"`, "tools.list"),
		call(2, `'tools.join' is not available`, "tools.join"),
		call(0, `"tools.published",.*"x": 1.*"passed"`, "tools.published", "x=1"),
		call(1, `failed quietly`, "tools.retcode"),
		call(1, `tools.py:\d+: RuntimeError: goproxy holds the device's connection`, "tools.proxy"),
		render(0, `a part, some data, starlark and from only_eos`, "{{ salt.pack.part() }}, {{ salt.pack.data() }}, {{ salt.ported.name() }}"),
		command(0, `tools.echo\(thing\).*Return the argument`, "functions", "tools.echo"),
		command(0, `_grains/server.py:1: warning: .*__proxyenabled__`, "check"),
	)
}

func TestVirtualGoesByTheDevice(t *testing.T) {
	s := newFleet(t, 2, "")
	addTree(s, "loader")
	expect(s,
		render(0, `True False from only_eos mine`, "{{ 'only.name' in salt }} {{ 'only.nxos' in salt }} {{ salt.only.name() }} {{ salt.test.echo('mine') }}"),
		call(0, `\[\s*"only.name"\s*\]`, "sys.list_functions", "only"),
		command(1, `'only.name' is not available on this device: .*only_eos.py: __virtual__ returned False: it is for sw1; .*for NX-OS`, "call", "-d", "sw2", "only.name"),
		command(0, `replaced`, "call", "-d", "sw2", "test.echo", "mine"),
	)
}

func TestCallsNestBothWays(t *testing.T) {
	s := newFleet(t, 1, "")
	addTree(s, "loader")
	s.Write("pillar/sw2.sls", "")
	expect(s,
		call(0, `KeyError KeyError TypeError CommandExecutionError Refused`, "tools.catch"),
		call(0, `x 42 30 192.0.2.1 True False 4 \[1\]`, "tools.render", "x {{ double(21) }} {{ net.prefixlen }} {{ net.hosts()[0] }} "+
			"{{ ip('192.0.2.1') in net }} {{ ip('192.0.2.9') in net }} {{ net|length }}{% do seen.append(1) %}"),
		call(0, `x A B a`, "tools.render", "x {{ utils['text.shout']('a') }} {{ utils.text.shout('b') }} {{ data.site.vlans[10] }}"),
		call(1, `tools.py:\d+: .*<contents>:1: .*tools.py:38: Refused: no <masked:\w+> \('_inner' called from \S*tools.py:34\)`, "tools.render", "x {{ refuse() }}"),
		render(0, `\{'a': 1, 2: \(3,\)\} <m>!`, "{% set d = {'a': 1} %}{% do salt['tools.merge'](d, {2: (3,)}) %}{{ d }} "+
			"{% macro m(x) %}<{{ x }}>{% endmacro %}{{ salt['tools.apply'](m) }}"),
		call(0, `\[\{20: 'b', 10: 'a', 30: 'c'\}, 1\]`, "tools.edit_pillar"),
	)
	said := s.Expect(0, `log: the word is <masked:\w+>`, "call", "-d", "sw1", "tools.chatter")
	if strings.Contains(said.Stdout, "to stdout") || strings.Contains(said.Stdout+said.Stderr, "s3cret") {
		t.Errorf("a module's output has got out: %+v", said)
	}
}

func TestStatesAndReturners(t *testing.T) {
	kept := filepath.Join(t.TempDir(), "kept")
	s := newFleet(t, 2, "return: keep\nkeep_in: "+kept+"\n")
	addTree(s, "loader")
	expect(s,
		call(0, `test=True env=base sls=vlans inits=\['a'\]`, "state.apply", "vlans", "test=True"),
		call(0, `\+vlan 99`, "state.single", "vlanx.reckless", "name=x", "test=True"),
	)
	if commits := s.Switches[0].Commits(); commits != 0 {
		t.Errorf("dry runs have made %d commits", commits)
	}
	expect(s, call(0, `test=False.*watched present`, "state.apply", "vlans"), call(0, `back`, "tools.echo", "back"))
	if commits, got := s.Switches[0].Commits(), testkit.ReadFile(t, kept); commits != 1 || got != "sw1 tools.echo back" {
		t.Errorf("got %d commits, and the returner got %q", commits, got)
	}
}

func TestTheManualsExample(t *testing.T) {
	s := newFleet(t, 1, "")
	page := testkit.ReadFile(t, "../../docs/python.md")
	for _, file := range regexp.MustCompile("(?s)`(_\\w+/vlanx\\.py)`:\n\n```python\n(.*?)```").FindAllStringSubmatch(page, -1) {
		s.Write("salt/"+file[1], file[2])
	}
	s.Write("salt/vlan.sls", `vlan: {netconfig.managed: [template_source: {{ salt.vlanx.config(20)|json }}]}`)
	present := []string{"state.single", "vlanx.present", "name=servers", "number=10"}
	expect(s,
		call(0, `"result": null`, append(present, "test=True")...),
		call(0, `\+   name V10`, present...),
		call(0, `Already configured`, present...),
		call(1, `vlanx.py:9: CommandExecutionError: there is no VLAN 0`, "vlanx.config", "0"),
		call(0, `name V20`, "rollout.apply"),
	)
}
