package cisco

import (
	"slices"
	"strings"

	"goproxy/netconfig/conftree"
)

// maxDepth is far above the five levels of the deepest real configs.
const maxDepth = 32

// kind is a mode that we know.
type kind struct {
	// opener is the pattern of the line that enters it.
	opener string
	// own are the patterns of lines that stay in it, however they are indented.
	own []string
	// inner are the modes within it that we know.
	inner []kind
}

func (s Syntax) topKinds() []kind {
	const (
		peer = "remote-as|desc/ription|update-source|password|ebgp-multihop|timers|inherit|bfd|shut/down|local-as"
		port = "desc/ription|shut/down|sw/itchport|mtu|speed|duplex|bandwidth|delay|channel-g/roup|encap/sulation|negotiation|standby|" +
			"storm-control|load-interval|service-policy|keepalive|tunnel|mac-address|medium|autostate|mop|flowcontrol|source-interface|host-reachability"
		routing = "nei/ghbor|net/work|redist/ribute|maximum-paths|aggregate-address|default-information|distance|bgp|auto-summary|synchronization"
		policy  = "route-map|prefix-list|send-community|next-hop-self|soft-reconfiguration|route-reflector-client|maximum-prefix|allowas-in"
	)
	family := kind{opener: "address-f/amily", own: []string{routing, "route-target"}}
	inRouter := []kind{family}
	inVRF := []string{"desc/ription|rd|vni|route-target"}
	if s.nexus {
		family.own = []string{"net/work|redist/ribute|maximum-paths|aggregate-address|default-information|route-target", policy}
		neighbor := kind{opener: "nei/ghbor|template *", own: []string{peer}, inner: []kind{family}}
		inRouter = []kind{family, neighbor, {opener: "vrf * $", own: []string{"router-id"}, inner: []kind{family, neighbor}}}
		inVRF = append(inVRF, "ip|ipv6 route|name-server|domain-name|domain-list")
	}
	return []kind{
		{opener: "int/erface *", inner: []kind{
			{opener: "hsrp|vrrp # $", own: []string{"ip * $", "priority|preempt|timers|authentication|track|address"}},
			{opener: "hsrp|vrrp|vrrpv3 # ipv4|ipv6|address-family"}, {opener: "service instance"},
			{opener: "member vni", own: []string{"mcast-group|suppress-arp|ingress-replication"}},
		}, own: []string{
			port, "ip|ipv6 add/ress|access-group|traffic-filter|helper-address|ospf|router|redirects|unreachables|proxy-arp|unnumbered|mtu|enable|nd",
			"ip pim sparse-mode", "ip nat inside|outside $", "ip dhcp relay address", "ip vrf forwarding", "vrf member|forwarding", "vpc #|peer-link",
			"spanning-tree portfast|bpduguard|bpdufilter * $", "spanning-tree portfast $", "spanning-tree guard|cost|port-priority|link-type",
			"spanning-tree port type * $", "spanning-tree port type edge trunk", "cdp enable", "lldp transmit|receive", "logging event port|link-status",
			"hsrp version", "lacp rate|port-priority", "snmp trap",
		}},
		{opener: "vlan * $", own: []string{"name|state|shut/down|vn-segment|private-vlan|remote-span"}},
		{opener: "line *", own: []string{
			"password|transport|exec-timeout|access-class|session-limit|session-timeout|stopbits|length|exec|speed|terminal",
			"login $", "login local|authentication", "logging synchronous", "privilege level",
		}},
		{opener: "router *", inner: inRouter, own: []string{
			routing, "router-id|passive-interface|area|log-adjacency-changes|log-neighbor-changes|auto-cost|timers|shut/down",
		}},
		{opener: "ip|ipv6|mac access-l/ist *", own: []string{"#|permit|deny|remark|statistics|sequence"}},
		{opener: "route-map *", own: []string{"match|set|desc/ription|continue"}},
		{opener: "vrf context|definition *", own: inVRF, inner: []kind{family}},
		{opener: "ip vrf * $", own: inVRF},
		{opener: "vpc domain", own: []string{"role priority", "peer-keepalive|peer-gateway|peer-switch|auto-recovery|delay|system-priority", "ip arp synchronize"}},
		{opener: "aaa group server", own: []string{"server|server-private|use-vrf|source-interface"}},
		{opener: "tacacs|radius server *", own: []string{"address|timeout", "key # *", "key * $"}},
		{opener: "ip dhcp pool", own: []string{"network|default-router|dns-server|domain-name|lease|option"}},
		{opener: "class-map *", own: []string{"match|desc/ription"}},
		{opener: "policy-map *", own: []string{"desc/ription"}, inner: []kind{
			{opener: "class *", own: []string{"set|bandwidth|priority|shape|queue-limit|service-policy"}, inner: []kind{{opener: "police"}}},
		}},
		{opener: "key chain", inner: []kind{{opener: "key # $", own: []string{"key-string|accept-lifetime|send-lifetime|cryptographic-algorithm"}}}},
		{opener: "archive $", own: []string{"path|write-memory|time-period|maximum"}},
		{opener: "role feature-group", own: []string{"feature *"}},
		{opener: "role name", own: []string{"rule|desc/ription"}},
		{opener: "ip ssh pubkey-chain", inner: []kind{{opener: "username * $", own: []string{"key-hash"}, inner: []kind{{opener: "key-string $"}}}}},
	}
}

