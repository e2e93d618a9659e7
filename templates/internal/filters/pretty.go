package filters

import (
	"slices"
	"strings"
	"unicode/utf8"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

const prettyWidth = 80

// Pretty returns v as Python's pprint.pformat does, except that long bytes stay on one line.
func Pretty(v any) (string, error) {
	var size tally
	if err := size.add(v); err != nil {
		return "", err
	}
	var p prettyPrinter
	if text, ok := v.(string); ok && width(value.Repr(text)) > prettyWidth {
		if pieces := textPieces(text, prettyWidth-1, 1); len(pieces) > 1 {
			p.out.Write("(", strings.Join(pieces, "\n "), ")")
			return p.out.Text()
		}
	}
	p.write(measure(v), 0, 0)
	return p.out.Text()
}

// block is a value with its members sorted and its width known.
type block struct {
	label          string // a dict's key and colon
	opener, closer string // a scalar is all opener
	members        []block
	text           string // what a text holds, as it may be split
	width          int    // on one line, without the label
}

func measure(v any) block {
	switch v := v.(type) {
	case *value.List:
		return enclose("[", "]", value.Map(v.Items, measure))
	case value.Tuple:
		if len(v) == 1 {
			return enclose("(", ",)", value.Map(v, measure))
		}
		return enclose("(", ")", value.Map(v, measure))
	case *value.Set:
		if v.Len() > 0 {
			return enclose("{", "}", value.Map(sortAny(v.Members()), measure))
		}
	case *value.Dict:
		members := make([]block, v.Len())
		for i, key := range sortAny(v.Keys()) {
			members[i] = measure(v.Get(key))
			members[i].label = value.Repr(key) + ": "
		}
		return enclose("{", "}", members)
	}
	text, _ := v.(string)
	repr := value.Repr(v)
	return block{opener: repr, text: text, width: width(repr)}
}

func enclose(opener, closer string, members []block) block {
	b := block{opener: opener, closer: closer, members: members}
	b.width = len(opener) + len(closer) + len(", ")*max(0, len(members)-1)
	for _, member := range members {
		b.width += width(member.label) + member.width
	}
	return b
}

// sortAny orders keys that cannot be compared by the names of their types.
func sortAny(keys []any) []any {
	slices.SortStableFunc(keys, func(a, b any) int {
		if order, err := value.Compare(a, b); err == nil {
			return order
		}
		return strings.Compare(value.TypeName(a), value.TypeName(b))
	})
	return keys
}

func width(text string) int { return utf8.RuneCountInString(text) }

type prettyPrinter struct{ out python.Builder }

// write lays out a block that starts in a column and has some characters after it on its last line.
func (p *prettyPrinter) write(b block, column, after int) {
	fits := column+b.width+after <= prettyWidth
	if !fits && b.text != "" {
		for i, piece := range textPieces(b.text, prettyWidth-column, after) {
			if i > 0 {
				p.newline(column)
			}
			p.out.Write(piece)
		}
		return
	}
	p.out.Write(b.opener)
	for i, member := range b.members {
		p.out.Write(member.label)
		start, following := column+1+width(member.label), len(",")
		isLast := i == len(b.members)-1
		if isLast {
			following = len(b.closer) + after
		}
		p.write(member, start, following)
		switch {
		case isLast:
		case fits:
			p.out.Write(", ")
		default:
			p.out.Write(",")
			p.newline(column + 1)
		}
	}
	p.out.Write(b.closer)
}

func (p *prettyPrinter) newline(column int) {
	if p.out.Err() == nil {
		p.out.Write("\n", strings.Repeat(" ", column))
	}
}

// textPieces quotes a text in parts that end after a line or, where that is too wide, after a space.
func textPieces(text string, room, after int) []string {
	var pieces []string
	left := len(text)
	for line := range python.Lines(text, true) {
		start, end := 0, 0
		for end < len(line) {
			rest := strings.TrimLeftFunc(line[end:], func(r rune) bool { return !python.IsSpace(r) })
			next := len(line) - len(strings.TrimLeftFunc(rest, python.IsSpace))
			if left -= next - end; left == 0 {
				room -= after
			}
			if end > start && width(value.Repr(line[start:next])) > room {
				pieces, start = append(pieces, value.Repr(line[start:end])), end
			}
			end = next
		}
		pieces = append(pieces, value.Repr(line[start:]))
	}
	return pieces
}
