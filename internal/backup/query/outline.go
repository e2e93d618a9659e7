package query

import (
	"slices"
	"strings"
)

// outline is a printed config as lines in sections, of any platform. Unlike a driver's tree it
// keeps each line as it is printed and where, so that the masked text can stand in for it.
type outline []line

type line struct {
	text   string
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
		indent := len(text) - len(bare)
		switch {
		case bannerEnd != "":
			if indent = 1; text == bannerEnd || bannerEnd != eosBannerEnd && strings.Contains(text, bannerEnd) {
				bannerEnd = ""
			}
		case isSeparator(bare):
			continue
		default:
			bannerEnd = endOfBanner(text)
		}
		closeFrom(indent)
		parent := -1
		if len(open) > 0 {
			parent = open[len(open)-1].index
		}
		open = append(open, section{len(lines), indent})
		lines = append(lines, line{text: text, number: number, parent: parent})
	}
	closeFrom(0)
	return lines
}

func isSeparator(bare string) bool {
	return bare == "" || bare == "!" || bare == "}" || bare == "end" || bare == "exit" || strings.HasPrefix(bare, "exit-")
}

const eosBannerEnd = "EOF"

// endOfBanner returns what ends the banner that a line leaves open, or "".
func endOfBanner(text string) string {
	rest, isBanner := strings.CutPrefix(text, "banner ")
	if !isBanner {
		return ""
	}
	if _, rest, _ = strings.Cut(rest, " "); rest == "" {
		return eosBannerEnd
	}
	delimiter := rest[:1]
	if strings.HasPrefix(rest, "^C") {
		delimiter = "^C"
	}
	if strings.Contains(rest[len(delimiter):], delimiter) {
		return ""
	}
	return delimiter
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
