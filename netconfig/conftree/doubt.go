package conftree

import (
	"slices"
	"strings"
)

// Doubt records a command of which the estimate cannot tell what it does in the section.
func (s *Section) Doubt(command string) {
	s.config.edited = true
	s.config.doubts = append(s.config.doubts, &Section{Line: command, Parent: s, config: s.config})
}

// Doubts prints the commands that are in doubt, marked with ?, under the lines of their sections.
func (c *Config) Doubts() string {
	var out outline
	for _, command := range c.doubts {
		out.add(command, "?")
	}
	return out.String()
}

// Unmatched records a "no" or "default" that found no line to take away. It may still turn off a default, or
// something that the device hides or spells otherwise. So it is in doubt, unless it names a thing that is printed
// whenever it is set, and no line mentions that thing. Printed has the platform's own patterns for such things.
func (s *Section) Unmatched(verb, line string, printed ...string) {
	w := Keywords(line)
	n := w.Match(printed...)
	if n == 0 {
		n = alwaysPrinted(w)
	}
	if n == 0 || s.mentions(w[:n]) {
		s.Doubt(verb + " " + line)
	}
}

// mentions reports whether a line starts with the first of some words, and has the others.
func (s *Section) mentions(words Words) bool {
	for child := range s.All() {
		if !strings.HasPrefix(child.Line, words[0]) || !strings.Contains(strings.ToLower(child.Line), words[len(words)-1]) {
			continue
		}
		w := Keywords(child.Line)
		if w[0] == words[0] && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(w, word) }) {
			return true
		}
	}
	return false
}

// alwaysPrinted returns how many words of a line name a thing that is off until a config shows it, on every platform, or 0.
func alwaysPrinted(w Words) int {
	return w.Match(
		"#", "seq #", "shutdown $", "description|name|mtu|speed|duplex|bandwidth|channel-group|encapsulation|load-interval|router-id|rd",
		"interface|username|route-map|class-map|policy-map|banner|track|monitor * $", "username|route-map|class-map|policy-map *",
		"router * *", "vrf instance|context|definition *", "vrf member|forwarding", "vrf * $", "monitor session #", "key chain *",
		"ip|ipv6 address|helper-address|access-group|traffic-filter|name-server|host *", "ip|ipv6 address|helper-address|name-server $",
		"ip|ipv6|mac access-list standard|extended *", "ip|ipv6|mac access-list * $", "ip|ipv6 prefix-list * seq #", "ip|ipv6 prefix-list * $",
		"ip community-list standard|expanded *", "ip as-path access-list *", "ip ospf cost|network|priority|authentication|message-digest-key",
		"ntp server|peer vrf * *", "ntp server|peer|authentication-key|trusted-key *", "ntp source|source-interface|authenticate",
		"logging vrf * host *", "logging host|server *", "logging source-interface", "tacacs-server|radius-server host *",
		"snmp-server community|host *", "snmp-server location|contact", "aaa group server * *", "server name *", "server *",
		"switchport access|voice vlan", "switchport trunk allowed|native vlan", "switchport mode|port-security|nonegotiate",
		"spanning-tree portfast|bpduguard|bpdufilter|guard|cost", "storm-control *", "service-policy input|output",
		"neighbor * shutdown|description|password|update-source|ebgp-multihop|route-map|prefix-list|default-originate|next-hop-self|remote-as",
		"neighbor * $", "network|aggregate-address|redistribute *", "route-target import|export|both evpn *", "route-target * *",
		"enable password|secret", "match|set ip|ipv6 *", "match|set *",
	)
}
