package pyregexp

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/value"
)

// Replace replaces the first count matches, or all if count is 0, and reports
// how many it replaced. The template may hold \1, \g<1>, \g<name> and escapes.
func (re *Regexp) Replace(text, template string, count int) (string, int, error) {
	pieces, err := re.parseTemplate(template)
	if err != nil {
		return "", 0, fmt.Errorf("bad replacement: %w", err)
	}
	var out strings.Builder
	done, replaced := 0, 0
	err = re.each(text, count, func(m *Match) error {
		start, end := m.Span(0)
		out.WriteString(text[done:start])
		done = end
		replaced++
		for _, p := range pieces {
			part := p.expand(m)
			if err := value.CheckText(out.Len() + len(part) + len(text) - done); err != nil {
				return err
			}
			out.WriteString(part)
		}
		return nil
	})
	if err != nil {
		return "", 0, err
	}
	out.WriteString(text[done:])
	return out.String(), replaced, nil
}

// piece is part of a template: a literal text or, if that is empty, a group.
type piece struct {
	literal string
	group   int
}

func (p piece) expand(m *Match) string {
	if p.literal != "" {
		return p.literal
	}
	text, _ := m.Group(p.group)
	return text
}

func (re *Regexp) parseTemplate(template string) ([]piece, error) {
	var pieces []piece
	s := scanner{rest: template}
	for {
		literal, escaped := s.until(`\`)
		if literal != "" {
			pieces = append(pieces, piece{literal: literal})
		}
		if !escaped {
			return pieces, s.err
		}
		if len(pieces) > MaxPattern {
			return nil, &value.LimitError{Limit: "number of escapes", Max: MaxPattern}
		}
		pieces = append(pieces, re.parseTemplateEscape(&s))
	}
}

func (re *Regexp) parseTemplateEscape(s *scanner) piece {
	group := func(reference string) piece {
		n, err := groupNumber(re.names, reference)
		s.fail(err)
		return piece{group: n}
	}
	switch {
	case s.rest == "":
		s.fail(errTrailingBackslash)
	case s.accept("g<"):
		name, closed := s.until(">")
		if !closed {
			s.fail(errors.New(`\g< has no closing >`))
		}
		return group(name)
	case s.atGroupNumber():
		return group(s.take(decimalDigits, 2))
	}
	if digits := s.take(octalDigits, 3); digits != "" {
		return piece{literal: string(s.character(digits, 8, 0o377))}
	}
	r, isControl := s.controlCharacter(s.next())
	if isControl {
		return piece{literal: string(r)}
	}
	return piece{literal: `\` + string(r)}
}
