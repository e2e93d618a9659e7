// Package config is the configuration of a simulated EOS switch: its language, its
// canonical text and its diffs.
//
// The grammar is not EOS's whole grammar. It knows each mode's leading keywords, which
// settings replace and which add up, the common defaults, and a few argument checks.
//
// Configs share unchanged parts, so a copy costs nothing. None is safe for concurrent use.
package config

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A Config is a tree of lines in the device's order.
type Config struct {
	root    *node
	edition *edition
	text    string // the rendering, kept until the next change
}

// An edition marks the nodes that one Config may change in place. It copies any other first.
type edition struct{ _ byte }

type node struct {
	key      string // identifies and orders the line among its siblings
	line     string
	body     string // whole lines that follow verbatim, or the text of a comment
	rule     *rule  // nil for the root and for comments
	children []*node
	edition  *edition
}

// New returns the config of a switch that has no ports and was never configured.
func New() *Config {
	c := &Config{root: &node{}, edition: new(edition)}
	e := c.Edit()
	for _, line := range defaultLines() {
		if _, err := e.Apply(Command{Line: line}); err != nil {
			panic("the grammar rejects the default line " + line)
		}
	}
	return c
}

// defaultLines are the defaults that EOS prints although nobody set them.
func defaultLines() []string {
	return []string{"no aaa root", "transceiver qsfp default-mode 4x10G", "spanning-tree mode mstp", "no ip routing"}
}

// Copy returns an independent config with the same lines.
func (c *Config) Copy() *Config {
	c.edition = new(edition)
	return &Config{root: c.root, edition: new(edition)}
}

// Clean returns the factory defaults for c's hardware: only its bare ports remain.
func (c *Config) Clean() *Config {
	clean := New()
	for _, n := range c.root.children {
		if name, ok := strings.CutPrefix(n.line, "interface "); ok && IsPort(name) {
			clean.open(nil).put(&node{key: n.key, line: n.line, rule: n.rule})
		}
	}
	return clean
}

// Equal reports whether both configs print the same.
func (c *Config) Equal(other *Config) bool { return equal(c.root, other.root) }

func equal(a, b *node) bool {
	return a == b || a.sameHead(b) && slices.EqualFunc(a.visible(), b.visible(), equal)
}

func (n *node) sameHead(other *node) bool { return n.line == other.line && n.body == other.body }

// open returns the section at the end of path, ready to be changed. It creates what is missing.
func (c *Config) open(path []*node) *node {
	c.text = ""
	c.root = c.own(c.root)
	section := c.root
	for _, step := range path {
		i, found := section.search(step.key)
		if !found {
			section.children = slices.Insert(section.children, i, step)
		}
		section.children[i] = c.own(section.children[i])
		section = section.children[i]
	}
	return section
}

func (c *Config) own(n *node) *node {
	if n.edition == c.edition {
		return n
	}
	clone := *n
	clone.children, clone.edition = slices.Clone(n.children), c.edition
	return &clone
}

func (n *node) search(key string) (int, bool) {
	return slices.BinarySearchFunc(n.children, key, func(child *node, key string) int {
		return strings.Compare(child.key, key)
	})
}

func (n *node) child(key string) *node {
	if i, found := n.search(key); found {
		return n.children[i]
	}
	return nil
}

func (n *node) put(child *node) {
	if i, found := n.search(child.key); found {
		n.children[i] = child
	} else {
		n.children = slices.Insert(n.children, i, child)
	}
}

func (n *node) remove(key string) {
	if i, found := n.search(key); found {
		n.children = slices.Delete(n.children, i, i+1)
	}
}

// span gives the range of the children whose keys start with prefix.
func (n *node) span(prefix string) (start, end int) {
	start, _ = n.search(prefix)
	end = start
	for end < len(n.children) && strings.HasPrefix(n.children[end].key, prefix) {
		end++
	}
	return start, end
}

// A Section is a read-only view of a line and the lines under it, good until the config
// changes. The zero Section is empty.
type Section struct{ node *node }

// Top returns the top level.
func (c *Config) Top() Section { return Section{c.root} }

// All yields the lines that start with prefix: what follows it, and the lines under each.
func (s Section) All(prefix string) iter.Seq2[string, Section] {
	return func(yield func(string, Section) bool) {
		if s.node == nil {
			return
		}
		for _, child := range s.node.children {
			if rest, ok := strings.CutPrefix(child.line, prefix); ok && child.rule != nil && !yield(rest, Section{child}) {
				return
			}
		}
	}
}

// Value returns what follows prefix in the first line that starts with it, or "".
func (s Section) Value(prefix string) string {
	for rest := range s.All(prefix) {
		return rest
	}
	return ""
}

// Number is Value for a whole number, which a unit may follow. It returns fallback if there is none.
func (s Section) Number(prefix string, fallback int) int {
	number, _, _ := strings.Cut(s.Value(prefix), " ")
	if n, err := strconv.Atoi(number); err == nil {
		return n
	}
	return fallback
}

// Find returns the lines under the given line.
func (s Section) Find(line string) Section {
	for rest, section := range s.All(line) {
		if rest == "" {
			return section
		}
	}
	return Section{}
}

// Body returns the multi-line text of the section's line, such as a banner's.
func (s Section) Body() string {
	if s.node == nil {
		return ""
	}
	return s.node.body
}

// Has reports whether the section holds the given line.
func (s Section) Has(line string) bool { return s.Find(line).node != nil }
