// Package arghelp explains the arguments of the built-in functions and states.
// The texts are in arguments.txt, whose first lines describe its format.
package arghelp

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"goproxy/proxy"
)

//go:embed arguments.txt
var arguments string

// Texts are the explanations.
type Texts struct {
	lines   []text // in the order in which they are tried
	builtin *proxy.Table
}

type text struct {
	globs             []string
	argument, meaning string
}

// Load parses the embedded texts, which are about the given modules.
func Load(builtin []proxy.Module) (texts Texts) {
	texts.builtin, _ = proxy.NewTable(builtin...) // no command gets this far with modules that clash
	var globs []string
	for line := range strings.SplitSeq(arguments, "\n") {
		if strings.HasPrefix(line, "[") {
			globs = strings.Fields(strings.Trim(line, "[]"))
		} else if line != "" && line[0] != '#' {
			argument, meaning, _ := strings.Cut(line, ": ")
			texts.lines = append(texts.lines, text{globs, argument, meaning})
		}
	}
	return texts
}

// Of returns the meaning of an argument, or "". A user's function has none, even in a built-in module's name.
func (texts Texts) Of(entry proxy.Entry, argument string) string {
	for _, t := range texts.lines {
		if t.argument == argument && texts.builtin.Has(entry.Kind, entry.Name) && slices.ContainsFunc(t.globs, func(glob string) bool { return fits(glob, entry) }) {
			return t.meaning
		}
	}
	return ""
}

func fits(glob string, entry proxy.Entry) bool {
	matched, _ := path.Match(strings.TrimPrefix(glob, string(entry.Kind)+"/"), entry.Name)
	return matched
}
