// Package intent works out which links, LLDP neighbours and BGP peers a change takes
// down on purpose. Each platform reads its own configs into [Ports] and a [Routing].
package intent

import "strings"

// Port is an interface of any kind. A subinterface is named after its parent, with a dot.
type Port struct {
	Shut bool
	// Deaf is set if it does not listen to LLDP.
	Deaf bool
	// MLAG is set if it is one half of a link to two switches.
	MLAG bool
	// Bundle is the port-channel that it is a member of, or "".
	Bundle string
	// Configured is set if it has more than a description, and Needs has what it works by.
	Configured bool
	Needs      Needs
	// Unlisted is set for a physical port that is there also if the config does not name it.
	Unlisted bool
}

// Ports are those of one config, by name.
type Ports map[string]Port

// Links implements [goproxy/drivers.Intent] for names as they stand in [Ports].
type Links struct {
	before, after Ports
	emptied       map[string]bool // port-channels that lose their last working member
}

// Compare reads the intent of a change.
func Compare(before, after Ports) Links {
	l := Links{before: before, after: after, emptied: map[string]bool{}}
	kept := map[string]bool{}
	for name, old := range before {
		if old.Bundle != "" && !old.Shut {
			l.emptied[old.Bundle] = true
			// A move to another port-channel may be a slip of the finger.
			if now := after[name]; now.Bundle != "" && !now.Shut {
				kept[old.Bundle] = true
			}
		}
	}
	for _, now := range after {
		if !now.Shut {
			kept[now.Bundle] = true
		}
	}
	for bundle := range kept {
		delete(l.emptied, bundle)
	}
	return l
}

// DropsLink reports whether an interface is shut or removed, or goes down with one that is.
func (l Links) DropsLink(name string) bool {
	parent, _, isSub := strings.Cut(name, ".")
	if isSub && l.DropsLink(parent) {
		return true
	}
	_, existed := l.before[name]
	now, exists := l.after[name]
	staysInShutBundle := now.Bundle == l.before[name].Bundle && l.shuts(now.Bundle)
	return existed && !exists || l.shuts(name) || l.emptied[name] || staysInShutBundle
}

func (l Links) shuts(name string) bool { return l.after[name].Shut && !l.before[name].Shut }

// DropsLLDP reports whether a port goes down, or stops listening.
func (l Links) DropsLLDP(port string) bool {
	return l.DropsLink(port) || l.after[port].Deaf && !l.before[port].Deaf
}

// LeavesMLAG reports whether a port goes down, or stops being a half of an MLAG.
func (l Links) LeavesMLAG(port string) bool {
	return l.DropsLink(port) || l.before[port].MLAG && !l.after[port].MLAG
}
