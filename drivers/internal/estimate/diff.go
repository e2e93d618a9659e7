package estimate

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

// Diff returns the lines that only one of two configs has, marked with - or +,
// under the lines of their sections. The order of lines is no difference,
// except in a sequence: one that was reordered is shown whole.
func Diff(before, after *Config) string {
	return strings.TrimSpace(changes(before.Top, after.Top, ""))
}

func changes(before, after *Section, indent string) string {
	var text strings.Builder
	moved := reordered(before, after)
	for old := range before.All() {
		if after.byKey[old.key] == nil || moved[old.config.syntax.Sequence(old)] {
			old.print(&text, "-"+indent)
		}
	}
	for now := range after.All() {
		switch old := before.byKey[now.key]; {
		case old == nil || moved[now.config.syntax.Sequence(now)]:
			now.print(&text, "+"+indent)
		case old.Line != now.Line || old.body != now.body:
			old.print(&text, "-"+indent)
			now.print(&text, "+"+indent)
		default:
			if below := changes(old, now, indent+now.config.syntax.Indentation()); below != "" {
				text.WriteString(indent + now.Line + "\n" + below)
			}
		}
	}
	return text.String()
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
