package eos

import (
	"iter"
	"strings"
)

// outline is config as a switch prints it, where indentation shows the modes.
// The zero value is a section that does not exist.
type outline []string

func outlineOf(config string) outline {
	var (
		lines  outline
		inBody bool
	)
	for line := range strings.Lines(config) {
		line = strings.TrimRight(line, " \r\n")
		switch text := strings.TrimSpace(line); {
		case inBody:
			inBody = text != "EOF"
		case text != "" && text[0] != '!':
			// Only a banner's text is printed without indentation, and could pass for config.
			inBody, lines = strings.HasPrefix(line, "banner "), append(lines, line)
		}
	}
	return lines
}

// all yields the section's own commands that start with prefix: the rest of
// each, and the section under it.
func (o outline) all(prefix string) iter.Seq2[string, outline] {
	return func(yield func(string, outline) bool) {
		for rest := o; len(rest) > 0; {
			end := 1
			for end < len(rest) && indentOf(rest[end]) > indentOf(rest[0]) {
				end++
			}
			if tail, ok := strings.CutPrefix(strings.TrimSpace(rest[0]), prefix); ok && !yield(tail, rest[1:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// find returns the section under a command, and whether the command is there.
func (o outline) find(command string) (outline, bool) {
	for tail, section := range o.all(command) {
		if tail == "" {
			return section, true
		}
	}
	return nil, false
}

func (o outline) section(command string) outline {
	section, _ := o.find(command)
	return section
}

func (o outline) has(command string) bool {
	_, found := o.find(command)
	return found
}

// after returns the rest of the first command that starts with prefix, or "".
func (o outline) after(prefix string) string {
	for tail := range o.all(prefix) {
		return tail
	}
	return ""
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
