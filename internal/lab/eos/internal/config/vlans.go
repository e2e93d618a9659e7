package config

import (
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

func vlanNode(id string) *node {
	words := []string{"vlan", id}
	r, _ := globalMode().match(words)
	return &node{key: r.sortKey(words), line: "vlan " + id, rule: r}
}

func (e *Editor) applyVLANs(s statement) error {
	var sections []*node
	for _, id := range syntax.ParseVLANs(syntax.After(s.words, "vlan")) {
		sections = append(sections, vlanNode(strconv.Itoa(id)))
	}
	if sections == nil {
		return NewSyntaxError(s.words, 1)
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
	current := syntax.AllVLANs
	if old := section.child(s.key()); old != nil {
		current = syntax.SkipWords(old.line, s.keyed)
	}
	verb, list := s.words[s.keyed], strings.Join(s.words[s.keyed+1:], "")
	switch verb {
	case "add", "remove", "except":
	case "all":
		verb, list = "add", syntax.AllVLANs
	case "none":
		verb, list = "remove", syntax.AllVLANs
	default:
		current, verb, list = "none", "add", verb+list
	}
	given := syntax.ParseVLANs(list)
	if given == nil {
		return s, NewSyntaxError(s.words, len(s.words)-1)
	}
	return s.with(append(slices.Clip(s.words[:s.keyed]), syntax.EditVLANs(current, verb, given))), nil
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
	var ids []int
	var folded *node
	kept := nodes[:0]
	for _, n := range nodes {
		if !n.isBareVLAN() {
			kept = append(kept, n)
			continue
		}
		id, _ := strconv.Atoi(strings.TrimPrefix(n.line, "vlan ")) // vlanNode wrote it
		ids = append(ids, id)
		if folded == nil {
			folded = &node{key: n.key, rule: n.rule}
			kept = append(kept, folded)
		}
	}
	if folded != nil {
		folded.line = "vlan " + syntax.FormatVLANs(ids)
	}
	return kept
}
