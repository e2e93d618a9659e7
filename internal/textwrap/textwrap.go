// Package textwrap breaks a paragraph into lines where Python's textwrap does: at
// spaces, after a word's hyphens, and within a word that is longer than a line.
package textwrap

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Wrapper has the settings.
type Wrapper struct {
	Width      int  // in characters; above zero
	SplitWords bool // whether a word that is wider than a line is split
	AtHyphens  bool
}

// Lines yields the lines of a paragraph, which has no line ends of its own.
func (w Wrapper) Lines(paragraph string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text := []rune(paragraph)
		breaks := w.breaks(text)
		started := false
		for at := 0; at < len(text); {
			if next := breakAfter(breaks, at); started && isBlank(text[at:next]) {
				if at = next; at == len(text) {
					return
				}
			}
			lastPiece, end := w.fit(text, breaks, at)
			line := text[at:end]
			if isBlank(text[lastPiece:end]) {
				line = text[at:lastPiece]
			}
			if len(line) > 0 && !yield(string(line)) {
				return
			}
			at, started = end, started || len(line) > 0
		}
	}
}

// fit returns where the line that starts at a position ends, and where its last piece begins.
func (w Wrapper) fit(text []rune, breaks []int, at int) (lastPiece, end int) {
	margin := at + w.Width
	lastPiece, end = at, at
	for end < len(text) {
		next := breakAfter(breaks, end)
		switch tooWide := next-end > w.Width; {
		case next <= margin:
			lastPiece, end = end, next
		case tooWide && w.SplitWords:
			return end, end + w.split(text[end:margin])
		case end == at:
			return at, next
		default:
			return lastPiece, end
		}
	}
	return lastPiece, end
}

// split returns how much to keep of the part of a long word that fits.
func (w Wrapper) split(part []rune) int {
	if w.AtHyphens {
		leading := max(0, slices.IndexFunc(part, func(r rune) bool { return r != '-' }))
		for i := len(part) - 1; i > leading; i-- {
			if part[i] == '-' {
				return i + 1
			}
		}
	}
	return len(part)
}

// breaks returns the positions, in order, at which a line may end. The last is the text's end.
func (w Wrapper) breaks(text characters) []int {
	var breaks []int
	start := 0
	for i := 1; i < len(text); i++ {
		if isGap(text[i-1]) != isGap(text[i]) || w.AtHyphens && text.breaksAtHyphen(start, i) {
			breaks, start = append(breaks, i), i
		}
	}
	return append(breaks, len(text))
}

func breakAfter(breaks []int, position int) int {
	i, _ := slices.BinarySearch(breaks, position+1)
	return breaks[i]
}

func isGap(r rune) bool { return r == ' ' || r == '\t' }

// isSpace and isWord are Python's \s and \w.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }
func isWord(r rune) bool  { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func isBlank(text []rune) bool {
	return !slices.ContainsFunc(text, func(r rune) bool { return !isSpace(r) })
}

// characters is a text that reads as spaces beyond its ends.
type characters []rune

func (c characters) at(i int) rune {
	if i < 0 || i >= len(c) {
		return ' '
	}
	return c[i]
}

func (c characters) letter(i int) bool { return isWord(c.at(i)) && !unicode.IsDigit(c.at(i)) }

// breaksAtHyphen reports whether the piece that began at start ends before i:
// on either side of a dash, or after the hyphen between two words of two letters or more.
func (c characters) breaksAtHyphen(start, i int) bool {
	switch {
	case c[i] == '-':
		return c.dash(i)
	case c[i-1] != '-':
		return false
	case c.dash(start):
		return true
	}
	before := c.letter(i-2) && (c.letter(i-3) || c.at(i-3) == '-' && c.letter(i-4))
	after := c.letter(i) && (c.letter(i+1) || c.at(i+1) == '-' && c.letter(i+2))
	return before && after
}

// dash reports whether two or more hyphens between words start at i.
func (c characters) dash(i int) bool {
	if before := c.at(i - 1); !isWord(before) && !strings.ContainsRune(`!"'&.,?`, before) {
		return false
	}
	end := i
	for c.at(end) == '-' {
		end++
	}
	return end-i >= 2 && isWord(c.at(end))
}
