package sources

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

func netBoxPillar(nb *netboxtest.Server) string {
	return fmt.Sprintf("ext_pillar: [netbox: {api_url: '%s/api', api_token: %s, interfaces: true, interface_ips: true}]\n", nb.URL, netboxtest.Token)
}

func netBoxRoster(nb *netboxtest.Server) string {
	return fmt.Sprintf("roster: netbox\nnetbox: {url: '%s', token: %s}\n", nb.URL, netboxtest.Token)
}

// credentials are a login with neither host nor driver.
func credentials(s *rig.Fleet) string {
	return fmt.Sprintf("proxy: {username: admin, password: admin, optional_args: {transport: http, port: %d}}\n", s.Servers[0].Port())
}

func TestNetBoxOnlyCompletesALogin(t *testing.T) {
	s, nb := rig.NewFleet(t, 1), netboxtest.New(t, netboxtest.Options{})
	nb.AddSwitch(netboxtest.Switch{Name: "sw1", Address: "127.0.0.9/8", Platform: "junos"})
	s.Write("pillar/top.sls", "base: {'*': [login]}")
	for _, settings := range []string{netBoxPillar(nb), netBoxPillar(nb) + "ext_pillar_first: true", netBoxRoster(nb)} {
		s.Write("goproxy.yml", rig.Settings+settings)
		for own, want := range map[string]string{
			"proxy: {username: admin}":          `junos +127\.0\.0\.9`,
			"proxy: {ip: 127.0.0.2}":            `junos +127\.0\.0\.2`,
			"proxy: {fqdn: localhost, os: eos}": `eos +localhost`,
			"proxy: {proxytype: dummy}":         `sw1 +- +- `,
			"proxy: {host: '', driver: eos}":    `proxy:host is missing`,
			"proxy: {{ broken }}":               `broken`,
		} {
			s.Write("pillar/login.sls", own)
			if got := s.Do("devices", "--device", "sw1"); !regexp.MustCompile(want).MatchString(got.Stdout + got.Stderr) {
				t.Errorf("%s\n%s: %+v", settings, own, got)
			}
		}
	}
}

func TestNetBoxRosterWithOneLoginForAll(t *testing.T) {
	s, nb := rig.NewFleet(t, 1), netboxtest.New(t, netboxtest.Options{})
	nb.AddSwitch(netboxtest.Switch{Name: "sw1", Address: "127.0.0.1/8", Platform: "eos"})
	nb.AddSwitch(netboxtest.Switch{Name: "Patch panel 1"})
	s.Write("pillar/top.sls", "")
	s.Write("goproxy.yml", rig.Settings+netBoxRoster(nb)+credentials(s))
	s.Expect(0, `Arista`, "call", "--target", "G@netbox:site:slug:fra", "grains.get", "vendor")
	nb.AddSwitch(netboxtest.Switch{Name: "sw 2", Platform: "eos"})
	if got := s.Do("devices"); got.Code == 0 || !strings.Contains(got.Stderr, `"sw 2" holds a space`) {
		t.Errorf("%+v", got)
	}
}

func TestNetBoxIsAskedInBulkForOtherAddresses(t *testing.T) {
	s, nb := rig.NewFleet(t, 1), netboxtest.New(t, netboxtest.Options{})
	nb.AddSwitch(netboxtest.Switch{Name: "sw1", Address: "127.0.0.1/8", Platform: "eos", Ports: 1})
	ids := []string{"sw1"}
	for n := 2; n <= 100; n++ {
		ids = append(ids, fmt.Sprint("sw", n))
		nb.AddSwitch(netboxtest.Switch{Name: ids[n-1], Address: fmt.Sprintf("127.0.0.%d/8", n), Platform: "eos", Ports: 1})
	}
	s.Write("pillar/top.sls", "base: {'*': [login]}")
	s.Write("pillar/login.sls", credentials(s))
	s.Write("goproxy.yml", rig.Settings+netBoxPillar(nb)+"devices: ["+strings.Join(ids, ", ")+"]")
	s.Expect(0, `vlan 10`, "apply", "--device", "sw1")
	requests := nb.TakeRequests()
	if all := strings.Join(requests, "\n"); len(requests) > 20 || strings.Count(all, "device_id=") != 2 || !strings.Contains(all, "name=sw100") {
		t.Error(all)
	}
}

func TestNetBoxOutageLeavesADaemonItsLogins(t *testing.T) {
	s, nb := rig.NewFleet(t, 1), netboxtest.New(t, netboxtest.Options{})
	id := nb.AddSwitch(netboxtest.Switch{Name: "sw1", Address: "127.0.0.1/8", Platform: "eos", Context: value.NewDict("vlan", 20)})
	s.Write("pillar/top.sls", "base: {'*': [login]}")
	s.Write("pillar/login.sls", credentials(s))
	s.Write("salt/netbox.sls", rig.VLANState("{{ pillar.netbox.config_context.vlan }}"))
	s.Write("goproxy.yml", rig.Settings+netBoxPillar(nb)+netBoxRoster(nb))
	daemon := s.Run()
	s.Expect(0, `vlan 20`, "apply", "--device", "sw1", "netbox")
	nb.Set(netboxtest.Devices, id, "config_context", value.NewDict("vlan", 30))
	s.Expect(0, `vlan 30`, "apply", "--device", "sw1", "netbox")

	nb.SetDown(true)
	refused := s.Do("apply", "--device", "sw1", "netbox")
	if refused.Code == 0 || !strings.Contains(refused.Stdout+refused.Stderr, "502 Bad Gateway") {
		t.Errorf("%+v", refused)
	}
	s.Expect(0, `Arista`, "call", "--device", "sw1", "net.facts")
	daemon.Stop()
	if _, secret, _ := strings.Cut(netboxtest.Token, "."); strings.Contains(fmt.Sprint(daemon, refused), secret) {
		t.Error("the token has been printed")
	}
}
