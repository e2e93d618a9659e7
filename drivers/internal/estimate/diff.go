package estimate

import "strings"

const indentation = "   "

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
	text.WriteString(prefix + s.Line + "\n")
	if s.config.syntax.Bodies(s.Line) > 0 {
		for line := range strings.SplitSeq(s.body+"\nEOF", "\n") {
			text.WriteString(strings.TrimRight(prefix, " ") + line + "\n")
		}
	}
	for child := range s.All() {
		child.print(text, prefix+indentation)
	}
}

// Diff returns the lines that only one of two configs has, marked with - or +,
// under the lines of their sections. The order of lines is no difference.
func Diff(before, after *Config) string {
	return strings.TrimSpace(changes(before.Top, after.Top, ""))
}

func changes(before, after *Section, indent string) string {
	var text strings.Builder
	for old := range before.All() {
		if after.byKey[old.key] == nil {
			old.print(&text, "-"+indent)
		}
	}
	for now := range after.All() {
		switch old := before.byKey[now.key]; {
		case old == nil:
			now.print(&text, "+"+indent)
		case old.Line != now.Line || old.body != now.body:
			old.print(&text, "-"+indent)
			now.print(&text, "+"+indent)
		default:
			if below := changes(old, now, indent+indentation); below != "" {
				text.WriteString(indent + now.Line + "\n" + below)
			}
		}
	}
	return text.String()
}
