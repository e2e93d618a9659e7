package conftree

import (
	"slices"
	"strings"
)

// String returns the config as a device would print it.
func (c *Config) String() string {
	var text strings.Builder
	for section := range c.Top.All() {
		section.print(&text, "")
	}
	return text.String()
}

// print writes a section with prefix before each line. A body keeps its own indentation.
func (s *Section) print(text *strings.Builder, prefix string) {
	lead := prefix
	for line := range strings.SplitSeq(s.config.syntax.Join(s.Line, s.body), "\n") {
		text.WriteString(lead + line + "\n")
		lead = strings.TrimRight(prefix, " ")
	}
	for child := range s.All() {
		child.print(text, prefix+s.config.syntax.Indentation())
	}
}

// Change is a line that only one of two configs has, with the lines under it.
type Change struct {
	*Section
	Added bool
}

// Changes compares two sections. The order of lines is no difference, except in
// a sequence: one that was reordered counts as removed and added whole.
func Changes(before, after *Section) (changes []Change) {
	moved := reordered(before, after)
	for old := range before.All() {
		if after.byKey[old.key] == nil || moved[old.config.syntax.Sequence(old)] {
			changes = append(changes, Change{old, false})
		}
	}
	for now := range after.All() {
		switch old := before.byKey[now.key]; {
		case old == nil || moved[now.config.syntax.Sequence(now)]:
			changes = append(changes, Change{now, true})
		case old.Line != now.Line || old.body != now.body:
			changes = append(changes, Change{old, false}, Change{now, true})
		default:
			changes = append(changes, Changes(old, now)...)
		}
	}
	return changes
}

// Diff prints the [Changes] between two configs, marked with - or +, under the lines of their sections.
func Diff(before, after *Config) string {
	var (
		text    strings.Builder
		printed []*Section // the path of the last change
	)
	for _, change := range Changes(before.Top, after.Top) {
		path, indent, isOpen := change.Parent.Path(), "", true
		for i, parent := range path {
			if isOpen = isOpen && i < len(printed) && printed[i].key == parent.key; !isOpen {
				text.WriteString(indent + parent.Line + "\n")
			}
			indent += after.syntax.Indentation()
		}
		if printed = path; change.Added {
			change.print(&text, "+"+indent)
		} else {
			change.print(&text, "-"+indent)
		}
	}
	return strings.TrimSpace(text.String())
}

// reordered returns the sequences whose common lines stand in another order.
func reordered(before, after *Section) map[string]bool {
	moved, now := map[string]bool{}, sequences(after, before)
	for name, keys := range sequences(before, after) {
		moved[name] = !slices.Equal(keys, now[name])
	}
	return moved
}

// sequences returns the keys in each of a section's sequences, as far as other has them too.
func sequences(section, other *Section) map[string][]string {
	keys := map[string][]string{}
	for line := range section.All() {
		if name := line.config.syntax.Sequence(line); name != "" && other.byKey[line.key] != nil {
			keys[name] = append(keys[name], line.key)
		}
	}
	return keys
}
