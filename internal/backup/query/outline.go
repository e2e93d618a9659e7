package query

import (
	"slices"
	"strings"
)

// outline is a printed config as lines in sections, of any platform. Unlike a driver's tree it
// keeps each line as it is printed and where, so that the masked text can stand in for it.
type outline []line

type line struct {
	text string
	// key is what it is compared by: its text, with one delimiter for all banners, since whoever loads a banner picks one.
	key    string
	number int // in the config, from 1
	// parent is the index of the section's line, or -1. The lines under this one stand before the index end.
	parent, end int
}

func parse(config string) outline {
	lines := make(outline, 0, strings.Count(config, "\n")+1)
	type section struct{ index, indent int }
	var (
		open      []section
		bannerEnd string
		number    int
	)
	closeFrom := func(indent int) {
		for ; len(open) > 0 && open[len(open)-1].indent >= indent; open = open[:len(open)-1] {
			lines[open[len(open)-1].index].end = len(lines)
		}
	}
	for text := range strings.Lines(config) {
		text, number = strings.TrimSuffix(text, "\n"), number+1
		bare := strings.TrimLeft(text, " ")
		indent, key := len(text)-len(bare), text
		switch {
		case bannerEnd != "":
			if indent = 1; text == bannerEnd || bannerEnd != eosBannerEnd && strings.Contains(text, bannerEnd) {
				key, bannerEnd = strings.Replace(text, bannerEnd, iosDelimiter, 1), ""
			}
		case isSeparator(bare):
			continue
		default:
			key, bannerEnd = readBanner(text)
		}
		closeFrom(indent)
		parent := -1
		if len(open) > 0 {
			parent = open[len(open)-1].index
		}
		open = append(open, section{len(lines), indent})
		lines = append(lines, line{text: text, key: key, number: number, parent: parent})
	}
	closeFrom(0)
	return lines
}

func isSeparator(bare string) bool {
	return bare == "" || bare == "!" || bare == "}" || bare == "end" || bare == "exit" || strings.HasPrefix(bare, "exit-")
}

const eosBannerEnd, iosDelimiter = "EOF", "^C"

// readBanner returns a line's key, and what ends the banner that it leaves open, if it does.
func readBanner(text string) (key, end string) {
	rest, isBanner := strings.CutPrefix(text, "banner ")
	if !isBanner {
		return text, ""
	}
	if _, rest, _ = strings.Cut(rest, " "); rest == "" {
		return text, eosBannerEnd
	}
	delimiter := rest[:1]
	if strings.HasPrefix(rest, iosDelimiter) {
		delimiter = iosDelimiter
	}
	key = strings.TrimSuffix(text, rest) + strings.Replace(rest, delimiter, iosDelimiter, 2)
	if strings.Contains(rest[len(delimiter):], delimiter) {
		return key, ""
	}
	return key, delimiter
}

// parents returns the indexes of the sections that a line is in, from the outermost.
func (o outline) parents(i int) (path []int) {
	for i = o[i].parent; i >= 0; i = o[i].parent {
		path = append(path, i)
	}
	slices.Reverse(path)
	return path
}

// span is the lines of a section at every depth, by their indexes.
type span struct{ start, end int }

func (o outline) under(i int) span { return span{i + 1, o[i].end} }

// members returns the indexes of the outermost lines of a span.
func (o outline) members(s span) (indexes []int) {
	for i := s.start; i < s.end; i = o[i].end {
		indexes = append(indexes, i)
	}
	return indexes
}
