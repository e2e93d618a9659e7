package arghelp

import (
	"slices"

	"goproxy/proxy"
)

// Unused returns the texts that explain no argument of the entries, and the globs that fit none of them.
func (texts Texts) Unused(entries []proxy.Entry) (unused []string) {
	used := map[[2]string]bool{}
	for _, entry := range entries {
		for _, param := range entry.Params {
			used[[2]string{param.Name(), texts.Of(entry, param.Name())}] = true
		}
	}
	for _, t := range texts.lines {
		if !used[[2]string{t.argument, t.meaning}] {
			unused = append(unused, t.globs[0]+" "+t.argument)
		}
		for _, glob := range t.globs {
			if !slices.ContainsFunc(entries, func(entry proxy.Entry) bool { return fits(glob, entry) }) {
				unused = append(unused, glob)
			}
		}
	}
	return unused
}
