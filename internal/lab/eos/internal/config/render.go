package config

import (
	"slices"
	"strings"
)

const indentation = "   "

// String returns the config as the device prints it, without the header and with the final "end".
func (c *Config) String() string {
	if c.text == "" {
		c.text = string(append(appendChildren(nil, c.root, 0), "end\n"...))
	}
	return c.text
}

// visible returns n's children as they are printed.
func (n *node) visible() []*node {
	if !slices.ContainsFunc(n.children, func(c *node) bool { return c.hidden() || c.isBareVLAN() }) {
		return n.children
	}
	return foldVLANs(slices.DeleteFunc(slices.Clone(n.children), (*node).hidden))
}

func (n *node) hidden() bool {
	return n.rule != nil && n.rule.optional && len(n.visible()) == 0 || n.isBareVLAN() && n.line == "vlan 1"
}

func appendChildren(out []byte, parent *node, depth int) []byte {
	siblings := parent.visible()
	for i, n := range siblings {
		out = appendSeparator(appendTree(out, n, depth), siblings[i:], depth)
	}
	return out
}

func appendTree(out []byte, n *node, depth int) []byte {
	return appendChildren(appendHead(out, n, depth), n, depth+1)
}

// appendHead prints a node without its children.
func appendHead(out []byte, n *node, depth int) []byte {
	if n.rule == nil {
		for line := range strings.Lines(n.body) {
			out = appendLine(out, strings.TrimSpace("!! "+line), depth)
		}
		return out
	}
	out = append(appendLine(out, n.line, depth), n.body...)
	switch n.rule.body {
	case "":
		return out
	case "indented":
		return appendLine(out, "EOF", depth+1)
	default:
		return appendLine(out, "EOF", 0)
	}
}

// appendSeparator prints the "!" that may follow the first of some siblings.
func appendSeparator(out []byte, siblings []*node, depth int) []byte {
	this := siblings[0].rule
	var wanted bool
	switch {
	case len(siblings) == 1 || this == nil:
		wanted = depth == 0
	case depth == 0:
		next := siblings[1].rule
		wanted = this.enters != nil || next.enters != nil || this.group != next.group
	default:
		next := siblings[1].rule
		wanted = next.enters != nil && !next.tight
	}
	if wanted {
		return appendLine(out, "!", depth)
	}
	return out
}

func appendLine(out []byte, line string, depth int) []byte {
	for range depth {
		out = append(out, indentation...)
	}
	return append(append(out, line...), '\n')
}

// Sanitized returns a view for printing in which secrets read "<removed>".
func (c *Config) Sanitized() *Config {
	return c.view(func(n *node) {
		n.line = sanitize(n.line)
		if n.rule != nil && n.rule.body == "pair" {
			n.body = "<removed>\n"
		}
	})
}

// WithDefaults returns a view for printing in which sections spell out the defaults that the grammar knows.
func (c *Config) WithDefaults() *Config {
	return c.view(func(n *node) {
		if n.rule == nil || n.rule.enters == nil {
			return
		}
		for _, r := range n.rule.enters.rules {
			if r.defaultLine == "" {
				continue
			}
			key := r.sortKey(strings.Fields(strings.TrimPrefix(r.defaultLine, "no "))[:len(r.key)])
			if n.child(key) == nil {
				n.put(&node{key: key, line: r.defaultLine, rule: r})
			}
		}
	})
}

// view returns a deep copy in which change has been called on every node.
func (c *Config) view(change func(*node)) *Config {
	v := &Config{edition: new(edition)}
	var visit func(*node) *node
	visit = func(n *node) *node {
		n = v.own(n)
		for i, child := range n.children {
			n.children[i] = visit(child)
		}
		change(n)
		return n
	}
	v.root = visit(c.root)
	return v
}

// Sections prints the lines that match, each with its parents and all that is under it.
func (c *Config) Sections(match func(line string) bool) string {
	return string(appendMatches(nil, c.root, 0, match))
}

// Interfaces prints the sections of the named interfaces, or of all if none is named.
func (c *Config) Interfaces(names []string) string {
	var out []byte
	for _, n := range c.root.children {
		if n.rule != nil && n.rule.action == "interface" && (names == nil || slices.Contains(names, strings.TrimPrefix(n.line, "interface "))) {
			out = appendTree(out, n, 0)
		}
	}
	return string(out)
}

func appendMatches(out []byte, parent *node, depth int, match func(string) bool) []byte {
	for _, n := range parent.visible() {
		if match(n.line) {
			out = appendTree(out, n, depth)
		} else if below := appendMatches(nil, n, depth+1, match); below != nil {
			out = append(appendHead(out, n, depth), below...)
		}
	}
	return out
}
