package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

const sequenceStep = 10

var errDuplicateSequence = errors.New("Error: Duplicate sequence number")

// numberEntry gives an entry of an ACL or a like list the next sequence number, if it has none.
func (e *Editor) numberEntry(list *node, s statement) (statement, error) {
	m := e.current().mode
	if s.rule.value != nil {
		if old := list.child(s.key()); old != nil && m.name == "acl" && old.line != strings.Join(s.words, " ") {
			return s, errDuplicateSequence
		}
		return s, nil
	}
	last := 0
	if n := len(list.children); n > 0 {
		number, _, _ := strings.Cut(strings.TrimPrefix(list.children[n-1].line, "seq "), " ")
		last, _ = strconv.Atoi(number) // Any other line sorts before the entries, and counts as 0.
	}
	words := append([]string{strconv.Itoa(last + sequenceStep)}, s.words...)
	if m.name == "prefix-list" {
		words = slices.Insert(words, 0, "seq")
	}
	if s.rule, s.keyed = m.match(words); s.rule == nil {
		return s, errors.New("sequence number out of range")
	}
	return s.with(words), nil
}

// removeEntry removes an entry that is named by its text, not by its number.
func removeEntry(list *node, s statement) {
	text := strings.Join(s.words, " ")
	list.children = slices.DeleteFunc(list.children, func(n *node) bool {
		return n.rule != nil && syntax.SkipWords(n.line, len(n.rule.key)) == text
	})
}

// applyPrefixEntry files "ip prefix-list NAME ENTRY" under the list's section.
func (e *Editor) applyPrefixEntry(s statement) error {
	const head = 3
	inner := e.Config.Edit()
	if _, err := inner.Apply(Command{Line: strings.Join(s.words[:head], " ")}); err != nil {
		return err
	}
	entry, err := inner.parse(s.verb + " " + strings.Join(s.words[head:], " "))
	if err != nil || entry.depth == 0 {
		return NewSyntaxError(s.words, head)
	}
	return inner.apply(entry)
}

// applyShortRouteMap fills in what "route-map NAME [permit|deny] [NUMBER]" leaves out.
func (e *Editor) applyShortRouteMap(s statement) error {
	action, number, rest := "permit", strconv.Itoa(sequenceStep), s.words[2:]
	if s.verb != "" && len(rest) == 0 {
		e.unset(e.Config.open(nil), s)
		return nil
	}
	if len(rest) > 0 && (rest[0] == "permit" || rest[0] == "deny") {
		action, rest = rest[0], rest[1:]
	}
	if len(rest) > 0 {
		number, rest = rest[0], rest[1:]
	}
	full := s.with([]string{"route-map", s.words[1], action, number})
	if full.rule, full.keyed = globalMode().match(full.words); len(rest) > 0 || full.rule == s.rule {
		return NewSyntaxError(s.words, len(s.words)-1)
	}
	return e.apply(full)
}

// applyNameServers stores one line for each server, with its VRF spelled out.
func (e *Editor) applyNameServers(s statement) error {
	vrf, servers := "default", s.words[2:]
	if len(servers) > 1 && servers[0] == "vrf" {
		vrf, servers = servers[1], servers[2:]
	}
	root := e.Config.open(nil)
	if len(servers) == 0 {
		if s.verb == "" {
			return NewSyntaxError(s.words, len(s.words))
		}
		e.unset(root, s)
	}
	var priority []string
	if i := slices.Index(servers, "priority"); i > 0 {
		servers, priority = servers[:i], servers[i:]
	}
	for i, server := range servers {
		if !(token{kind: addressToken}).accepts(server) {
			return NewSyntaxError(s.words, len(s.words)-len(priority)-len(servers)+i)
		}
	}
	for _, server := range servers {
		one := s.with(append([]string{"ip", "name-server", "vrf", vrf, server}, priority...))
		one.keyed = len(one.words) - len(priority)
		if s.verb == "" {
			root.put(one.node())
		} else {
			root.remove(one.key())
		}
	}
	return nil
}
