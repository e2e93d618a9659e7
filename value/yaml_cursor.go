package value

import (
	"strings"
	"unicode/utf8"
)

// mark is a position in a YAML text. Both numbers count from 0, and columns count characters.
type mark struct {
	line, column int
}

func (m mark) before(other mark) bool {
	return m.line < other.line || m.line == other.line && m.column < other.column
}

// in returns the line of text that the mark is on, and the character at it.
func (m mark) in(text string) (line string, r rune) {
	c := cursor{rest: text}
	c.seek(mark{line: m.line})
	line = c.rest
	if end := strings.IndexFunc(line, isYAMLBreak); end >= 0 {
		line = line[:end]
	}
	c.seek(m)
	r, _ = utf8.DecodeRuneInString(c.rest)
	return line, r
}

// cursor moves forwards through a text, counting lines as the parser does.
type cursor struct {
	rest string
	at   mark
}

func (c *cursor) seek(target mark) {
	for c.rest != "" && c.at.before(target) {
		r, size := utf8.DecodeRuneInString(c.rest)
		c.rest = c.rest[size:]
		c.at.column++
		if isYAMLBreak(r) && (r != '\r' || !strings.HasPrefix(c.rest, "\n")) {
			c.at = mark{line: c.at.line + 1}
		}
	}
}
