package language

import (
	"iter"
	"strings"

	"goproxy/netconfig/conftree"
)

// statements yields those of a config in braces, and whether each is active. A statement is
// the words that lead from the top to a leaf or a block, and is valid until the next one.
func statements(config string) iter.Seq2[conftree.Words, bool] {
	type level struct {
		words    int
		inactive bool
	}
	return func(yield func(conftree.Words, bool) bool) {
		var words conftree.Words
		levels, inactive := []level{{}}, false
		for t := range scan(config) {
			switch {
			case t.kind == word && t.text == "inactive:":
				inactive = true
			case t.kind == word && t.text == "protect:":
			case t.isValue():
				words = append(words, t.value())
			case t.is("{"), t.is(";"), t.is("}"):
				if !t.is("}") && len(words) > 0 && !yield(words, !inactive) {
					return
				}
				if t.is("{") {
					levels = append(levels, level{len(words), inactive})
				} else if t.is("}") && len(levels) > 1 {
					levels = levels[:len(levels)-1]
				}
				parent := levels[len(levels)-1]
				words, inactive = words[:parent.words], parent.inactive
			}
		}
	}
}

// DeleteAll returns the set commands that empty a config.
func DeleteAll(config string) string {
	var commands strings.Builder
	seen := map[string]bool{"version": true} // the device's own
	for s := range statements(config) {
		if !seen[s[0]] {
			seen[s[0]] = true
			commands.WriteString("delete " + s[0] + "\n")
		}
	}
	return commands.String()
}
