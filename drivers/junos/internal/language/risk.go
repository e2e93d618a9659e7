package language

import (
	"maps"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// Harmless goes by the statements that a diff adds or removes, under its headers.
func (Syntax) Harmless(diff string) bool {
	var path []string
	for line := range strings.Lines(diff) {
		switch text := strings.TrimSpace(line[1:]); {
		case line[0] == '[':
			path = []string{strings.TrimSuffix(strings.TrimPrefix(text, "edit"), "]")}
		case !strings.ContainsAny(line[:1], "+-!"):
		case strings.HasSuffix(text, "{"):
			path = append(path, strings.TrimSuffix(text, "{"))
		case text == "}" && len(path) > 1:
			path = path[:len(path)-1]
		default:
			w := conftree.Keywords(strings.Join(path, " ") + " " + text)
			if !w.Like("snmp", "system "+harmlessInSystem, "interfaces|vlans * description") && (line[0] != '+' || !w.Like("vlans * vlan-id")) {
				return false
			}
		}
	}
	return true
}

const harmlessInSystem = "host-name|domain-name|domain-search|name-server|ntp|syslog|time-zone|location"

// Risk need not tell what may cut from what does not, since Junos always has a timer.
func (Syntax) Risk(configs drivers.Configs, access drivers.Access, _ []string) (risk drivers.Risk) {
	before, after := activeStatements(configs.Running), activeStatements(configs.Proposed)
	inUse := map[string]bool{} // the routed ports and their members, and the names of bound filters and of VLANs with an IRB
	for _, w := range slices.Concat(before, after) {
		switch at := slices.Index(w, "filter"); {
		case at > 0 && !w.Like("firewall"):
			for _, name := range w[at+1:] {
				inUse[name] = true
			}
		case w.Like("interfaces * unit * family inet|inet6"), w.Like("vlans * l3-interface"):
			inUse[w[1]] = true
		}
	}
	for _, w := range before {
		if w.Like("interfaces * * 802.3ad *") && inUse[w[len(w)-1]] {
			inUse[w[1]] = true
		}
	}
	hasIRB := inUse["irb"] || inUse["vlan"]
	for _, w := range changedStatements(before, after) {
		switch {
		case slices.Contains(w, "description"), w.Like("system "+harmlessInSystem, "system login message|announcement", "system|interfaces|protocols|firewall $", "system login $"):
		case w.Like("system login user *"):
			if w[3] == access.Username || w[3] == "remote" {
				risk.Add("the user "+w[3], true)
			}
		case w.Like("system|access|apply-groups|routing-options|routing-instances|policy-options|security|forwarding-options"),
			w.Like("protocols *") && !w.Like("protocols lldp|lldp-med|sflow|igmp-snooping"):
			risk.Add(strings.Join(w[:max(w.Match("system|protocols *"), 1)], " "), true)
		case w.Like("firewall"):
			if at := slices.Index(w, "filter"); at > 0 && inUse[w.At(at+1)] || w.Like("firewall policer") {
				risk.Add("a firewall filter in use", true)
			}
		case w.Like("vlans *") && (inUse[w[1]] || slices.Contains(w, "filter")),
			w.Like("interfaces *") && (inUse[w[1]] || hasIRB || slices.Contains(w, "filter") || w[1] == "interface-range"):
			risk.Add(w[0]+" "+w[1], true)
		}
	}
	return risk
}

// activeStatements returns a config's statements, those of its groups as if they were applied.
func activeStatements(config string) (all []conftree.Words) {
	for s, active := range statements(config) {
		if s.Starts("groups", "*", "*") {
			s = s[2:]
		}
		if active {
			all = append(all, slices.Clone(s))
		}
	}
	return all
}

// changedStatements returns those that only one config has. A term also counts as changed if another comes before it.
func changedStatements(before, after []conftree.Words) (changed []conftree.Words) {
	counts := map[string]int{}
	for side, all := range [][]conftree.Words{before, after} {
		var previous string
		for _, w := range all {
			key := strings.Join(w, "\x00")
			if w.At(max(len(w)-2, 0)) == "term" {
				key, previous = key+"\x00"+previous, w[len(w)-1]
			} else if !slices.Contains(w, "term") {
				previous = ""
			}
			counts[key] += 2*side - 1
		}
	}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] != 0 {
			changed = append(changed, strings.Split(key, "\x00"))
		}
	}
	return changed
}
