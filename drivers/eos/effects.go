package eos

import (
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/estimate"
)

// effects is how EOS's commands act, as far as an estimate needs it. It serves one estimate.
type effects struct {
	layout
	numbering
}

func (*effects) IsFiller(line string) bool {
	return line == "" || line == "end" || line[0] == '!' && !strings.HasPrefix(line, "!!")
}

func (*effects) Key(line string) string {
	fields := strings.Fields(strings.TrimPrefix(line, "no "))
	if n := settingLength(fields); n > 0 {
		fields = fields[:n]
	}
	return strings.Join(fields, " ")
}

// settingLength returns how many words of a line name a setting that has one
// value, or 0 if the line adds to a list or opens a mode.
func settingLength(w words) int {
	is := func(i int, choices ...string) bool { return slices.Contains(choices, w.at(i)) }
	switch {
	case len(w) == 0 || w[len(w)-1] == "secondary" || w.start("ip", "address", "virtual"):
		return 0
	case isNumber(w[0]), is(0, "hostname", "description", "name", "mtu", "speed", "router-id", "maximum-paths", "channel-group",
		"rd", "port", "state", "load-interval", "domain-id", "peer-link", "local-interface", "idle-timeout"),
		w.is("peer-address", anyWord), w.is("mlag", anyWord) && isNumber(w[1]):
		return 1
	case w.start("username", anyWord, "ssh-key"), w.start("ntp", "authentication-key", anyWord), w.start("snmp-server", "community", anyWord),
		w.start("switchport", "access", "vlan"), w.start("ip", "virtual-router", "mac-address"), w.start("protocol", anyWord, "port"),
		w.start("neighbor") && is(2, "remote-as", "description", "password", "maximum-routes", "update-source", "ebgp-multihop", "timers", "peer"),
		w.start("ntp", "server", anyWord) && w[2] != "vrf":
		return 3
	case w.start("username") && (slices.Contains(w, "secret") || slices.Contains(w, "nopassword")),
		is(0, "seq", "alias", "network", "redistribute", "storm-control") && len(w) > 1,
		w.start("set") && is(1, "local-preference", "metric", "weight", "origin", "community", "tag"),
		w.start("ip") && is(1, "address", "domain-name"), w.start("dns", "domain"), w.start("clock", "timezone"), w.start("ssl", "profile"),
		w.start("switchport", "mode"), w.start("vxlan", "source-interface"), is(0, "enable") && len(w) > 2, w.start("aaa", "root"),
		w.start("spanning-tree") && is(1, "mode", "portfast", "bpduguard", "bpdufilter", "priority"),
		w.start("snmp-server") && is(1, "contact", "location", "chassis-id"),
		w.start("logging") && is(1, "buffered", "trap", "console", "source-interface"):
		return 2
	case w.start("switchport", "trunk", anyWord, "vlan"), w.start("aaa", "authentication", "login", anyWord),
		w.start("vxlan", anyWord, anyWord, "vni"):
		return 4
	case w.start("ntp", "server", "vrf", anyWord, anyWord), w.start("ip", "prefix-list", anyWord, "seq", anyWord):
		return 5
	}
	return 0
}

// Depth corrects a text's indentation for the lines that management access hangs on.
func (*effects) Depth(command drivers.Command, previous int) int {
	switch w := keywords(strings.TrimPrefix(strings.TrimPrefix(command.Text, "no "), "default ")); {
	case w.start("username"), w.start("management"), w.start("interface"), w.start("vrf", "instance"), w.start("ipv6", "route"):
		return 0
	case command.Depth == 0 && (isShutdown(w) || w.start("description") || w.is("ip", "address") || w.is("ip", "address", anyWord)):
		return max(previous, 1)
	}
	return command.Depth
}

func isShutdown(w words) bool { return len(w) == 1 && len(w[0]) > 2 && abbreviates(w[0], "shutdown") }

