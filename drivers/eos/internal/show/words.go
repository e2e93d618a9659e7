package show

import (
	"iter"
	"strings"

	"goproxy/netconfig/conftree"
)

// linesOf yields the words of each line of output that has any. They keep their case.
func linesOf(text string) iter.Seq[conftree.Words] {
	return func(yield func(conftree.Words) bool) {
		for line := range strings.Lines(text) {
			if w := strings.Fields(line); len(w) > 0 && !yield(w) {
				return
			}
		}
	}
}
