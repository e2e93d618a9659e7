package config

import (
	"slices"

	"goproxy/internal/lab/internal/passhash"
)

// A step is one statement of the several that a line may name.
type step struct {
	identity
	values []string
	word   token
}

// parse reads words as statements under a rule. Where they name what exists, as
// those of a delete do, the last may lack its name or value.
func parse(under *rule, words []token, partial bool) (steps []step, problem *Problem) {
	for len(words) > 0 {
		s := step{word: words[0]}
		if s.rule, s.name, words, problem = under.match(words); problem != nil {
			return nil, problem
		}
		takesValue := s.rule.shape == single || s.rule.shape == list
		switch {
		case takesValue && len(words) > 0:
			if s.values, words, problem = readValues(s.rule, words); problem != nil {
				return nil, problem
			}
		case !partial && (takesValue || s.rule.shape == entry && s.name == ""):
			return nil, s.word.refuse(syntaxError + ", expecting <data>")
		}
		if steps = append(steps, s); !s.rule.isLeaf() {
			under = s.rule
		}
	}
	return steps, nil
}

func readValues(r *rule, words []token) (values []string, rest []token, problem *Problem) {
	given, rest := words[:1], words[1:]
	if r.shape == list && words[0].is("[") {
		end := slices.IndexFunc(words, func(t token) bool { return t.is("]") })
		if end < 0 {
			return nil, nil, words[len(words)-1].refuse(syntaxError + ", expecting ']'")
		}
		given, rest = words[1:end], words[end+1:]
	}
	for _, word := range given {
		value, problem := checked(r.kind, word)
		if problem != nil {
			return nil, nil, problem
		}
		values = append(values, value)
	}
	return values, rest, nil
}

// set merges statements into n, and returns the last. With replace, that one starts empty.
func (n *Node) set(steps []step, replace bool) (last *Node) {
	for i, s := range steps {
		if s.rule.keyword == "plain-text-password-value" {
			s.rule, _, _, _ = n.rule.match([]token{{text: "encrypted-password"}})
			s.values = []string{passhash.New("6", 8, s.values[0])}
		}
		if s.rule.isChoice() {
			n.remove(func(sibling *Node) bool { return sibling.rule.isChoice() })
		}
		last = n.child(s.identity)
		if replace && i == len(steps)-1 || s.rule.shape == single {
			last.clear()
		}
		for _, value := range s.values {
			if !slices.Contains(last.values, value) {
				last.values = append(last.values, value)
			}
		}
		if !s.rule.isLeaf() {
			n = last
		}
	}
	return last
}

// locate returns the statements that steps name, and their parent. There are several if the last step lacks a name.
func (n *Node) locate(steps []step) (parent *Node, found []*Node) {
	last := steps[len(steps)-1]
	for _, s := range steps[:len(steps)-1] {
		if s.rule.isLeaf() {
			continue
		}
		if n = n.index[s.identity]; n == nil {
			return nil, nil
		}
	}
	if child := n.index[last.identity]; child != nil {
		return n, []*Node{child}
	}
	for _, child := range n.children {
		if last.name == "" && child.rule.keyword == last.rule.keyword {
			found = append(found, child)
		}
	}
	return n, found
}

// change deletes what steps name, or sets or clears one of its flags.
func (n *Node) change(verb string, steps []step) *Problem {
	last := steps[len(steps)-1]
	parent, found := n.locate(steps)
	notFound := &Problem{Message: "statement not found", Warning: true, Line: last.word.line, Element: last.word.text}
	switch {
	case len(found) == 0:
		return notFound
	case verb == "protect" || verb == "unprotect":
		for _, node := range found {
			node.protected = verb == "protect"
		}
	case verb != "delete":
		for _, node := range found {
			node.inactive = verb == "deactivate"
		}
	case last.rule.shape == list && len(last.values) > 0:
		leaf, before := found[0], len(found[0].values)
		leaf.values = slices.DeleteFunc(leaf.values, func(value string) bool { return slices.Contains(last.values, value) })
		if len(leaf.values) == before {
			return notFound
		}
	default:
		return parent.removeUnprotected(pathOf(steps[:len(steps)-1]), func(child *Node) bool { return slices.Contains(found, child) })
	}
	return nil
}