func (e *effects) Apply(section *estimate.Section, command drivers.Command) *estimate.Section {
	verb, line := cutVerb(command.Text)
	if isShutdown(keywords(line)) {
		line = "shutdown"
	}
	section, line = intoPrefixList(section, line)
	w := keywords(line)
	if verb == "" && isEntry(section, w) {
		e.number(section, line, command.Line)
		return nil
	}
	e.forget(section)
	switch {
	case w.is("exit"):
	case w.is("comment"):
		section.Remove(func(line string) bool { return strings.HasPrefix(line, "!!") })
		for text := range strings.Lines(command.Body) {
			section.Put(strings.TrimSpace("!! "+text), "")
		}
	case verb == "no" && (printsNegation(section, w) || section.Has("no "+line)):
		section.Put("no "+line, "")
	case verb != "":
		unset(section, line, verb)
	case isDefault(section, w):
		section.Unset(line)
	default:
		return put(section, line, command.Body)
	}
	return nil
}

func cutVerb(text string) (verb, line string) {
	if verb, line, _ = strings.Cut(text, " "); line != "" && (verb == "no" || verb == "default") {
		return verb, strings.TrimSpace(line)
	}
	return "", text
}

func put(section *estimate.Section, line, body string) *estimate.Section {
	w := keywords(line)
	// Only in these modes is a VRF a setting, and not a mode of its own.
	isSetting := w.is("vrf", anyWord) && (strings.HasPrefix(section.Line, "interface ") || strings.HasPrefix(section.Line, "transport "))
	if isSetting && !section.Has(line) {
		section.Remove(func(other string) bool { return strings.HasPrefix(other, "vrf ") })
	}
	if child := section.Put(line, body); !isSetting && settingLength(w) == 0 {
		return child
	}
	return nil
}

func unset(section *estimate.Section, line, verb string) {
	if found := section.Find(line); found != nil && (isPort(line) || verb == "default" && strings.HasPrefix(line, "interface ")) {
		found.Remove(everything)
		return
	}
	// Without its arguments, a command takes away every line that starts so.
	if w := keywords(line); !section.Unset(line) || w.is("username", anyWord) || w.is("ip", "address") {
		section.Remove(func(other string) bool {
			return strings.HasPrefix(other, line+" ") || isEntry(section, w) && strings.HasSuffix(other, " "+line)
		})
	}
}

// isOn reports whether a setting holds until it is negated.
func isOn(section *estimate.Section, w words) bool {
	if w.is("shutdown") {
		isService := section.Parent != nil && strings.HasPrefix(section.Parent.Line, "management ") && strings.HasPrefix(section.Line, "vrf ")
		return isService || section.Line == "management api http-commands" || strings.HasPrefix(section.Line, "daemon ")
	}
	return w.is("switchport") || w.is("autostate") || w.is("lldp", "run") || w.is("lldp", "transmit") || w.is("lldp", "receive") ||
		w.is("protocol", "https") || w.is("bgp", "default", "ipv4-unicast") || w.is("snmp", "trap", "link-change") ||
		w.is("ip", "icmp", "redirect") || w.is("ip", "igmp", "snooping") || w.is("logging", "on") || w.is("spanning-tree", "vlan-id", anyWord)
}

func printsNegation(section *estimate.Section, w words) bool {
	return isOn(section, w) || w.is("ip", "routing") || w.is("ip", "routing", "vrf", anyWord) || w.is("aaa", "root") ||
		w.is("neighbor", anyWord, "activate") || w.is("passive-interface", anyWord) || w.is("sflow", "enable")
}

// isDefault reports whether a line says what holds anyway, so that it is not printed.
func isDefault(section *estimate.Section, w words) bool {
	return isOn(section, w) || w.is("mtu", "1500") || w.is("state", "active") || w.is("switchport", "mode", "access") ||
		w.is("switchport", "access", "vlan", "1") || w.is("switchport", "trunk", "native", "vlan", "1")
}

// intoPrefixList files a one-line entry under its list, unless the switch prints such lines.
func intoPrefixList(section *estimate.Section, line string) (*estimate.Section, string) {
	const head = 3
	fields := strings.Fields(line)
	if section.Parent != nil || len(fields) <= head || fields[1] != "prefix-list" || section.Find(line) != nil {
		return section, line
	}
	return section.Put(strings.Join(fields[:head], " "), ""), strings.Join(fields[head:], " ")
}
