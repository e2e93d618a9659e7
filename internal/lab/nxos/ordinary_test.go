package nxos_test

import (
	"encoding/json"
	"strings"
	"testing"

	"goproxy/internal/lab/internal/cisco/ciscotest"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
)

func TestOrdinaryConfigIsTakenAndLoadsAgain(t *testing.T) {
	sw := start(t, nxos.Options{})
	run(t, sw, "conf t\n"+testkit.ReadFile(t, "testdata/ordinary.cfg"))
	ciscotest.Holds(t, sw.Running(), "-Ethernet1/3-5", "  ip forward\n\ninterface nve1\n", "associate-vrf\n\ninterface Ethernet1/1\n",
		"  member vni 10010\n    suppress-arp\n", "\nevpn\n  vni 10010 l2\n    rd auto\n", "status\nevent manager applet WATCH\n")
	if n := strings.Count(sw.Running(), "  service-policy type qos input MARK\n"); n != 4 {
		t.Errorf("%d ports have the policy", n)
	}
	_, config, _ := strings.Cut(sw.Running(), "version")
	ciscotest.Holds(t, start(t, nxos.Options{Config: "version" + config}).Running(), config)

	run(t, sw, "conf t\nno feature nv overlay\nno nv overlay evpn")
	ciscotest.Holds(t, sw.Running(), "-nve1", "-\nevpn\n")
}

func TestQoSIsPrintedWithItsType(t *testing.T) {
	sw := start(t, nxos.Options{})
	run(t, sw, "conf t\nclass-map A\nclass-map match-any B\nno class-map type qos B\npolicy-map P\nclass A\nint e1/1\nservice-policy input P")
	ciscotest.Holds(t, sw.Running(), "class-map type qos match-all A\npolicy-map type qos P\n  class A\n", "  service-policy type qos input P\n")
}

func TestOnlyWhatTheSimulatorLacksIsBlamedOnIt(t *testing.T) {
	for line, note := range map[string]string{
		"ip sla 1": ciscoconfig.Unknown, "show ip sla": ciscoconfig.Unknown, "show running-config | json": ciscoconfig.Unknown,
		"interface nve1": "", "evpn": "", "interface e1/8-9": "", "show run int lo1": "", "show bgp sessions vrf all": "",
	} {
		sw := start(t, nxos.Options{})
		ciscotest.Holds(t, ciscotest.Type(t, sw, "conf t\nvlan 5\n"+line+"\nend\n"), "\n% Invalid command at '^' marker."+note+"\n")
		ciscotest.Holds(t, post(t, sw, "cli_ascii", "", line), `"% Invalid command`+note+`\n"`)
	}
}

func TestSomePortsConfigIsShown(t *testing.T) {
	ciscotest.Holds(t, ciscotest.Type(t, start(t, nxos.Options{}), "conf t\nint e1/1-2, e1/4\nshut\nsh run int e1/2-3\nend\n"),
		"(config-if-range)# shut\n", "!Command: show running-config interface Ethernet1/2-3\n",
		"\nversion 9.2(4) Bios:version\n\ninterface Ethernet1/2\n  shutdown\n\ninterface Ethernet1/3\n\nswitch")
}

func TestShowCommandsPipeToJSON(t *testing.T) {
	sw := start(t, nxos.Options{})
	run(t, sw, "conf t\n"+testkit.ReadFile(t, "testdata/ordinary.cfg"))
	for command, want := range map[string]string{
		"show version | json":              `"host_name":"switch"`,
		"show version | json-pretty":       `  "host_name": "switch",`,
		"show interface status | json":     `"interface":"Ethernet1/3","name":"Server","speed":"1000","state":"notconnect"`,
		"show bgp sessions vrf all | json": `"neighbor-id":"198.51.100.254","remoteas":"65001","state":"Idle"`,
		"show lldp neighbors | json":       `"chassis_id":"peer1"`,
	} {
		if got := run(t, sw, command); !json.Valid([]byte(got)) || !strings.Contains(got, want) {
			t.Errorf("%s: want JSON with %s:\n%s", command, want, got)
		}
	}
}
