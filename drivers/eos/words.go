package eos

import "strings"

// words are a command's words in lower case, as the CLI ignores the case of keywords.
type words []string

// anyWord matches whatever stands in its place.
const anyWord = "*"

func keywords(line string) words {
	return strings.Fields(strings.ToLower(line))
}

// is reports whether the words are exactly these.
func (w words) is(pattern ...string) bool {
	return len(w) == len(pattern) && w.start(pattern...)
}

// start reports whether the words begin with these.
func (w words) start(pattern ...string) bool {
	if len(w) < len(pattern) {
		return false
	}
	for i, word := range pattern {
		if word != anyWord && w[i] != word {
			return false
		}
	}
	return true
}

// at returns the word at index i, or "" past the end.
func (w words) at(i int) string {
	if i < len(w) {
		return w[i]
	}
	return ""
}

// abbreviates reports whether word is keyword, or the start of it.
func abbreviates(word, keyword string) bool {
	return word != "" && strings.HasPrefix(keyword, word)
}
