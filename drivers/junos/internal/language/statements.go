package language

import (
	"iter"
	"slices"
	"strings"
)

// statement is the words that lead from the top of a config to a leaf or a block.
type statement []string

// statements yields those of a config in braces, and whether each is active.
// A statement is valid until the next one.
func statements(config string) iter.Seq2[statement, bool] {
	type level struct {
		words    int
		inactive bool
	}
	return func(yield func(statement, bool) bool) {
		var words statement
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

// anyWord matches every word in a pattern.
const anyWord = ""

func (s statement) starts(pattern ...string) bool {
	return len(s) >= len(pattern) && slices.EqualFunc(s[:len(pattern)], pattern, func(word, want string) bool {
		return want == anyWord || word == want
	})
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
