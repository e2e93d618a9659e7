package config

import "strings"

// ModeName returns what a prompt shows of the open modes, such as "-if-Et1". Global mode shows nothing.
func (e *Editor) ModeName() string {
	if len(e.frames) == 1 || len(e.current().paths) == 0 {
		return ""
	}
	var name string
	for _, section := range e.current().paths[0] {
		name += "-" + shortName(strings.Fields(section.line))
	}
	return name
}

func shortName(words []string) string {
	last := words[len(words)-1]
	switch {
	case words[0] == "interface" && strings.ContainsAny(last, "0123456789"):
		return "if-" + last[:2] + last[strings.IndexAny(last, "0123456789"):]
	case words[0] == "management":
		return strings.NewReplacer("management", "mgmt", "commands", "cmds").Replace(strings.Join(words, "-"))
	case words[0] == "router":
		return "router-" + words[1]
	case words[0] == "address-family":
		return "af"
	case len(words) > 2 && words[1] == "access-list":
		return "acl-" + last
	}
	return strings.Join(words[:min(len(words), 2)], "-")
}
