package language

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/intent"
	"goproxy/netconfig/conftree"
)

// Units that Junos makes by itself.
const (
	placeholderUnit = ".16386" // of a port that has no other
	controlUnit     = ".32767" // of a port that takes VLAN tags
)

// maxRange is more ports than any card has.
const maxRange = 1024

var (
	_ drivers.IntentReader  = Syntax{}
	_ drivers.RemovalIntent = changeIntent{}
	_ drivers.BGPIntent     = changeIntent{}
)

// Intent knows interfaces, LLDP and BGP. What is deactivated counts as removed.
func (Syntax) Intent(change drivers.Configs) drivers.Intent {
	tops := []string{"interfaces", "protocols", "routing-instances", "vlans"}
	running, proposed := readSettings(change.Running, tops...), readSettings(change.Proposed, tops...)
	before, _ := portsOf(running)
	after, isComplete := portsOf(proposed)
	kept := intent.Ports{}
	for name, port := range before {
		parent, _, _ := strings.Cut(name, ".")
		if _, exists := after[parent]; !exists && !isComplete {
			kept[name] = port // it may have moved into a pattern
		}
	}
	maps.Copy(after, kept)
	losses := intent.Peers{Before: routingOf(running, before), After: routingOf(proposed, after), Links: intent.Compare(maps.Clone(before), after)}
	for name := range after {
		if parent, _, isUnit := strings.Cut(name, "."); isUnit {
			before[parent+placeholderUnit] = intent.Port{}
		}
	}
	links := intent.Compare(before, after)
	peers := intent.Peers{Before: losses.Before, After: losses.After, Links: links}
	return changeIntent{Links: links, Peers: peers, Losses: intent.Losses{Change: losses}, before: lldpOf(running), after: lldpOf(proposed)}
}

// portsOf also reports whether it could name every member of every interface range.
func portsOf(all settings) (_ intent.Ports, isComplete bool) {
	ports, ranges, isComplete := intent.Ports{}, map[string][]string{}, true
	for _, s := range all {
		if s.Starts("interfaces", "interface-range", "*", "*") && strings.HasPrefix(s[3], "member") {
			names := membersOf(s[3:])
			ranges[s[2]], isComplete = append(ranges[s[2]], names...), isComplete && names != nil
		}
	}
	for _, s := range all {
		switch {
		case s.Starts("interfaces", "interface-range", "*"):
			for _, name := range ranges[s[2]] {
				setPort(ports, name, s[3:])
			}
		case s.Starts("interfaces", "*"):
			setPort(ports, s[1], s[2:])
		}
	}
	for _, s := range all {
		if port, exists := ports[s.At(3)]; exists && s.Is("vlans", "*", "l3-interface", "*") {
			port.Needs = append(port.Needs, "vlan "+s[1])
			ports[s[3]] = port
		}
	}
	return ports, isComplete
}

// membersOf returns the ports of a member or member-range statement, or nil if it takes the device to know.
func membersOf(s conftree.Words) (names []string) {
	if s.Starts("member", "*") && !strings.ContainsAny(s[1], "*[") {
		return []string{s[1]}
	}
	if !s.Starts("member-range", "*", "to", "*") {
		return nil
	}
	card := strings.TrimRight(s[1], "0123456789")
	first, firstErr := strconv.Atoi(strings.TrimPrefix(s[1], card))
	last, lastErr := strconv.Atoi(strings.TrimPrefix(s[3], card))
	if firstErr != nil || lastErr != nil || last > maxRange {
		return nil
	}
	for number := first; number <= last; number++ {
		names = append(names, card+strconv.Itoa(number))
	}
	return names
}

func setPort(ports intent.Ports, name string, setting conftree.Words) {
	port := ports[name]
	port.Unlisted = strings.Contains(name, "/") && !strings.Contains(name, ".")
	port.Configured = port.Configured || len(setting) > 0 && !setting.Starts("description")
	if setting.Like("family * address|dhcp|vlan|interface-mode|port-mode", "family * $", "* 802.3ad|lacp",
		"vlan-id|vlan-tagging|flexible-vlan-tagging|native-vlan-id|encapsulation|speed|tunnel|esi") {
		port.Needs = append(port.Needs, strings.Join(setting, " "))
	}
	switch {
	case setting.Starts("disable"):
		port.Shut = true
	case setting.Starts("unit", "*"):
		setPort(ports, name+"."+setting[1], setting[2:])
	case setting.Starts("vlan-tagging"), setting.Starts("flexible-vlan-tagging"):
		ports[name+controlUnit] = intent.Port{}
	case setting.Starts("*", "802.3ad", "*") && strings.HasPrefix(setting[2], "ae"):
		port.Bundle = setting[2]
	}
	ports[name] = port
}

// lldp tells of each port that the protocol names, or of "all", whether it is on there.
type lldp map[string]bool

func lldpOf(all settings) lldp {
	ports := lldp{}
	if all.has("protocols", "lldp", "disable") {
		return ports
	}
	for _, s := range all {
		if s.Starts("protocols", "lldp", "interface", "*") {
			name, _, _ := strings.Cut(s[3], ".")
			on, seen := ports[name]
			ports[name] = (on || !seen) && !slices.Contains(s[4:], "disable")
		}
	}
	return ports
}

func (l lldp) isOn(port string) bool {
	if on, named := l[port]; named {
		return on
	}
	return l["all"]
}

// changeIntent is what a change takes down on purpose.
type changeIntent struct {
	intent.Links
	intent.Peers
	intent.Losses
	before, after lldp
}

// DropsLLDP takes a port or, as older releases report it, a unit.
func (p changeIntent) DropsLLDP(name string) bool {
	port, _, _ := strings.Cut(name, ".")
	return p.DropsLink(name) || p.before.isOn(port) && !p.after.isOn(port)
}
