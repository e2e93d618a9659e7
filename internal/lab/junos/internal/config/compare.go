package config

import (
	"slices"
	"strings"
)

// Compare returns what "show | compare" prints for the change from one config to another.
func Compare(from, to *Node) string {
	var c comparison
	c.section(nil, from, to)
	return c.text.String()
}

type comparison struct {
	text   strings.Builder
	banner string // the last one printed
}

func (c *comparison) section(path []string, from, to *Node) {
	for _, r := range to.rule.children {
		var stayed []*Node
		for _, before := range from.children {
			if before.rule == r && to.index[before.id()] == nil {
				c.print(path, "-", before, before.lines()...)
			} else if before.rule == r {
				stayed = append(stayed, before)
			}
		}
		for _, after := range to.children {
			before := from.index[after.id()]
			switch {
			case after.rule != r:
			case before == nil:
				c.print(path, "+", after, after.lines()...)
			default:
				at := slices.Index(stayed, before)
				if at > 0 {
					c.print(path, "!", after, after.title()+" { ... }")
					stayed = slices.Delete(stayed, at, at+1)
				} else {
					stayed = stayed[1:]
				}
				c.statement(path, before, after)
			}
		}
	}
}

func (c *comparison) statement(path []string, before, after *Node) {
	switch {
	case before.Equal(after):
	case after.rule.isLeaf() || after.rule.inline && before.fitsOneLine() && after.fitsOneLine():
		c.print(path, "-", before, before.lines()...)
		c.print(path, "+", after, after.lines()...)
	default:
		flag := func(was, is bool, set, cleared string) {
			if is && !was {
				c.print(path, "!", after, set+after.title()+" { ... }")
			} else if was && !is {
				c.print(path, "!", after, cleared+after.title()+" { ... }")
			}
		}
		flag(before.inactive, after.inactive, "inactive: ", "active: ")
		flag(before.protected, after.protected, "protect: ", "unprotect: ")
		c.section(append(slices.Clip(path), after.title()), before, after)
	}
}

// print indents as Junos does: by a space for each level, and one more for an entry of a list.
func (c *comparison) print(path []string, sign string, n *Node, lines ...string) {
	if banner := strings.Join(append([]string{"[edit"}, path...), " ") + "]\n"; banner != c.banner {
		c.banner = banner
		c.text.WriteString(banner)
	}
	width := max(len(path), 1) + 1
	if n.rule.shape == entry {
		width++
	}
	for _, line := range lines {
		c.text.WriteString(sign + strings.Repeat(" ", width) + line + "\n")
	}
}
