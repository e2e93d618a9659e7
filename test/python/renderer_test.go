package python

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestRendererPy(t *testing.T) {
	s := newFleet(t, 2, "")
	addTree(s, "renderer")
	s.Write("salt/raises.sls", "#!py\ndef run():\n    return {}['key']\n")
	s.Write("salt/late.sls", "#!jinja|py\ndef run():\n    return {'{{ 1 }}': {}}\n")
	s.Write("salt/spill.sls", "#!py\ndef run():\n    text = 'vlan 5\\n name ' + pillar['name']\n    return {'a': {'netconfig.managed': [{'template_source': text}]}}\n")
	expect(s,
		command(0, `sw1.*sw2`, "devices"),
		call(0, `site in base`, "pillar.get", "where"),
		command(0, `0 errors, 0 warnings`, "check"),
		command(0, `vlan 11.*name blue.*vlan 12`, "apply", "-t", "*"),
		command(1, `salt/raises.sls:3: KeyError: 'key'`, "apply", "-d", "sw1", "raises"),
		command(1, `salt/late.sls:1: .*put it first`, "apply", "-d", "sw1", "late"),
		command(1, `line break`, "apply", "-d", "sw1", `pillar={suffix: "x\nno ip routing"}`),
		command(1, `line break`, "apply", "-d", "sw1", "spill", `pillar={name: "x\nno ip routing"}`),
	)
	s.Write("salt/unused.sls", "#!py\ndef run(:\n")
	s.Write("salt/typo.sls", "#!py\nraise SystemExit\ndef run():\n    return __salt__['grains.gett']('id')\n")
	s.Write("salt/top.sls", "#!py\ndef run():\n    {'base': {}}\n")
	expect(s,
		command(1, `salt/typo.sls:4: error: .*grains.gett.*salt/unused.sls:2: error: SyntaxError`, "check"),
		command(1, `a top file must be a mapping`, "apply", "-d", "sw1"),
	)
}

func TestTargetsOnPythonPillar(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"a file":     {"pillar/site.sls": "#!py\ndef run():\n    known = __grains__\n    return {'serial': known.get('ser' + 'ial')}\n"},
		"a function": {"pillar/site.sls": "serial: {{ salt.own.serial() }}", "salt/_modules/own.py": "def serial():\n    return __grains__.get('serial')\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFleet(t, 2, "")
			addTree(s, "renderer")
			for name, text := range files {
				s.Write(name, text)
			}
			if got := s.Do("devices", "-t", "I@serial:none-such"); !strings.Contains(got.Stdout+got.Stderr, "only the device knows") {
				t.Errorf("the target was decided on made-up grains: %+v", got)
			}
		})
	}
}

func TestInventoryRefusesATopFileThatDependsOnTheDevice(t *testing.T) {
	s := newFleet(t, 2, "")
	s.Write("pillar/top.sls", "#!py\ndef run():\n    own = __grains__['id']\n    return {'base': {'sw1': ['sw1'], own: [own]}}\n")
	expect(s,
		command(2, `pillar/top.sls:3: .*under 'devices:'`, "apply", "-t", "*"),
		command(0, `vlan 10`, "apply", "-d", "sw2"),
	)
}

func TestPillarModules(t *testing.T) {
	const entries = "ext_pillar: [inventory: {racks: [r1], broken: sw2}, vault: %s]\n"
	s := newFleet(t, 2, fmt.Sprintf(entries, "secret"))
	addTree(s, "renderer")
	expect(s,
		call(0, `"racks": \[\s*"r1",\s*"sw1"\s*\].*"os": "eos".*"secret",\s*22`, "pillar.item", "racks", "os", "own_vault"),
		command(1, `salt/_pillar/cmdb.py:9: ConnectionError: the CMDB is down`, "apply", "-t", "*"),
	)
	if first, second := s.Switches[0].Commits(), s.Switches[1].Commits(); first != 1 || second != 0 {
		t.Errorf("the switches have had %d and %d commits, want 1 and 0", first, second)
	}

	// Under Salt these modules run on the master, and so see its settings.
	testkit.Must(t, os.Remove(filepath.Join(s.Dir, "goproxy.yml")))
	s.Write("proxy", fmt.Sprintf("%spython: %q\n", rig.Settings, testkit.Python(t)))
	roots := fmt.Sprintf("file_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\ncmdb_url: cmdb.example\n", s.Dir)
	s.Write("master", roots+fmt.Sprintf(entries, "secret"))
	expect(s, call(0, `cmdb.example`, "pillar.get", "own_vault"))
	s.Write("master", roots+fmt.Sprintf(entries, "list"))
	expect(s, call(1, `vault.py:1: ext_pillar must return a mapping`, "pillar.items"))
}

func TestRendererAndPillarModulesNameTheKey(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("salt/vlan.sls", "#!py\ndef run():\n    return {}\n")
	s.Write("salt/_pillar/cmdb.py", "def ext_pillar(minion_id, pillar):\n    return {}\n")
	expect(s, command(1, `salt/vlan.sls:1: .*'python: python3'`, "apply", "-d", "sw1"))
	s.Write("goproxy.yml", rig.Settings+"ext_pillar: [cmdb: []]\n")
	expect(s, call(1, `comes from .*_pillar/cmdb.py.*'python: python3'`, "pillar.items"))
	s.Write("goproxy.yml", rig.Settings+"python_modules: [netacl]\n")
	expect(s, call(2, `goproxy.yml:3: python_modules needs 'python'`, "test.ping"))
}

func TestNoChangeOnALoginThatLacksAModulesData(t *testing.T) {
	s := newFleet(t, 2, "ext_pillar: [cmdb: []]\n")
	s.Write("salt/_pillar/cmdb.py", fmt.Sprintf(`
def ext_pillar(minion_id, pillar):
    if "model" not in __grains__:
        raise ConnectionError("down for a moment")
    return {"proxy": {"optional_args": {"port": %d}}}
`, s.Servers[1].Port()))
	expect(s, command(1, `cmdb.py:4: ConnectionError`, "apply", "-d", "sw1"))
	if commits := s.Switches[0].Commits() + s.Switches[1].Commits(); commits > 0 {
		t.Errorf("the switches have had %d commits", commits)
	}
}
