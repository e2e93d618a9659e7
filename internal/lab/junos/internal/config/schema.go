package config

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed schema.txt
var schemaText string

// A shape says what follows a statement's keyword.
type shape int

const (
	bare   shape = iota // nothing: a flag or a section
	entry               // a name, which tells it from its siblings
	single              // one value
	list                // a value, or several in brackets
)

// A rule describes one kind of statement.
type rule struct {
	keyword  string // empty for entries that are written as their name alone
	shape    shape
	kind     string // the type of the name or values
	children []*rule

	kept, sorted, inline, secret bool
}

// schema returns the rule for the top of a config.
var schema = sync.OnceValue(func() *rule {
	lines := slices.DeleteFunc(strings.Split(schemaText, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	groups := map[string][]*rule{}
	for len(lines) > 0 {
		name := lines[0]
		groups[name], lines = readRules(lines[1:], "  ", groups)
	}
	return &rule{children: groups["@top"]}
})

// readRules reads the lines that have the given indent, and what is under them.
func readRules(lines []string, indent string, groups map[string][]*rule) (rules []*rule, rest []string) {
	for len(lines) > 0 && strings.HasPrefix(lines[0], indent) {
		words := strings.Fields(lines[0])
		if group, ok := groups[words[0]]; ok {
			rules, lines = append(rules, group...), lines[1:]
			continue
		}
		r := newRule(words)
		r.children, lines = readRules(lines[1:], indent+"  ", groups)
		rules = append(rules, r)
	}
	return rules, lines
}

func newRule(words []string) *rule {
	has := func(flag string) bool { return slices.Contains(words, flag) }
	r := &rule{kept: has("+kept"), sorted: has("+sorted"), inline: has("+inline"), secret: has("+secret")}
	shapes := map[byte]shape{'*': entry, '<': single, '[': list}
	for _, word := range words {
		if shape, ok := shapes[word[0]]; ok {
			r.shape, r.kind = shape, strings.Trim(word, "*<>[]")
		} else if word[0] != '+' {
			r.keyword = word
		}
	}
	return r
}

// match finds the child rule that words start with. It returns the entry's name, if any, and the words after it.
func (r *rule) match(words []token) (child *rule, name string, rest []token, problem *Problem) {
	first := words[0]
	for _, child := range r.children {
		if child.keyword == "" || child.keyword != first.text {
			continue
		}
		if child.shape != entry || len(words) == 1 {
			return child, "", words[1:], nil
		}
		if name, problem = checked(child.kind, words[1]); problem == nil {
			return child, name, words[2:], nil
		}
	}
	for _, child := range r.children {
		if child.keyword == "" && problem == nil {
			if name, problem = checked(child.kind, first); problem == nil {
				return child, name, words[1:], nil
			}
		}
	}
	return nil, "", nil, cmp.Or(problem, first.refuse(syntaxError+Unknown))
}

// isLeaf reports whether the next word on a line is the statement's sibling, and not its child.
func (r *rule) isLeaf() bool { return len(r.children) == 0 }

// isChoice reports whether the statement displaces the others of its kind, as accept does reject.
func (r *rule) isChoice() bool {
	if r.keyword == "" {
		return r.isLeaf() && strings.Contains(r.kind, "|")
	}
	return r.keyword == "accept" || r.keyword == "reject" || r.keyword == "discard"
}
