// Package config holds a Junos configuration: it loads the text and set formats against a
// small schema, prints them, and compares two configs as "show | compare" does.
//
// Like Junos, a load keeps the statements that it understood even when it refuses others.
// Configuration groups are stored but not inherited. A Node is not safe for concurrent changes.
package config

import (
	"cmp"
	"slices"
	"strings"
)

// A Node is a statement with all that is under it, or a whole config. A nil Node reads as an empty one.
type Node struct {
	rule      *rule
	name      string
	values    []string
	inactive  bool
	protected bool
	children  []*Node // in the order in which they are printed
	index     map[identity]*Node
}

// An identity tells a statement from its siblings.
type identity struct {
	rule *rule
	name string
}

// New returns an empty config.
func New() *Node { return &Node{rule: schema()} }

// Clone returns a copy that shares nothing that changes.
func (n *Node) Clone() *Node {
	clone := &Node{rule: n.rule, name: n.name, values: slices.Clone(n.values), inactive: n.inactive, protected: n.protected}
	for _, child := range n.children {
		clone.adopt(len(clone.children), child.Clone())
	}
	return clone
}

// Equal reports whether two nodes hold the same statements in the same order.
func (n *Node) Equal(other *Node) bool {
	if n == nil || other == nil {
		return n == other
	}
	return n.id() == other.id() && n.inactive == other.inactive && n.protected == other.protected && slices.Equal(n.values, other.values) &&
		slices.EqualFunc(n.children, other.children, (*Node).Equal)
}

// Find returns the active statement at a path, or nil. Each step is a keyword, a name, or both, as in "unit 0".
func (n *Node) Find(path ...string) *Node {
	for _, step := range path {
		if n == nil {
			break
		}
		i := slices.IndexFunc(n.children, func(c *Node) bool { return !c.inactive && strings.TrimSpace(c.rule.keyword+" "+c.name) == step })
		if i < 0 {
			return nil
		}
		n = n.children[i]
	}
	return n
}

// All returns the active children with the given keyword, which is empty for those that have only a name.
func (n *Node) All(keyword string) []*Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.children), func(c *Node) bool { return c.inactive || c.rule.keyword != keyword })
}

// Name returns the name of an entry, such as the 0 of "unit 0".
func (n *Node) Name() string { return n.name }

// Value returns the statement's values, with spaces between them.
func (n *Node) Value() string {
	if n == nil {
		return ""
	}
	return strings.Join(n.values, " ")
}

func (n *Node) id() identity { return identity{n.rule, n.name} }

func (n *Node) adopt(at int, child *Node) {
	if n.index == nil {
		n.index = map[identity]*Node{}
	}
	n.children, n.index[child.id()] = slices.Insert(n.children, at, child), child
}

// child returns the statement with the given identity, which it adds if need be.
func (n *Node) child(id identity) *Node {
	if child := n.index[id]; child != nil {
		return child
	}
	child, rank := &Node{rule: id.rule, name: id.name}, slices.Index(n.rule.children, id.rule)
	at, _ := slices.BinarySearchFunc(n.children, child, func(sibling, _ *Node) int {
		if sibling.rule == id.rule && id.rule.sorted {
			return compareNames(sibling.name, id.name)
		}
		return cmp.Or(cmp.Compare(slices.Index(n.rule.children, sibling.rule), rank), -1)
	})
	n.adopt(at, child)
	return child
}

func (n *Node) remove(selected func(*Node) bool) {
	n.children = slices.DeleteFunc(n.children, func(child *Node) bool {
		if !selected(child) {
			return false
		}
		delete(n.index, child.id())
		return true
	})
}

func (n *Node) clear() { n.values, n.children, n.index, n.inactive = nil, nil, nil, false }

// prune drops the statements that mean nothing once they are empty.
func (n *Node) prune() {
	n.remove(func(child *Node) bool {
		child.prune()
		r := child.rule
		if r.shape == single || r.shape == list {
			return len(child.values) == 0
		}
		return len(child.children) == 0 && (r.shape == bare && !r.isLeaf() && !r.kept || r.kind == "interface")
	})
}

// Patch makes in n the changes that lead from one config to another, as the commit of a private copy does.
func (n *Node) Patch(from, to *Node) {
	n.patch(from, to)
	n.prune()
}

func (n *Node) patch(from, to *Node) {
	if n.Equal(from) {
		*n = *to.Clone()
		return
	}
	if !slices.Equal(from.values, to.values) || from.inactive != to.inactive {
		n.values, n.inactive = slices.Clone(to.values), to.inactive
	}
	n.remove(func(child *Node) bool { return from.index[child.id()] != nil && to.index[child.id()] == nil })
	for _, after := range to.children {
		if before := from.index[after.id()]; !after.Equal(before) {
			n.child(after.id()).patch(cmp.Or(before, &Node{}), after)
		}
	}
}

// compareNames orders names with their numbers as numbers, so that ge-0/0/2 comes before ge-0/0/10.
func compareNames(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for a != "" && b != "" {
		i, j := digits(a), digits(b)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if order := cmp.Or(cmp.Compare(i, j), cmp.Compare(a[:i], b[:j])); order != 0 {
			return order
		}
		a, b = a[i:], b[j:]
	}
	return cmp.Compare(a, b)
}
