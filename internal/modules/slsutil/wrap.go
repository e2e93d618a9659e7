package slsutil

import (
	"regexp"
	"strings"
)

// piece is what a line may not be broken in: a run of spaces, or a word up to
// a hyphen between letters.
var piece = regexp.MustCompile(` +|[^ ]*?\pL\pL-\b|[^ ]+`)

// wrap fills lines of at most width characters. A word that fits on no line is cut.
func wrap(text string, width int) []string {
	var lines []string
	var line []rune
	flush := func() {
		if full := strings.TrimRight(string(line), " "); full != "" {
			lines = append(lines, full)
		}
		line = nil
	}
	for _, found := range piece.FindAllString(strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(text), -1) {
		word := []rune(found)
		if len(line)+len(word) > width && (len(word) <= width || word[0] == ' ') {
			flush()
		}
		if word[0] == ' ' && len(line) == 0 && len(lines) > 0 {
			continue
		}
		for room := width - len(line); len(word) > room; room = width {
			line, word = append(line, word[:room]...), word[room:]
			flush()
		}
		line = append(line, word...)
	}
	flush()
	return lines
}
