package language

import (
	"strings"

	"goproxy/netconfig/conftree"
)

// This file is the little that an estimate knows of Junos's schema. For the rest it goes by how the config prints a statement.

// holds is what follows a statement's keyword.
type holds int

const (
	unlisted   holds = iota
	nothing          // a flag
	further          // statements
	aName            // the name of an entry, and then further statements
	oneValue         // which a merge replaces
	manyValues       // to which a merge adds
)

// Each pattern has the keyword of a section, and that of a statement in it. A name's keyword is its section's, and a "/".
func holdsOf(section, keyword string) holds {
	w := conftree.Words{section, keyword}
	switch {
	case namesEntries(section):
		return further
	case w.Like("from source-address|destination-address|address|source-prefix-list|destination-prefix-list", "family filter|vlan", "ssh netconf",
		"forwarding-options family", "system location"):
		return further
	case w.Like("from protocol|port|source-port|destination-port|interface|community|as-path|icmp-type", "route next-hop", "class permissions",
		"* members|import|export|apply-groups|apply-groups-except|domain-search|authentication-order|trusted-key|protocol-version|vlan-id-list",
		"* input-list|output-list|vrf-import|vrf-export|ciphers|macs|key-exchange|extended-vni-list"):
		return manyValues
	case w.Like("login class|user", "syslog user|host|file", "ntp server|peer|authentication-key", "snmp community|view|trap-group|client-list",
		"policy-options community|as-path", "igmp-snooping vlan", "autoupdate url", "view oid",
		"* unit|family|address|group|neighbor|area|interface|interface-range|route|term|filter|policer|policy-statement|prefix-list|route-filter|rib",
		"* ssh-rsa|ssh-ecdsa|ssh-ed25519|vrrp-group|qualified-next-hop"):
		return aName
	case w.Like("host|file|user|console any|change-log|conflict-log|daemon|firewall|interactive-commands|kernel|ntp|pfe|security|user",
		"* description|host-name|domain-name|time-zone|message|announcement|full-name|uid|class|encrypted-password|plain-text-password-value|secret",
		"* port|timeout|retry|source-address|idle-timeout|root-login|connection-limit|rate-limit|boot-server|key|value|type|version|routing-instance",
		"* mtu|speed|vlan-id|native-vlan-id|802.3ad|periodic|device-count|interface-mode|port-mode|l3-interface|input|output|encapsulation|vni",
		"* name|location|contact|authorization|router-id|autonomous-system|peer-as|local-as|local-address|hold-time|authentication-key|cluster|ttl",
		"* minimum-interval|multiplier|interface-type|metric|preference|local-preference|load-balance|next-hop|count|bridge-priority|priority",
		"* instance-type|route-distinguisher|vrf-target|port-id-subtype|storm-control|upto|mode"):
		return oneValue
	case w.Like("* prefer|disable|accept|discard|reject|log|passive|active|primary|preferred|no-readvertise|exact|longer|orlonger", "then syslog"):
		return nothing
	case w.Like("* system|login|authentication|root-authentication|services|ssh|netconf|syslog|ntp|chassis|aggregated-devices|ethernet|snmp",
		"* ether-options|gigether-options|aggregated-ether-options|lacp|routing-options|static|forwarding-table|forwarding-options|switch-options",
		"* protocols|bgp|ospf|ospf3|isis|evpn|lldp|lldp-med|igmp-snooping|rstp|multihop|multipath|bfd-liveness-detection|vxlan",
		"* policy-options|firewall|from|then|security"), namesEntries(keyword):
		return further
	}
	return unlisted
}

// namesEntries reports whether the statements in a section start with a name, and no keyword.
func namesEntries(section string) bool {
	return conftree.Words{section}.Like("interfaces|vlans|groups|routing-instances|bridge-domains|name-server|radius-server|tacplus-server|" +
		"clients|targets|prefix-list|source-address|destination-address|source-prefix-list|destination-prefix-list")
}

// isInline reports whether Junos prints a statement's settings on its own line: all of them, or a single one.
func isInline(section, keyword string) (all, single bool) {
	w := conftree.Words{section, keyword}
	all = w.Like("ntp server|peer|authentication-key", "* route-filter|oid")
	return all, all || w.Like("* route|then", "policy-options community", "term|policy-statement from")
}

// staysEmpty reports whether a section means something with nothing in it.
func staysEmpty(keyword string) bool {
	return strings.HasSuffix(keyword, "/") || conftree.Words{keyword}.Like("ssh|lldp|rstp|multihop|multipath")
}
