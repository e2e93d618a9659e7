package config

import (
	"slices"
	"strconv"
	"strings"
)

const maxVLAN = 4094

type vlanSet [maxVLAN + 1]bool

// mark sets or clears the VLANs of a list such as "10,20-29", and reports whether it is valid.
func (v *vlanSet) mark(list string, member bool) bool {
	for item := range strings.SplitSeq(list, ",") {
		low, high, ok := parseRange(item)
		if !ok || low < 1 || high > maxVLAN {
			return false
		}
		for id := low; id <= high; id++ {
			v[id] = member
		}
	}
	return true
}

func (v *vlanSet) String() string {
	var ranges []string
	for id := 1; id <= maxVLAN; id++ {
		if !v[id] {
			continue
		}
		text := strconv.Itoa(id)
		if id < maxVLAN && v[id+1] {
			for id < maxVLAN && v[id+1] {
				id++
			}
			text += "-" + strconv.Itoa(id)
		}
		ranges = append(ranges, text)
	}
	if ranges == nil {
		return "none"
	}
	return strings.Join(ranges, ",")
}

func vlanNode(id string) *node {
	words := []string{"vlan", id}
	r, _ := globalMode().match(words)
	return &node{key: r.sortKey(words), line: "vlan " + id, rule: r}
}

func (e *Editor) applyVLANs(s statement) error {
	var set vlanSet
	if len(s.words) < 2 || !set.mark(s.words[1], true) {
		return NewSyntaxError(s.words, 1)
	}
	var sections []*node
	for id, member := range &set {
		if member {
			sections = append(sections, vlanNode(strconv.Itoa(id)))
		}
	}
	if s.verb == "" {
		return e.enter(s.rule, sections...)
	}
	for _, section := range sections {
		e.Config.open(nil).remove(section.key)
	}
	return nil
}

func (e *Editor) createAccessVLAN(id string) {
	id = strings.TrimLeft(id, "0")
	if vlan := vlanNode(id); !e.Literal && id != "1" && e.Config.root.child(vlan.key) == nil {
		e.Config.open(nil).put(vlan)
		e.warnings = append(e.warnings, "Access VLAN does not exist. Creating vlan "+id)
	}
}

// mergeAllowedVLANs resolves add, remove, except, all and none to a plain list.
func mergeAllowedVLANs(section *node, s statement) (statement, error) {
	const all = "1-4094"
	current := all
	if old := section.child(s.key()); old != nil {
		current = skipWords(old.line, s.keyed)
	}
	var set vlanSet
	list, member := s.words[s.keyed+1:], true
	switch s.words[s.keyed] {
	case "add":
		set.mark(current, true)
	case "remove":
		set.mark(current, true)
		member = false
	case "except":
		set.mark(all, true)
		member = false
	case "all":
		list = []string{all}
	case "none":
		list, member = []string{all}, false
	default:
		list = s.words[s.keyed:]
	}
	if !set.mark(strings.Join(list, ""), member) {
		return s, NewSyntaxError(s.words, len(s.words)-1)
	}
	return s.with(append(slices.Clip(s.words[:s.keyed]), set.String())), nil
}

// with returns the statement as if other words had been typed.
func (s statement) with(words []string) statement {
	s.words, s.Line = words, ""
	return s
}

func (n *node) isBareVLAN() bool {
	return n.rule != nil && n.rule.action == "vlan" && len(n.children) == 0
}

// foldVLANs joins the VLANs that have no settings into one line, in the place of the first.
func foldVLANs(nodes []*node) []*node {
	var set vlanSet
	var folded *node
	kept := nodes[:0]
	for _, n := range nodes {
		if !n.isBareVLAN() {
			kept = append(kept, n)
			continue
		}
		set.mark(strings.TrimPrefix(n.line, "vlan "), true)
		if folded == nil {
			folded = &node{key: n.key, rule: n.rule}
			kept = append(kept, folded)
		}
	}
	if folded != nil {
		folded.line = "vlan " + set.String()
	}
	return kept
}
