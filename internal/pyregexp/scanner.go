package pyregexp

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	octalDigits   = "01234567"
	decimalDigits = "0123456789"
	hexDigits     = "0123456789abcdefABCDEF"
)

var errTrailingBackslash = errors.New("it ends in a backslash")

// scanner reads a pattern or a replacement template. Its first fault ends the text.
type scanner struct {
	rest   string
	err    error
	unread int // the length of rest at the fault
}

func (s *scanner) fail(err error) {
	if err != nil && s.err == nil {
		*s = scanner{err: err, unread: len(s.rest)}
	}
}

func (s *scanner) next() rune {
	r, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
	return r
}

func (s *scanner) accept(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// until reads past the next mark, or to the end, and returns what came before.
func (s *scanner) until(mark string) (before string, found bool) {
	before, s.rest, found = strings.Cut(s.rest, mark)
	return before, found
}

// take reads at most limit bytes that are in set.
func (s *scanner) take(set string, limit int) string {
	n := 0
	for n < min(limit, len(s.rest)) && strings.IndexByte(set, s.rest[n]) >= 0 {
		n++
	}
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

// atGroupNumber tells \1 and \12, which are groups, from \0 and \123, which are octal.
func (s *scanner) atGroupNumber() bool {
	ahead := *s
	return s.rest != "" && '1' <= s.rest[0] && s.rest[0] <= '9' && len(ahead.take(octalDigits, 3)) < 3
}

// escapedCharacter reads what follows a backslash, where that is one character.
func (s *scanner) escapedCharacter() rune {
	if s.rest == "" {
		s.fail(errTrailingBackslash)
	}
	if digits := s.take(octalDigits, 3); digits != "" {
		return s.character(digits, 8, 0o377)
	}
	r := s.next()
	if i := strings.IndexRune("xuU", r); i >= 0 {
		digits := s.take(hexDigits, 2<<i)
		if len(digits) < 2<<i {
			s.fail(fmt.Errorf(`incomplete escape \%c%s`, r, digits))
		}
		return s.character(digits, 16, unicode.MaxRune)
	}
	control, _ := s.controlCharacter(r)
	return control
}

func (s *scanner) character(digits string, base int, highest rune) rune {
	code, err := strconv.ParseInt(digits, base, 32)
	if err != nil || rune(code) > highest {
		s.fail(fmt.Errorf("the character code %s is out of range", digits))
	}
	return rune(code)
}

// controlCharacter returns what an escape such as \n stands for, or else r. Any other letter or digit is a fault.
func (s *scanner) controlCharacter(r rune) (_ rune, found bool) {
	if i := strings.IndexRune(`abfnrtv\`, r); i >= 0 {
		return rune("\a\b\f\n\r\t\v\\"[i]), true
	}
	if isAlphanumeric(r) {
		s.fail(fmt.Errorf(`bad escape \%c`, r))
	}
	return r, false
}

func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// groupNumber resolves a group's name, or its number in digits.
func groupNumber(names []string, reference string) (int, error) {
	n, err := strconv.Atoi(reference)
	if err != nil && reference != "" {
		n = slices.Index(names, reference)
	}
	if reference == "" || n < 0 || n >= len(names) {
		return 0, fmt.Errorf("there is no group %q", reference)
	}
	return n, nil
}
