package output

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"goproxy/value"
)

const rule = "----------"

// Nested prints one device's result as Salt's default outputter does. Keys are sorted.
func Nested(w io.Writer, id string, result any, style Style) error {
	return render(w, style, func(p *page) {
		p.entry(id, result, level{})
	})
}

// Diff prints a diff, indented and coloured as it is within a result.
func Diff(w io.Writer, diff string, style Style) error {
	return render(w, style, func(p *page) { p.lines(diff, level{indent: 4, isDiff: true}) })
}

// level is where in a result a value stands.
type level struct {
	indent int
	bullet string // "- " for an item of a list
	depth  int
	isDiff bool
}

func (p *page) nested(v any, at level) {
	p.count(at.depth)
	switch v := v.(type) {
	case string:
		p.lines(v, at)
	case value.Bytes:
		if utf8.ValidString(string(v)) {
			p.lines(string(v), at)
		} else {
			p.lines(value.Repr(v), at)
		}
	case *value.List, value.Tuple:
		p.items(value.Members(v), at)
	case *value.Set:
		p.items(v.Members(), at)
	case *value.Dict:
		p.line(at.indent, cyan(), rule)
		for _, key := range sortedKeys(v) {
			p.entry(value.Str(key), v.Get(key), at)
		}
	default:
		p.line(at.indent, lightYellow(), at.bullet+value.Str(v))
	}
}

// count keeps a result that contains itself from printing for ever.
func (p *page) count(depth int) {
	if depth > value.MaxDepth {
		panic(&value.LimitError{Limit: "nesting depth", Max: value.MaxDepth})
	}
	if p.nodes++; p.nodes > value.MaxNodes {
		panic(&value.LimitError{Limit: "number of elements in a result", Max: value.MaxNodes})
	}
}

func (p *page) entry(key string, v any, at level) {
	p.indent(at.indent)
	p.paint(cyan(), key)
	p.line(0, plain(), ":")
	p.nested(v, level{indent: at.indent + 4, depth: at.depth + 1, isDiff: key == "diff"})
}

func (p *page) items(items []any, at level) {
	for _, item := range items {
		inner := level{indent: at.indent, depth: at.depth + 1}
		switch item.(type) {
		case *value.List, value.Tuple, *value.Set, *value.Dict:
			p.line(at.indent, green(), "|_")
			inner.indent += 2
		default:
			inner.bullet = "- "
		}
		p.nested(item, inner)
	}
}

func (p *page) lines(text string, at level) {
	lead, hanging := at.bullet, strings.Repeat(" ", len(at.bullet))
	for line := range strings.Lines(unixLines(text)) {
		c := green()
		if at.isDiff {
			c = diffColor(line)
		}
		p.line(at.indent, c, lead+strings.TrimSuffix(line, "\n"))
		lead = hanging
	}
}

func diffColor(line string) color {
	switch {
	case strings.HasPrefix(line, "@@"):
		return cyan()
	case strings.HasPrefix(line, "+"):
		return green()
	case strings.HasPrefix(line, "-"):
		return red()
	}
	return plain()
}

// sortedKeys sorts keys by value or, if they are of mixed types, by how they print.
func sortedKeys(d *value.Dict) []any {
	keys := d.Keys()
	mixed := false
	slices.SortStableFunc(keys, func(a, b any) int {
		order, err := value.Compare(a, b)
		mixed = mixed || err != nil
		return order
	})
	if mixed {
		slices.SortStableFunc(keys, func(a, b any) int { return strings.Compare(value.Str(a), value.Str(b)) })
	}
	return keys
}
