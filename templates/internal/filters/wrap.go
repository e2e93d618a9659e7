package filters

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func wordWrap(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	w := wrapper{width: a.IntOr("width", 79), splitWords: a.BoolOr("break_long_words", true)}
	newline := a.TextOr("wrapstring", cmp.Or(env.Newline, "\n"))
	w.atHyphens = a.BoolOr("break_on_hyphens", true)
	if err := a.Done(); err != nil {
		return nil, err
	}
	text, ok := v.(string)
	if !ok {
		return nil, python.WrongType("a text", v)
	}
	if w.width <= 0 && text != "" {
		return nil, errors.New("the width must be above zero")
	}
	var out python.Builder
	between := ""
	for paragraph := range python.Lines(text, false) {
		if err := python.CheckItems(len(paragraph)); err != nil {
			return nil, err
		}
		out.Write(between)
		w.wrap(&out, []rune(paragraph), newline)
		between = newline
	}
	return out.Text()
}

// wrapper breaks lines where Python's textwrap does.
type wrapper struct {
	width      int
	splitWords bool // whether a word that is wider than a line is split
	atHyphens  bool
}

func (w wrapper) wrap(out *python.Builder, text []rune, newline string) {
	breaks := w.breaks(text)
	started := false
	for at := 0; at < len(text); {
		if next := breakAfter(breaks, at); started && isBlank(text[at:next]) {
			if at = next; at == len(text) {
				break
			}
		}
		lastPiece, end := w.fit(text, breaks, at)
		line := text[at:end]
		if isBlank(text[lastPiece:end]) {
			line = text[at:lastPiece]
		}
		if len(line) > 0 {
			if started {
				out.Write(newline)
			}
			out.Write(string(line))
			started = true
		}
		at = end
	}
}

// fit returns where the line that starts at a position ends, and where its last piece begins.
func (w wrapper) fit(text []rune, breaks []int, at int) (lastPiece, end int) {
	margin := at + w.width
	lastPiece, end = at, at
	for end < len(text) {
		next := breakAfter(breaks, end)
		switch tooWide := next-end > w.width; {
		case next <= margin:
			lastPiece, end = end, next
		case tooWide && w.splitWords:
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
func (w wrapper) split(part []rune) int {
	if w.atHyphens {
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
func (w wrapper) breaks(text characters) []int {
	var breaks []int
	start := 0
	for i := 1; i < len(text); i++ {
		if isGap(text[i-1]) != isGap(text[i]) || w.atHyphens && text.breaksAtHyphen(start, i) {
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

func isBlank(text []rune) bool {
	return !slices.ContainsFunc(text, func(r rune) bool { return !python.IsSpace(r) })
}

// characters is a text that reads as spaces beyond its ends.
type characters []rune

func (c characters) at(i int) rune {
	if i < 0 || i >= len(c) {
		return ' '
	}
	return c[i]
}

func (c characters) letter(i int) bool { return python.IsWord(c.at(i)) && !unicode.IsDigit(c.at(i)) }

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
	if before := c.at(i - 1); !python.IsWord(before) && !strings.ContainsRune(`!"'&.,?`, before) {
		return false
	}
	end := i
	for c.at(end) == '-' {
		end++
	}
	return end-i >= 2 && python.IsWord(c.at(end))
}
