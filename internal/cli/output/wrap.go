package output

import (
	"slices"

	"goproxy/internal/textwrap"
)

// wrap breaks text into lines of at most width characters, as Salt does.
func wrap(text string, width int) []string {
	return slices.Collect(textwrap.Wrapper{Width: width, SplitWords: true, AtHyphens: true}.Lines(flatten(text)))
}

// flatten turns tabs and line ends into spaces.
func flatten(text string) string {
	const tabWidth = 8
	var flat []rune
	lineStart := 0
	for _, r := range text {
		switch r {
		case '\t':
			flat = append(flat, slices.Repeat([]rune{' '}, tabWidth-(len(flat)-lineStart)%tabWidth)...)
		case '\n', '\r':
			flat = append(flat, ' ')
			lineStart = len(flat)
		default:
			flat = append(flat, r)
		}
	}
	return string(flat)
}
