package cisco

import (
	"slices"
	"strings"

	"goproxy/netconfig/conftree"
)

// settingLength returns how many words of a line name a setting that has one
// value, or 0 if the line adds to a list or opens a mode.
func (s Syntax) settingLength(w conftree.Words) int {
	switch {
	case slices.Contains(w, "secondary"), w.Like("bandwidth inherit", "mtu ignore"):
		return 0
	case s.nexus && w.Like("vpc #"), s.nexus && w.Like("ip *") && isAddress(w[1]), w.Like("# *") && !conftree.IsNumber(w[1]) && len(w[0]) < 8:
		return 1
	case !s.nexus && w.Like("username") && (slices.Contains(w, "secret") || slices.Contains(w, "password")):
		return 2
	case s.nexus && w.Like("snmp-server community * *"):
		return 4
	case w.Like("password # *"), !s.nexus && w.Like("password * $"), w.Like("login $", "login local|authentication"):
		return 1
	}
	return w.Match(
		"hostname|switchname|description|name|mtu|speed|duplex|bandwidth|router-id|channel-group|rd|vni|vn-segment|state|encapsulation|"+
			"exec-timeout|session-limit|remote-as|update-source|ebgp-multihop|mac-address|key-string|path|priority|peer-keepalive|version",
		"switchport trunk allowed|native vlan", "switchport access|voice vlan", "switchport mode",
		"ip address", "ip domain name", "ip default-gateway", "ip ssh version|time-out|authentication-retries|source-interface",
		"ip ospf cost|network|priority|hello-interval|dead-interval", "ip|ipv6 prefix-list * seq #", "ip vrf forwarding", "vrf member|forwarding",
		"neighbor * remote-as|description|password|update-source|ebgp-multihop|timers|maximum-prefix", "bgp router-id",
		"ntp source|source-interface", "ntp authentication-key #", "ntp server|peer vrf * *", "ntp server|peer *",
		"snmp-server contact|location|chassis-id", "snmp-server community *", "clock timezone|summer-time",
		"logging buffered|trap|console|monitor|source-interface|facility|logfile", "logging server|level *", "logging history size",
		"spanning-tree mode|bpduguard|bpdufilter|guard|cost", "spanning-tree port type", "spanning-tree vlan * priority",
		"storm-control * level", "standby # priority", "set local-preference|metric|weight|origin|community|tag",
		"aaa authentication login default|console", "aaa authorization exec *", "enable secret|password", "transport input|output",
		"username * password|passphrase|sshkey", "nxapi http|https", "nxapi use-vrf", "ssh port|login-attempts", "system jumbomtu", "role priority",
		"vtp mode|domain", "privilege level", "banner *",
	)
}

// isOn reports whether a setting holds until it is negated, and only its negation is printed.
func (s Syntax) isOn(w conftree.Words) bool {
	if w.Like("ip redirects $", "ipv6 redirects $", "cdp enable $", "lldp transmit|receive $", "logging console|monitor $",
		"ip igmp snooping $", "snmp trap link-status $", "autostate $", "switchport $", "spanning-tree vlan * $") {
		return true
	}
	if s.nexus {
		return w.Like("feature ssh $", "nxapi https $", "password strength-check $", "ip domain lookup $", "negotiate auto $", "lacp suspend-individual $")
	}
	return w.Like("ip domain lookup $", "ip proxy-arp|unreachables|source-route $", "cdp run $", "service pad $", "keepalive $",
		"mop enabled|sysid $", "bgp default ipv4-unicast $", "ip bootp server $", "exec $")
}

// printsNegation reports whether the negation of a setting is printed. Some are printed either way.
func (s Syntax) printsNegation(section *conftree.Section, w conftree.Words) bool {
	return s.isOn(w) || w.Like("passive-interface *") && section.Has("passive-interface default") && w[1] != "default" ||
		!s.nexus && w.Like("ip http server|secure-server $", "aaa new-model $") ||
		!s.nexus && w.Like("neighbor * activate $") && isDefaultFamily(section)
}

// isDefaultFamily reports whether IOS activates each new neighbour in a section.
func isDefaultFamily(section *conftree.Section) bool {
	return conftree.Keywords(section.Line).Like("address-family ipv4 $", "address-family ipv4 unicast $") && !section.Parent.Has(noDefaultFamily)
}

// isDefault reports whether a line says what holds anyway, so that it is not printed.
func (s Syntax) isDefault(w conftree.Words) bool {
	return s.isOn(w) || w.Like("mtu 1500 $", "state active $", "switchport access vlan 1 $", "switchport trunk native vlan 1 $", "speed|duplex auto $") ||
		s.nexus && w.Like("switchport mode access $") || !s.nexus && w.Like("exec-timeout 10 0 $", "exec-timeout 10 $", "logging trap informational $")
}

// dependents returns the starts of the top-level lines that go with a feature of NX-OS.
func dependents(feature string) []string {
	switch feature {
	case "bgp", "ospf", "ospfv3", "eigrp", "isis", "rip":
		return []string{"router " + feature + " "}
	case "interface-vlan":
		return []string{"interface Vlan"}
	case "nxapi", "vpc":
		return []string{feature + " "}
	case "tacacs+":
		return []string{"tacacs-server ", "aaa group server tacacs+ "}
	}
	return nil
}

// isPort reports whether a line names hardware, which no config takes away.
func isPort(line string) bool {
	name, ok := strings.CutPrefix(line, "interface ")
	return ok && !strings.Contains(name, ".") && (strings.Contains(name, "Ethernet") || strings.Contains(name, "GigE") || strings.HasPrefix(name, "mgmt"))
}
