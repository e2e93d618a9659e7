package show

import (
	"iter"
	"slices"
	"strings"

	"goproxy/drivers/internal/parse"
)

// words are those of one line of output.
type words []string

func linesOf(text string) iter.Seq[words] {
	return func(yield func(words) bool) {
		for line := range strings.Lines(text) {
			if w := strings.Fields(line); len(w) > 0 && !yield(w) {
				return
			}
		}
	}
}

// at returns the word at index i, or "" past the end.
func (w words) at(i int) string {
	if i < len(w) {
		return w[i]
	}
	return ""
}

// cut returns the words after a prefix, if they have it.
func (w words) cut(prefix ...string) (rest words, found bool) {
	if len(w) < len(prefix) || !slices.Equal(w[:len(prefix)], prefix) {
		return w, false
	}
	return w[len(prefix):], true
}

// after returns the word that follows a keyword, or "".
func (w words) after(keyword string) string {
	if i := slices.Index(w, keyword); i >= 0 {
		return w.at(i + 1)
	}
	return ""
}

// asNumber reads an AS number, plain or dotted, or returns 0.
func asNumber(text string) int {
	if high, low, dotted := strings.Cut(text, "."); dotted {
		return parse.IntOr(high, 0)<<16 + parse.IntOr(low, 0)
	}
	return parse.IntOr(text, 0)
}
