package pyregexp

import (
	"errors"
	"fmt"
	"strings"
)

const categoryLetters = "dDsSwW"

var errBadRange = errors.New("bad character range")

// members returns the members of \d, \s or \w as they stand in a class. The
// engine's own \s and \w differ from Python's outside ASCII's printable range.
func members(letter string, flags Flags) string {
	switch strings.ToLower(letter) {
	case "d":
		return choose(flags, ASCII, `0-9`, `\d`)
	case "s":
		return choose(flags, ASCII, `\x09-\x0d\x20`, `\s\x1c-\x1f`)
	default:
		return choose(flags, ASCII, `0-9A-Za-z_`, `\p{L}\p{N}_`)
	}
}

func isOpposite(letter string) bool { return letter != strings.ToLower(letter) }

// category returns \d, \s, \w or one of their opposites as a class.
func category(letter string, flags Flags) string {
	if isOpposite(letter) {
		return "[^" + members(letter, flags) + "]"
	}
	return "[" + members(letter, flags) + "]"
}

// class is a character class. Opposites such as \W cannot stand among its members.
type class struct {
	members   strings.Builder
	opposites []string
}

func (c *class) expression(negated bool) string {
	choices := c.opposites
	if c.members.Len() > 0 {
		choices = append(choices, "["+c.members.String()+"]")
	}
	switch {
	case negated && c.opposites == nil:
		return "[^" + c.members.String() + "]"
	case negated:
		return "(?:(?!" + strings.Join(choices, "|") + ")(?s:.))"
	case len(choices) == 1:
		return choices[0]
	}
	return "(?>" + strings.Join(choices, "|") + ")"
}

// class translates what follows an opening square bracket.
func (t *translator) class(flags Flags) {
	var c class
	negated := t.accept("^")
	for leading := true; t.err == nil && (leading || !t.accept("]")); leading = false {
		low := t.classMember(&c, flags)
		if len(t.rest) < 2 || t.rest[1] == ']' || !t.accept("-") {
			continue
		}
		c.members.WriteByte('-')
		if high := t.classMember(&c, flags); low < 0 || high < low {
			t.fail(errBadRange)
		}
	}
	t.out.WriteString(c.expression(negated))
}

// classMember adds a character and returns it, or adds a category and returns -1.
func (t *translator) classMember(c *class, flags Flags) (r rune) {
	if t.rest == "" {
		t.fail(errors.New("missing ]"))
	}
	if r = t.next(); r == '\\' {
		switch letter := t.take(categoryLetters, 1); {
		case isOpposite(letter):
			c.opposites = append(c.opposites, category(letter, flags))
			return -1
		case letter != "":
			c.members.WriteString(members(letter, flags))
			return -1
		}
		r = t.escapedCharacter()
	}
	c.members.WriteString(literal(r))
	return r
}

// literal spells a character so that it means itself, in a class or outside.
func literal(r rune) string {
	if isAlphanumeric(r) || r > 0xffff {
		return string(r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}
