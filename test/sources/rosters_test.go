package sources

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

// useSaltsFiles makes a site's goproxy.yml the file "proxy", beside which proxy.d counts.
func useSaltsFiles(s *rig.Fleet) {
	testkit.Must(s.T, os.Rename(filepath.Join(s.Dir, "goproxy.yml"), filepath.Join(s.Dir, "proxy")))
}

func TestADaemonFollowsAnAnsibleInventory(t *testing.T) {
	s := rig.NewFleet(t, 2)
	useSaltsFiles(s)
	s.Write("master", "roster: ansible\nproxy: {username: admin, password: admin, optional_args: {transport: http}}\n")
	s.Write("pillar/top.sls", "")
	s.Write("group_vars/all", "{ansible_network_os: eos, ansible_connection: httpapi, ansible_host: 127.0.0.1, vlan: 10}")
	hosts := fmt.Sprintf("sw1:%d\nsw2:%d\n", s.Servers[0].Port(), s.Servers[1].Port())
	s.Write("roster", hosts+"[leaves]\nsw1\n")
	s.Write("salt/top.sls", "base: {N@leaves: [vlan]}\n")
	s.Write("salt/vlan.sls", rig.VLANState("{{ opts.proxy.vlan }}"))
	d := s.Run()
	s.Expect(0, `\+vlan 10`, "apply", "-t", "N@leaves")

	s.Write("roster", hosts+"[leaves]\nsw2\n")
	s.Write("host_vars/sw2", "vlan: 20")
	s.Expect(0, `\+vlan 20`, "apply", "-t", "N@leaves")
	if one, two := s.Switches[0].Running(), s.Switches[1].Running(); strings.Contains(one, "vlan 20") || !strings.Contains(two, "vlan 20") || strings.Contains(two, "vlan 10") {
		t.Errorf("the switches have\n%s\n%s", one, two)
	}
	d.Stop()
}

func TestADaemonReloadsADevicesOwnSettings(t *testing.T) {
	s := rig.NewFleet(t, 2)
	useSaltsFiles(s)
	s.Write("salt/vlan.sls", rig.VLANState("{{ opts.get('vlan', 10) }}"))
	s.Write("proxy.d/sw1/own.conf", "vlan: 20\n")
	d := s.Run()
	s.Expect(0, `\+vlan 20`, "apply", "-d", "sw1")

	s.Write("proxy.d/sw1/own.conf", "vlan: 30\nschedule: {own: {function: test.ping, days: 1, run_on_start: true}}\n")
	s.Write("proxy.d/sw2/own.conf", "[")
	s.Expect(2, "the setting 'proxy.d/ID'.*SIGHUP", "apply", "-d", "sw1")
	d.Signal(syscall.SIGHUP)
	d.Await("msg=reloaded")
	s.Expect(0, `\+vlan 20,30`, "apply", "-d", "sw1")
	s.Expect(1, "proxy.d/sw2/own.conf:1: ", "apply", "-d", "sw2")
	s.Await(0, "schedule:own", "jobs", "--device", "sw1")
	d.Stop()
}

func TestAMinionHasItsOwnSettings(t *testing.T) {
	s := rig.AcceptingSite(t, 2)
	s.Configure("mine_enabled: false\n")
	useSaltsFiles(s.Fleet)
	s.Write("master", "roster: ansible\nproxy: {timeout: wrong}\n") // for salt-sproxy alone
	s.Write("proxy.d/sw1/own.conf", "saltenv: prod\ngrains: {role: core}\nmine_enabled: true\nmine_functions: {test.echo: [own]}\n")
	s.Salt.SetFile("prod", "vlan.sls", rig.VLANState("{{ 30 if grains.role == 'core' }}"))
	d := s.Join()
	s.Ask(0, "vlan 30", "state.apply", "vlan")
	s.Returned(s.Salt.Call("sw2", "state.apply", "vlan"), 0, "vlan 20")
	s.WantVLANs("30", "20")
	s.Salt.AwaitRequests("_mine", 1)
	testkit.WaitFor(t, func() bool { return s.Salt.Mine("sw1").Get("test.echo") == "own" }, func() any { return value.Repr(s.Salt.Mine("sw1")) })
	if s.Salt.Mine("sw2").Len() > 0 {
		t.Error("sw2 has a mine")
	}
	d.Stop()
}
