package output

import (
	"slices"
	"strings"
	"unicode"
)

// wrap breaks text into lines of at most width characters where Python's
// textwrap would: at spaces, after a word's hyphens, and within a word that is
// longer than a line.
func wrap(text string, width int) []string {
	var lines []string
	t := flatten(text)
	for start := 0; start < len(t); {
		end := t.lineEnd(start, width)
		if line := strings.TrimRight(string(t[start:end]), " "); line != "" {
			lines = append(lines, line)
		}
		for start = end; t.at(start) == ' '; {
			start++
		}
	}
	return lines
}

// paragraph is a text on one line.
type paragraph []rune

// flatten turns tabs and line ends into spaces.
func flatten(text string) paragraph {
	const tabWidth = 8
	var t paragraph
	lineStart := 0
	for _, r := range text {
		switch r {
		case '\t':
			t = append(t, slices.Repeat([]rune{' '}, tabWidth-(len(t)-lineStart)%tabWidth)...)
		case '\n', '\r':
			t = append(t, ' ')
			lineStart = len(t)
		default:
			t = append(t, r)
		}
	}
	return t
}

// lineEnd returns the end of the line that begins at start.
func (t paragraph) lineEnd(start, width int) int {
	limit := start + width
	if limit >= len(t) {
		return len(t)
	}
	end := limit
	for end > start && !t.breaksBefore(end) {
		end--
	}
	for next := limit + 1; next <= end+width; next++ {
		if t.breaksBefore(next) {
			return end
		}
	}
	// The next word fits on no line, so it is cut: after a hyphen, if it has one.
	word := string(t[end:limit])
	if i := strings.LastIndexByte(word, '-'); i > 0 && strings.Trim(word[:i], "-") != "" {
		return end + len([]rune(word[:i+1]))
	}
	return limit
}

func (t paragraph) breaksBefore(i int) bool {
	if i >= len(t) || (t[i-1] == ' ') != (t[i] == ' ') {
		return true
	}
	if t[i-1] == '-' && t.isLetter(i-2) {
		// A hyphen needs two letters on either side.
		before := t.isLetter(i-3) || t.at(i-3) == '-' && t.isLetter(i-4)
		return before && t.isLetter(i) && (t.isLetter(i+1) || t.at(i+1) == '-' && t.isLetter(i+2))
	}
	return t.isDash(i, i+2) || t.isDash(i-2, i)
}

// isDash reports whether t[start:end] is a "--" between two words.
func (t paragraph) isDash(start, end int) bool {
	inWord := func(i int) bool { return t.isLetter(i) || unicode.IsDigit(t.at(i)) }
	return t.at(start) == '-' && t.at(start+1) == '-' && inWord(end) &&
		(inWord(start-1) || strings.ContainsRune(`!"'&.,?`, t.at(start-1)))
}

func (t paragraph) isLetter(i int) bool { return unicode.IsLetter(t.at(i)) || t.at(i) == '_' }

// at returns a character, or 0 outside the text.
func (t paragraph) at(i int) rune {
	if i < 0 || i >= len(t) {
		return 0
	}
	return t[i]
}
