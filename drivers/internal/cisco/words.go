package cisco

import (
	"strings"
	"unicode"
)

// words are a command's words in lower case, as the CLI ignores the case of keywords.
type words []string

func keywords(line string) words { return strings.Fields(strings.ToLower(line)) }

// match returns how many words the first pattern that fits covers, or 0.
//
// A pattern fits the start of a command. In it, * is any word, # a number, a|b
// either word, desc/ription anything from desc to description, and $ the end.
func (w words) match(patterns ...string) int {
	for _, pattern := range patterns {
		if n := w.cover(pattern); n > 0 {
			return n
		}
	}
	return 0
}

// like reports whether any of the patterns fits.
func (w words) like(patterns ...string) bool { return w.match(patterns...) > 0 }

func (w words) cover(pattern string) (n int) {
	for part := range strings.SplitSeq(pattern, " ") {
		if part == "$" && n == len(w) {
			break
		}
		if n == len(w) || part == "$" || choose(part, w[n]) == "" {
			return 0
		}
		n++
	}
	return n
}

// choose returns the choice that a word fits in one part of a pattern, or "".
func choose(part, word string) string {
	for choice := range strings.SplitSeq(part, "|") {
		least, more, _ := strings.Cut(choice, "/")
		tail, starts := strings.CutPrefix(word, least)
		if choice == "*" || choice == "#" && isNumber(word) || starts && strings.HasPrefix(more, tail) {
			return choice
		}
	}
	return ""
}

// affirmed returns the words without a leading "no" or "default".
func (w words) affirmed() words {
	if w.like("no|default *") {
		return w[1:]
	}
	return w
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// isKey reports whether a terminal may take a character for a key or the end of a line.
func isKey(r rune) bool {
	return r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
}

// skipWords returns what follows the first n words of a line.
func skipWords(line string, n int) string {
	for range n {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		line = strings.TrimLeftFunc(line, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return strings.TrimLeftFunc(line, unicode.IsSpace)
}
