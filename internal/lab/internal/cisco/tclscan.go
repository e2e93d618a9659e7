package cisco

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// A nesting is what the lines of a Tcl command have left open.
type nesting struct {
	braces int
	quoted bool
}

// after takes in a line, and reports whether the command goes on.
func (n *nesting) after(line string) bool {
	escaped := false
	for _, c := range line {
		switch {
		case escaped:
		case c == '"' && n.braces == 0:
			n.quoted = !n.quoted
		case c == '{' && !n.quoted:
			n.braces++
		case c == '}' && n.braces > 0:
			n.braces--
		}
		escaped = c == '\\' && !escaped
	}
	return escaped || n.quoted || n.braces > 0
}

// A tclScanner cuts a script into words, substitutes in them, and runs each command.
type tclScanner struct {
	*tcl
	rest string
}

func (s *tclScanner) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// script runs commands up to the end or a ], and returns the result of the last.
func (s *tclScanner) script() (result string, err error) {
	var words []string
	for err == nil {
		s.rest = strings.TrimLeft(s.rest, " \t")
		isLast := s.rest == "" || s.skip("]")
		if !isLast && !s.skip(";") && !s.skip("\n") {
			var word string
			word, err = s.word()
			words = append(words, word)
			continue
		}
		if len(words) > 0 {
			result, err = s.call(words)
		}
		if words = nil; isLast {
			break
		}
	}
	return result, err
}

const wordEnds = " \t\n;]"

func (s *tclScanner) word() (word string, err error) {
	closer := "brace"
	switch {
	case s.skip("{"):
		word, err = s.braced()
	case s.skip(`"`):
		closer = "quote"
		if word, err = s.substituted(`"`); err == nil && !s.skip(`"`) {
			err = errors.New(`missing "`)
		}
	default:
		return s.substituted(wordEnds)
	}
	if err == nil && s.rest != "" && !strings.Contains(wordEnds, s.rest[:1]) {
		err = errors.New("extra characters after close-" + closer)
	}
	return word, err
}

// braced keeps everything but a backslash at the end of a line, which joins it to the next.
func (s *tclScanner) braced() (string, error) {
	var word strings.Builder
	for depth := 1; s.rest != ""; {
		size := 1
		switch {
		case s.skip("\\\n"):
			s.rest = " " + strings.TrimLeft(s.rest, " \t")
		case s.rest[0] == '\\':
			size = min(2, len(s.rest))
		case s.rest[0] == '{':
			depth++
		case s.rest[0] == '}':
			if depth--; depth == 0 {
				s.skip("}")
				return word.String(), nil
			}
		}
		word.WriteString(s.take(size))
	}
	return "", errors.New("missing close-brace")
}

func (s *tclScanner) take(n int) (taken string) {
	taken, s.rest = s.rest[:n], s.rest[n:]
	return taken
}

// takeWhile takes up to limit bytes that fit.
func (s *tclScanner) takeWhile(limit int, fits func(rune) bool) string {
	window := s.rest[:min(limit, len(s.rest))]
	return s.take(len(window) - len(strings.TrimLeftFunc(window, fits)))
}

func (s *tclScanner) substituted(ends string) (string, error) {
	var word strings.Builder
	for s.rest != "" && !strings.Contains(ends, s.rest[:1]) {
		var err error
		piece := s.take(1)
		switch piece {
		case "[":
			piece, err = s.script()
		case "$":
			piece, err = s.variable()
		case `\`:
			piece = s.escape()
		}
		if err != nil {
			return "", err
		}
		word.WriteString(piece)
	}
	return word.String(), nil
}

func (s *tclScanner) variable() (string, error) {
	name := s.takeWhile(len(s.rest), func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	if name == "" {
		return "$", nil
	}
	value, ok := s.variables[name]
	if !ok {
		return "", fmt.Errorf("can't read %q: no such variable", name)
	}
	return value, nil
}

// escape reads what follows a backslash. As in Tcl before 8.6, \x takes every hex digit and keeps the last two.
func (s *tclScanner) escape() string {
	isHex := func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) }
	number := func(digits string, base int) uint64 { n, _ := strconv.ParseUint(digits, base, 16); return n }
	if octal := s.takeWhile(3, func(r rune) bool { return '0' <= r && r <= '7' }); octal != "" {
		return string([]byte{byte(number(octal, 8) & 0xff)})
	}
	letter := s.take(min(1, len(s.rest)))
	switch letter {
	case "x":
		hex := s.takeWhile(len(s.rest), isHex)
		return string([]byte{byte(number(hex[max(0, len(hex)-2):], 16) & 0xff)})
	case "u":
		return string(rune(number(s.takeWhile(4, isHex), 16) & 0xffff))
	case "n", "r", "t", "\n":
		return strings.NewReplacer("n", "\n", "r", "\r", "t", "\t", "\n", " ").Replace(letter)
	}
	return letter
}
