package show

import (
	"iter"
	"strings"

	"goproxy/drivers/internal/parse"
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

// asNumber reads an AS number, plain or dotted, or returns 0.
func asNumber(text string) int {
	if high, low, dotted := strings.Cut(text, "."); dotted {
		return parse.IntOr(high, 0)<<16 + parse.IntOr(low, 0)
	}
	return parse.IntOr(text, 0)
}
