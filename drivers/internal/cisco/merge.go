package cisco

import (
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// mergeRules is how commands act, as far as an estimate needs it. It serves one estimate.
type mergeRules struct {
	layout
	// These vary by model and release.
	numbersRules, portsStartDown, portsStartRouted bool

	// spellings has the text of each printed rule, by its meaning.
	spellings map[string]string
	lists     map[*conftree.Section]map[string]*list
	repeats   map[int]*conftree.Section // the remarks that commands give again, by the command's place
	// twins has, in a replace, the section of the running config for each of the new one.
	twins map[*conftree.Section]*conftree.Section
	// guessed is set once a replace has a line that the running config does not print.
	guessed bool
}

func (s Syntax) newMergeRules() *mergeRules {
	return &mergeRules{
		layout: layout{s}, spellings: map[string]string{},
		lists: map[*conftree.Section]map[string]*list{}, repeats: map[int]*conftree.Section{},
	}
}

func (e *mergeRules) Apply(section *conftree.Section, command drivers.Command) *conftree.Section {
	if e.IsFiller(command.Text) || isExit(conftree.Keywords(command.Text)) {
		return nil
	}
	if e.twins == nil {
		return e.apply(section, command)
	}
	var child *conftree.Section
	twin := e.twins[section]
	printed := twin != nil && twin.Prints(command.Text)
	if _, isEntry := entryOf(section, command.Text); printed && !isEntry && !section.Has(command.Text) {
		child = section.Append(command.Text, command.Body) // the device knows better than our rules
	} else {
		child, e.guessed = e.apply(section, command), e.guessed || !printed
	}
	if child != nil && twin != nil {
		e.twins[child] = twin.Find(child.Line)
	}
	return child
}

func (e *mergeRules) apply(section *conftree.Section, command drivers.Command) *conftree.Section {
	verb, line := conftree.CutVerb(command.Text)
	if verb != "" && section.Has(command.Text) {
		return nil
	}
	if !section.Has(line) {
		line = e.normalize(line)
	}
	w := conftree.Keywords(line)
	item, isEntry := entryOf(section, line)
	switch {
	case verb == "" && isEntry:
		e.addEntry(section, line, item, command.Line)
	case e.nexus && w.Like("shutdown $") && e.startsDown(section) && !section.Has("shutdown"):
		if verb == "no" {
			section.Put("no shutdown", "")
		} else {
			section.Unset(line)
		}
	case verb == "":
		return e.set(section, line, command.Body)
	case isEntry:
		delete(e.lists, section)
		removeEntry(section, item)
	default:
		delete(e.lists, section)
		e.negate(section, verb, line)
	}
	return nil
}

// startsDown reports whether an interface of NX-OS is shut until it says otherwise.
func (e *mergeRules) startsDown(section *conftree.Section) bool {
	isRouted := section.Has("no switchport") || section.Find("ip address") != nil
	return e.portsStartDown && (strings.HasPrefix(section.Line, "interface Vlan") || strings.HasPrefix(section.Line, "interface nve") ||
		strings.HasPrefix(section.Line, "interface Ethernet") && isRouted)
}

func (e *mergeRules) set(section *conftree.Section, line, body string) *conftree.Section {
	w, old := conftree.Keywords(plain(line)), section.Find(line)
	if change, ok := strings.CutPrefix(line, allowedVLANs); ok && e.allow(section, change) {
		return nil
	}
	if old != nil && plain(old.Line) == plain(line) && !w.Like("description") {
		line = old.Line
	}
	if section.Prints(line) && !section.Has(line) {
		section.Doubt(line) // it may displace its rival
		return nil
	}
	if !section.Has(line) {
		if w.Like("vrf member|forwarding", "ip vrf forwarding", "switchport $") {
			dropAddresses(section)
		}
		if e.isDefault(w) {
			section.Unset(line)
			return nil
		}
	}
	return section.Put(line, body)
}

func dropAddresses(port *conftree.Section) {
	port.Remove(func(line string) bool { return conftree.Keywords(line).Like("ip|ipv6 address") })
}

func (e *mergeRules) negate(section *conftree.Section, verb, line string) {
	w, old := conftree.Keywords(plain(line)), section.Find(line)
	switch {
	case w.Like("interface") && old != nil && (verb == "default" || isPort(line)):
		old.Clear()
	case verb == "no" && old != nil && strings.HasPrefix(old.Line, "no "):
		// It is negated already.
	case e.nexus && w.Like("switchport $") && (e.portsStartRouted || section.Find("ip address") != nil):
		removeStarting(section, "switchport")
	case verb == "no" && e.printsNegation(section, w):
		if w.Like("switchport $") {
			removeStarting(section, "switchport ")
		}
		section.Put("no "+line, "")
	case e.nexus && w.Like("username * role * $"):
		user := strings.Fields(line)[1]
		if account := section.Find("username " + user + " password"); account != nil {
			section.Put(strings.Replace(account.Line, " role "+w[3], "", 1), "")
		}
		section.Unset(line)
	case w.Like("ip address $"):
		removeStarting(section, "ip address ")
		if !e.nexus && old != nil {
			section.Put("no ip address", "")
		}
	default:
		if w.Like("vrf member|forwarding", "ip vrf forwarding") && old != nil {
			dropAddresses(section)
		}
		if w.Like("feature *") {
			removeStarting(section, dependents(w[1])...)
		}
		if e.nexus && w.Like("vrf context *") {
			leaveVRF(section, conftree.SkipWords(line, 2))
		}
		// Without its arguments, a command takes away every line that starts so.
		if !section.Unset(line) || w.Like("username|neighbor * $") {
			removeStarting(section, line+" ")
		}
	}
}

// leaveVRF takes the addresses from the interfaces of a VRF that is gone.
func leaveVRF(top *conftree.Section, name string) {
	for port := range top.All() {
		if port.Has("vrf member " + name) {
			dropAddresses(port)
		}
	}
}

func removeStarting(section *conftree.Section, starts ...string) {
	section.Remove(func(line string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) })
	})
}
