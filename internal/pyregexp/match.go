package pyregexp

import (
	"fmt"
	"time"

	"github.com/dlclark/regexp2"

	"goproxy/internal/cputime"
	"goproxy/value"
)

// Match is one match. Group 0 is the whole of it.
type Match struct {
	text  string
	spans []span
}

// span is a range of bytes; both ends are -1 for a group that took no part.
type span struct{ start, end int }

// Text returns the matched text.
func (m *Match) Text() string { return m.text[m.spans[0].start:m.spans[0].end] }

// Span returns the byte offsets of group n, or -1 and -1 if it took no part.
func (m *Match) Span(n int) (start, end int) { return m.spans[n].start, m.spans[n].end }

// Group returns the text of group n, and whether it took part in the match.
func (m *Match) Group(n int) (string, bool) {
	start, end := m.Span(n)
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// Groups returns groups 1 and up: each a string, or nil if it took no part.
func (m *Match) Groups() value.Tuple {
	groups := make(value.Tuple, len(m.spans)-1)
	for i := range groups {
		if text, ok := m.Group(i + 1); ok {
			groups[i] = text
		}
	}
	return groups
}

// subject is a text, decoded once for any number of searches.
type subject struct {
	text    string
	runes   []rune
	offsets []int32 // of each rune and of the end; nil if every rune is one byte
}

func newSubject(text string) (subject, error) {
	if len(text) > MaxSubject {
		return subject{}, &value.LimitError{Limit: "size in bytes of a searched text", Max: MaxSubject}
	}
	s := subject{text: text, runes: []rune(text)}
	if len(s.runes) != len(text) {
		s.offsets = make([]int32, 0, len(s.runes)+1)
		for offset := range text + "." {
			s.offsets = append(s.offsets, int32(offset))
		}
	}
	return s, nil
}

func (s subject) offset(index int) int {
	if s.offsets == nil {
		return index
	}
	return int(s.offsets[index])
}

// find searches from a rune's index, and also returns the index where the match ends.
func (s subject) find(p program, from int) (*Match, int, error) {
	engine, err := p()
	if err != nil {
		return nil, 0, fmt.Errorf("bad regular expression: %w", err)
	}
	var found *regexp2.Match
	search := func() (err error) {
		found, err = engine.FindRunesMatchStartingAt(s.runes, from)
		return err
	}
	// The engine goes by the clock, which also runs while other jobs have the processor.
	err = search()
	for try, total := 0, time.Duration(0); err != nil && total < searchLimit/2 && try < maxRetries; try++ {
		var used time.Duration
		used, err = cputime.Of(search)
		total += used
	}
	if err != nil {
		// The engine's own message quotes the text, which may hold secrets.
		return nil, 0, tooSlow()
	}
	if found == nil {
		return nil, 0, nil
	}
	m := &Match{text: s.text, spans: make([]span, found.GroupCount())}
	for n := range m.spans {
		m.spans[n] = span{-1, -1}
		if group := found.GroupByNumber(n); len(group.Captures) > 0 {
			m.spans[n] = span{s.offset(group.Index), s.offset(group.Index + group.Length)}
		}
	}
	return m, found.Index + found.Length, nil
}

func first(p program, text string) (*Match, error) {
	s, err := newSubject(text)
	if err != nil {
		return nil, err
	}
	m, _, err := s.find(p, 0)
	return m, err
}

// each visits the first count matches, or all if count is 0.
func (re *Regexp) each(text string, count int, visit func(*Match) error) error {
	s, err := newSubject(text)
	if err != nil {
		return err
	}
	next, from, done := re.anywhere, 0, count < 0
	// stretch goes on for a short while, so that only slow work pays for being measured.
	stretch := func() error {
		for began := time.Now(); !done && time.Since(began) < TimeLimit/10; {
			m, end, err := s.find(next, from)
			if done = m == nil; done {
				return err
			}
			if err := visit(m); err != nil {
				return err
			}
			count--
			next, from, done = re.anywhere, end, count == 0
			if m.Text() == "" {
				next = re.advancing
			}
		}
		return nil
	}
	err = stretch()
	for total := time.Duration(0); err == nil && !done; {
		if total > TimeLimit {
			return tooSlow()
		}
		var used time.Duration
		used, err = cputime.Of(stretch)
		total += used
	}
	return err
}

func tooSlow() error {
	return &value.LimitError{Limit: "time in milliseconds for a regular expression", Max: int(TimeLimit.Milliseconds())}
}

func checkCount(n int) error {
	if n > value.MaxNodes {
		return &value.LimitError{Limit: "number of matches and groups", Max: value.MaxNodes}
	}
	return nil
}
