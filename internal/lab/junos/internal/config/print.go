package config

import (
	"cmp"
	"html"
	"slices"
	"strings"
)

const indentation = "    "

func quote(word string) string {
	if strings.ContainsAny(word, marks+" \t\"\\#$@&()!|'") || strings.HasPrefix(word, "/*") {
		return `"` + word + `"`
	}
	return word
}

// title returns the statement's keyword and name.
func (n *Node) title() string { return strings.TrimSpace(n.rule.keyword + " " + quote(n.name)) }

// head returns the statement without what is under it.
func (n *Node) head() string {
	words := []string{n.title()}
	for _, value := range n.values {
		words = append(words, quote(value))
	}
	if len(n.values) > 1 {
		words = append(slices.Insert(words, 1, "["), "]")
	}
	return strings.Join(words, " ")
}

// fitsOneLine reports whether Junos prints the children on the statement's own line.
func (n *Node) fitsOneLine() bool {
	if len(n.children) == 0 {
		return true
	}
	takesSeveral := n.rule.shape == entry && n.rule.keyword != "route"
	return n.rule.inline && (takesSeveral || len(n.children) == 1) &&
		!slices.ContainsFunc(n.children, func(c *Node) bool { return c.inactive || !c.rule.isLeaf() })
}

// lines returns the statement in the text format.
func (n *Node) lines() []string {
	line := n.head()
	if n.inactive {
		line = "inactive: " + line
	}
	if n.protected {
		line = "protect: " + line
	}
	if n.fitsOneLine() {
		secret := n.rule.secret
		for _, child := range n.children {
			line, secret = line+" "+child.head(), secret || child.rule.secret
		}
		if secret {
			return []string{line + "; ## SECRET-DATA"}
		}
		return []string{line + ";"}
	}
	lines := []string{line + " {"}
	for _, child := range n.children {
		for _, line := range child.lines() {
			lines = append(lines, indentation+line)
		}
	}
	return append(lines, "}")
}

// Text returns what is under n in the format with braces, or n itself if it is a leaf.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	if n.rule.isLeaf() {
		return n.lines()[0] + "\n"
	}
	var b strings.Builder
	for _, child := range n.children {
		b.WriteString(strings.Join(child.lines(), "\n") + "\n")
	}
	return b.String()
}

// Set returns a whole config as set commands.
func (n *Node) Set() string {
	var b strings.Builder
	n.writeSet(&b, "")
	return b.String()
}

func (n *Node) writeSet(b *strings.Builder, above string) {
	for _, child := range n.children {
		path := above + " " + child.title()
		for _, value := range child.values {
			b.WriteString("set" + path + " " + quote(value) + "\n")
		}
		if len(child.values)+len(child.children) == 0 {
			b.WriteString("set" + path + "\n")
		}
		if child.writeSet(b, path); child.inactive {
			b.WriteString("deactivate" + path + "\n")
		}
		if child.protected {
			b.WriteString("protect" + path + "\n")
		}
	}
}

// XML returns what is under n as elements, leaving out each whose path of element names is not wanted.
func (n *Node) XML(wanted func(path []string) bool) string {
	var b strings.Builder
	n.writeXML(&b, nil, wanted)
	return b.String()
}

func (n *Node) writeXML(b *strings.Builder, above []string, wanted func([]string) bool) {
	for _, child := range n.children {
		tag := cmp.Or(child.rule.keyword, strings.TrimSuffix(n.rule.keyword, "s"), "contents")
		tag = strings.Replace(tag, "802.3ad", "ieee-802.3ad", 1)
		path, open, end := append(slices.Clip(above), tag), "<"+tag+">", "</"+tag+">\n"
		if !wanted(path) {
			continue
		}
		if child.inactive {
			open = "<" + tag + ` inactive="inactive">`
		}
		if tag == "autonomous-system" || tag == "local-as" {
			open, end = open+"<as-number>", "</as-number>"+end
		}
		for _, value := range child.values {
			b.WriteString(open + html.EscapeString(value) + end)
		}
		if len(child.values) > 0 {
			continue
		}
		if b.WriteString(open); child.name != "" {
			b.WriteString("<name>" + html.EscapeString(child.name) + "</name>")
		}
		child.writeXML(b, path, wanted)
		b.WriteString(end)
	}
}
