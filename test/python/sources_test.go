package python

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func vlanModule(number int) string { return fmt.Sprintf("def vlan():\n    return %d\n", number) }

// newMinionSite returns two switches whose master has Python, of which goproxy must leave some alone.
func newMinionSite(t *testing.T, options mastertest.Options) *rig.MinionSite {
	s := rig.NewMinionSite(t, 2, options)
	s.Configure(fmt.Sprintf("devices: [sw1, sw2]\nreturn: ledger\npython: %q\n", testkit.Python(t)))
	for name, text := range map[string]string{
		"_modules/site.py":     vlanModule(30),
		"_grains/rack.py":      "__proxyenabled__ = ['*']\ndef rack():\n    return {'rack': 7}\n",
		"_returners/ledger.py": "def returner(ret):\n    pass\n",
		"_pillar/cmdb.py":      "import only_on_the_master\n",
		"vlan.sls":             rig.VLANState("{{ salt['site.vlan']() + grains.rack }}"),
	} {
		s.Salt.SetFile("base", name, text)
	}
	s.Salt.SetFile("unreviewed", "_modules/other.py", "raise SystemExit\n")
	return s
}

func TestDaemonWaitsForItsMastersModules(t *testing.T) {
	s := newMinionSite(t, mastertest.Options{})
	s.Salt.Cut()
	stopped := s.Spawn("run")
	stopped.Await("waiting for the master")
	stopped.Stop()

	d := s.Spawn("run")
	d.Await("waiting for the master")
	s.Salt.Heal()
	d.Await("waiting for the master.*(?i:pending|accept)")
	s.Salt.Accept("sw2")
	d.Await("goproxy ready")
	s.Salt.AwaitEvent("salt/minion/sw2/start")
	s.Salt.AwaitSubscribers(1)
	s.Returned(s.Salt.Call("sw2", "state.apply"), 0, "vlan 37")
	s.WantVLANs("", "37")
}

func TestCommandsCallAMastersModules(t *testing.T) {
	s := newMinionSite(t, mastertest.Options{AutoAccept: true})
	expect(s.Fleet,
		call(0, `"sw1": 30`, "site.vlan", "--from-master"),
		command(0, `vlan 37`, "apply", "-t", "sw2", "--from-master"),
	)
	testkit.Must(t, os.RemoveAll(filepath.Join(s.Dir, "salt"))) // or either tree could be meant
	s.Join()
	expect(s.Fleet,
		call(0, `"sw1": 30`, "site.vlan"),
		command(0, `sw[12]:\s+30\s+sw[12]:\s+30`, "call", "-t", "*", "site.vlan"),
		call(2, `'site.vlans' is not available`, "site.vlans"),
		command(1, `give --from-master`, "call", "-d", "sw1", "-d", "elsewhere", "site.vlan"),
	)
	s.Salt.SetFile("base", "_modules/site.py", vlanModule(40))
	s.Ask(1, `site.py has changed.*restart`, "state.apply")
	s.WantVLANs("", "37")
}

func TestCommandNeedsTheMasterForItsModules(t *testing.T) {
	s := newMinionSite(t, mastertest.Options{})
	expect(s.Fleet, call(2, `fetching the master's Python modules`, "test.ping", "--from-master"))
}

func TestModulesFromGit(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{
		"_modules/site.py":   "import numbers_\ndef vlan():\n    return numbers_.BASE + __pillar__['offset']\n",
		"_utils/numbers_.py": "BASE = 40\n",
		"_pillar/cmdb.py":    "def ext_pillar(minion_id, pillar, offset):\n    return {'offset': offset}\n",
		"own.sls":            rig.VLANState("{{ salt['site.vlan']() }}"),
	})
	repo.Commit("unreviewed", gittest.Files{"_modules/other.py": "raise SystemExit\n"})
	s := newFleet(t, 1, fmt.Sprintf("fileserver_backend: [gitfs]\ngitfs_remotes: [%q]\next_pillar: [cmdb: 2]\n", repo.URL()))
	expect(s, command(0, `\+ *vlan 42`, "apply", "-d", "sw1", "own"))
}

func TestGrainsReadThePillarOfTheLogin(t *testing.T) {
	s := newMinionSite(t, mastertest.Options{AutoAccept: true})
	s.Salt.SetFile("base", "_grains/rack.py", "__proxyenabled__ = ['*']\ndef rack():\n    return {'rack': __pillar__['rack']}\n")
	s.SetPillar(0, "rack", 5)
	s.Run()
	s.Salt.AwaitEvent("salt/minion/sw1/start")
	s.Salt.AwaitSubscribers(1)
	for range 2 {
		s.Ask(0, "^5$", "grains.get", "rack")
	}
	s.Ask(0, "vlan 35", "state.apply")
	expect(s.Fleet, command(1, `rack.py:3: KeyError: 'rack'`, "apply", "-d", "sw2", "--from-master"))
}
