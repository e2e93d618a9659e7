package cisco

import (
	"strings"
	"testing"

	"goproxy/internal/lab/ios"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
)

type console interface {
	Running() string
	Exec(lines ...string) (string, error)
}

// checkConverges enters each text, and wants an estimate with changes before and none after.
func checkConverges(t *testing.T, s Syntax, sw console, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if estimateOf(t, s, sw.Running(), text, false).Diff == "" {
			t.Errorf("%q: the first estimate is empty", text)
		}
		if _, err := sw.Exec(strings.Split("configure terminal\n"+text+"\nend", "\n")...); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if diff := estimateOf(t, s, sw.Running(), text, false).Diff; diff != "" {
			t.Errorf("%q: the second estimate is\n%s", text, diff)
		}
	}
}

func TestASecondEstimateIsEmptyOnIOS(t *testing.T) {
	sw, err := ios.New(ios.Options{Name: "sw1"})
	testkit.Must(t, err)
	checkConverges(t, IOS(), sw,
		"vlan 10\nname ten\nvlan 20", "ntp server 192.0.2.1\nlogging host 192.0.2.2\nsnmp-server community a ro",
		"int gi1/0/1\ndesc a\nswitchport mode trunk\nswitchport trunk allowed vlan 20,10,11\nno shut",
		"interface Gi1/0/1\n switchport trunk allowed vlan add 30\n shutdown", "default interface Gi1/0/1",
		"interface Gi1/0/2\n no switchport\n ip address 192.0.2.1 255.255.255.0\n no shutdown",
		"interface Vlan10\n ip address 198.51.100.1 255.255.255.0\n no shutdown",
		"ip access-list extended A\n remark a\n permit tcp any any eq 22\n deny ip any any",
		"router bgp 1\n neighbor 192.0.2.2 remote-as 2\n address-family ipv4\n  neighbor 192.0.2.2 activate\n exit-address-family",
		"no vlan 20\nno ntp server 192.0.2.1",
	)
}

func TestASecondEstimateIsEmptyOnNXOS(t *testing.T) {
	sw, err := nxos.New(nxos.Options{Name: "sw1"})
	testkit.Must(t, err)
	checkConverges(t, NXOS(), sw,
		"vlan 10\nname ten\nvlan 20-22", "ntp server 192.0.2.1\nlogging server 192.0.2.2\nsnmp-server community a ro",
		"int eth1/1\ndesc a\nswitchport\nswitchport mode trunk\nswitchport trunk allowed vlan 20,10,11\nno shut",
		"interface Ethernet1/1\n  switchport trunk allowed vlan add 30\n  shutdown", "default interface Ethernet1/1",
		"interface Ethernet1/2\n  no switchport\n  ip address 192.0.2.1/24\n  no shutdown",
		"feature interface-vlan\ninterface Vlan10\n  ip address 198.51.100.1/24\n  no shutdown",
		"ip access-list A\n  remark a\n  permit tcp any any eq 22\n  deny ip any any",
		"feature bgp\nrouter bgp 1\n  neighbor 192.0.2.2\n    remote-as 2\n    address-family ipv4 unicast",
		"no vlan 20\nno ntp server 192.0.2.1",
	)
}