// isGlobal reports whether a line leaves every mode that does not own it.
func isGlobal(w conftree.Words) bool {
	return w.Like("hostname|username|feature|snmp-server|tacacs-server|radius-server|nxapi|access-list|banner *",
		"ntp server|peer", "ip|ipv6 route|prefix-list *", "ip domain-name|name-server|ssh|http|default-gateway", "logging host|server|buffered",
		"aaa new-model|authentication", "enable secret|password") && !w.Like("hostname dynamic")
}

// standsAlone recognises further top-level lines that open no mode, so that what is indented under them is not theirs.
func standsAlone(w conftree.Words) bool {
	return w.Like("version|boot|clock|ntp|vtp|errdisable|service|nv", "ip routing|domain|domain-lookup", "ipv6 unicast-routing", "lldp|cdp run",
		"spanning-tree mode|extend|vlan|portfast|loopguard", "logging trap|console|monitor|source-interface", "aaa authorization|accounting|session-id",
		"ip access-list resequence|logging|log-update|persistent|match-local-traffic")
}

// mimicsPortSetting recognises the top-level lines that start like one of an interface.
func (s Syntax) mimicsPortSetting(w conftree.Words) bool {
	return w.Like("spanning-tree portfast default", "ip|ipv6 ospf name-lookup") ||
		!s.nexus && w.Like("ipv6 router ospf|eigrp|rip", "ipv6 nd raguard|inspection policy")
}

func isExit(w conftree.Words) bool { return w.Like("ex/it $") }

// isCloser reports whether a line ends an inner mode, and is printed.
func isCloser(w conftree.Words) bool {
	return len(w) == 1 && (w[0] == "quit" || strings.HasPrefix(w[0], "exit-"))
}

// modes follows a text through the config modes. A device ignores indentation,
// so that decides only for lines and modes that we do not know.
type modes struct {
	Syntax
	kinds []kind
	open  []mode
	// indents are those of the last line, and of the lines under which it is indented.
	indents []int
	// wary has a line that we know from elsewhere leave the modes that we do not know, however it is indented.
	wary bool
}

type mode struct {
	kind
	indent int
	// indented is set once the text has indented a line under it.
	indented bool
}

func (k kind) takes(w conftree.Words) bool {
	_, isInner := find(k.inner, w)
	return isInner || w.Like(k.own...)
}

// isGuess reports whether nothing shows that the line has opened a mode at all.
func (m mode) isGuess() bool { return m.opener == "" && !m.indented }

func find(kinds []kind, w conftree.Words) (kind, bool) {
	for _, k := range kinds {
		if w.Like(k.opener) {
			return k, true
		}
	}
	return kind{}, false
}

// outdent takes a line that acts at a depth, and returns how much deeper its indentation alone would put it.
func (m *modes) outdent(indent, depth int) int {
	levels, _ := slices.BinarySearch(m.indents, indent)
	m.indents = append(m.indents[:levels], indent)
	return levels - depth
}

// enter takes a line, and returns the depth at which it acts.
func (m *modes) enter(w conftree.Words, indent int) int {
	for len(m.open) > 0 && !m.holds(w.Affirmed(), indent) {
		m.open = m.open[:len(m.open)-1]
	}
	depth := len(m.open)
	within := kind{inner: m.kinds}
	if depth > 0 {
		last := &m.open[depth-1]
		within, last.indented = last.kind, last.indented || indent > last.indent
	}
	k, known := find(within.inner, w)
	if depth == 0 && (isGlobal(w) && !known || standsAlone(w)) {
		return depth
	}
	if known || !w.Like("no|default") && !w.Like(within.own...) {
		m.open = append(m.open, mode{kind: k, indent: indent})
	}
	return depth
}

// holds reports whether a line acts in the innermost mode.
func (m *modes) holds(w conftree.Words, indent int) bool {
	depth := len(m.open)
	last := m.open[depth-1]
	if last.opener == "" && (!m.wary || indent <= last.indent) {
		return indent > last.indent
	}
	if m.mimicsPortSetting(w) {
		return false
	}
	if last.takes(w) && (indent > last.indent || depth == 1 || !last.indented && indent == last.indent) {
		return true
	}
	// The modes within a router have the same settings as it has.
	if outer := m.open[0]; indent <= last.indent || isGlobal(w) || last.opener == "" && outer.opener != "router *" && outer.takes(w) {
		return false
	}
	_, isTop := find(m.kinds, w)
	return !isTop || m.open[0].opener == "role name"
}

// leave takes a line that ends a mode, and reports whether there was one to end.
func (m *modes) leave(w conftree.Words, indent int) bool {
	isPrinted := strings.HasPrefix(w[0], "exit-")
	// A device prints a closer in line with its mode's opener, or with the mode's lines.
	if i := slices.IndexFunc(m.open, func(open mode) bool { return open.indent >= indent }); i > 0 && isPrinted && m.open[i].opener == "" {
		m.open = m.open[:i]
		return true
	}
	for len(m.open) > 0 && m.open[len(m.open)-1].isGuess() && (!isPrinted || m.open[len(m.open)-1].indent >= indent) {
		m.open = m.open[:len(m.open)-1]
	}
	switch {
	case len(m.open) == 0, w.Like("quit") && len(m.open) == 1:
		return false
	case isExit(w) || len(m.open) > 1: // a closer after an empty mode that we do not know has nothing left to end
		m.open = m.open[:len(m.open)-1]
	}
	return true
}
