package config

import (
	"slices"
	"strings"
)

// A loader applies text to a config, and notes what it has to say about it.
type loader struct {
	tokens   []token
	replaces bool // whether replace: tags count
	problems []*Problem
}

func newLoader(text string) *loader {
	tokens, problem := tokenize(text)
	l := &loader{tokens: tokens}
	l.note(problem)
	return l
}

func (l *loader) note(problem *Problem) {
	if problem != nil {
		l.problems = append(l.problems, problem)
	}
}

// LoadText merges text in the format with braces. Junos honours replace: tags only in a "load replace".
func (n *Node) LoadText(text string, honourReplace bool) []*Problem {
	l := newLoader(text)
	l.replaces = honourReplace
	for l.block(n) {
		l.note(l.tokens[0].refuse(syntaxError))
		l.tokens = l.tokens[1:]
	}
	n.prune()
	return l.problems
}

// block loads statements into n. It reports whether it stopped at a closing brace, which it leaves.
func (l *loader) block(n *Node) (closed bool) {
	for len(l.tokens) > 0 {
		end := slices.IndexFunc(l.tokens, func(t token) bool { return t.is("{") || t.is("}") || t.is(";") })
		if end < 0 {
			l.note(l.tokens[len(l.tokens)-1].refuse(syntaxError + ", expecting ';' or '{'"))
			l.tokens = nil
			break
		}
		words, mark := l.tokens[:end], l.tokens[end]
		if mark.is("}") {
			if l.tokens = l.tokens[end:]; end > 0 {
				l.note(mark.refuse(syntaxError + ", expecting ';' or '{'"))
			}
			return true
		}
		l.tokens = l.tokens[end+1:]
		if section := l.statement(n, words, mark); mark.is("{") {
			l.body(section, mark)
		}
	}
	return false
}

// body loads what stands in braces into section, or skips it if that is nil.
func (l *loader) body(section *Node, opening token) {
	if section != nil {
		l.block(section)
	}
	for depth := 1; depth > 0; l.tokens = l.tokens[1:] {
		switch {
		case len(l.tokens) == 0:
			l.note(opening.refuse(syntaxError + ", expecting '}'"))
			return
		case l.tokens[0].is("{"):
			depth++
		case l.tokens[0].is("}"):
			depth--
		}
	}
}

// statement applies the words before a mark. It returns the statement, or nil if there is none to add to.
func (l *loader) statement(n *Node, words []token, mark token) *Node {
	tags := map[string]bool{}
	for len(words) > 0 && slices.ContainsFunc([]string{"replace:", "delete:", "inactive:", "active:", "protect:"}, words[0].is) {
		tags[words[0].text], words = true, words[1:]
	}
	if len(words) == 0 {
		if mark.is("{") {
			l.note(mark.refuse(syntaxError))
		}
		return nil
	}
	steps, problem := parse(n.rule, words, tags["delete:"])
	if problem == nil {
		problem = n.checkProtected(steps)
	}
	if problem != nil {
		l.note(problem)
		return nil
	}
	if tags["delete:"] {
		l.note(n.change("delete", steps))
		return nil
	}
	// A tag before a statement that is printed on one line is about all of that line.
	tagged := steps
	if i := slices.IndexFunc(steps, func(s step) bool { return s.rule.inline }); i >= 0 {
		tagged = steps[:i+1]
	}
	target := n.set(tagged, tags["replace:"] && l.replaces)
	last := target
	if len(tagged) < len(steps) {
		last = target.set(steps[len(tagged):], false)
	}
	target.inactive = tags["inactive:"] || target.inactive && !tags["active:"]
	if tags["protect:"] {
		target.protected = true
	}
	return last
}

// LoadSet runs lines of set, delete, activate, deactivate, protect, unprotect, edit, up and top.
func (n *Node) LoadSet(text string) []*Problem {
	l := newLoader(text)
	var levels [][]token
	for len(l.tokens) > 0 {
		verb := l.tokens[0]
		end := slices.IndexFunc(l.tokens, func(t token) bool { return t.line != verb.line })
		if end < 0 {
			end = len(l.tokens)
		}
		words := l.tokens[1:end]
		if l.tokens = l.tokens[end:]; len(words) > 0 && words[len(words)-1].is(";") {
			words = words[:len(words)-1]
		}
		steps, problem := parse(n.rule, append(slices.Concat(levels...), words...), !verb.is("set"))
		switch {
		case !slices.Contains(strings.Fields("set delete activate deactivate protect unprotect edit up top"), verb.text):
			l.note(verb.refuse("unknown command"))
		case problem != nil:
			l.note(problem)
		case verb.is("top"):
			levels = nil
		case verb.is("up"):
			levels = levels[:max(len(levels)-1, 0)]
		case len(steps) == 0 && verb.is("delete"):
			n.clear()
		case len(steps) == 0:
			l.note(verb.refuse(syntaxError))
		case verb.is("edit"):
			levels = append(levels, words)
		case !verb.is("protect") && !verb.is("unprotect") && n.checkProtected(steps) != nil:
			l.note(n.checkProtected(steps))
		case verb.is("set"):
			n.set(steps, false)
		default:
			l.note(n.change(verb.text, steps))
		}
	}
	n.prune()
	return l.problems
}

// Select returns the statement at a path such as "interfaces ge-0/0/1", or nil if it is not set.
func (n *Node) Select(path string) (*Node, *Problem) {
	words, problem := tokenize(path)
	if problem != nil || len(words) == 0 {
		return n, problem
	}
	steps, problem := parse(n.rule, words, true)
	if problem != nil {
		return nil, problem
	}
	if _, found := n.locate(steps); len(found) > 0 {
		return found[0], nil
	}
	return nil, nil
}
