// Package pyregexp is Python 3.10's re module: its syntax, its numbering of
// groups, its replacement templates and its rules for empty matches.
//
// Matching backtracks, so every operation runs under [TimeLimit] and fails with
// a [*value.LimitError] past it. The engine times matches with one goroutine,
// which ends by itself about two seconds after the last match.
//
// Unlike in Python, a lookbehind may vary in width; \N{NAME} and a condition on
// a later group are refused; and ignoring case always means comparing Unicode's
// lower case, even under [ASCII].
package pyregexp

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

// Limits on patterns and on their use.
const (
	// TimeLimit bounds the processor time of an operation.
	TimeLimit = 900 * time.Millisecond
	// searchLimit is when the engine gives up one search. It gets another try, and
	// up to maxRetries for as long as it is short of the processor.
	searchLimit = TimeLimit / 2
	maxRetries  = 20
	// MaxPattern is how long a pattern may be, in bytes.
	MaxPattern = 64 << 10
	// MaxSubject is how long a searched text may be, in bytes.
	MaxSubject = 16 << 20
	// MaxRepeat is the largest count in {m,n}.
	MaxRepeat = 65535
)

// Flags change how a pattern matches. They have the values of Python's.
type Flags int

// The flags re.I, re.M, re.S, re.X and re.A.
const (
	IgnoreCase Flags = 2
	Multiline  Flags = 8
	DotAll     Flags = 16
	Verbose    Flags = 64
	ASCII      Flags = 256
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	names   []string // by group number; "" where a group has no name

	anywhere  program
	atStart   program
	whole     program
	advancing program // like anywhere, but never empty where the search starts
}

// program compiles one variant of a pattern when it is first needed.
type program func() (*regexp2.Regexp, error)

func newProgram(before, expression, after string) program {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		engine, err := regexp2.Compile(before+"(?:"+expression+")"+after, regexp2.None)
		if err != nil {
			return nil, err
		}
		engine.MatchTimeout = searchLimit
		return engine, nil
	})
}

// Compile parses a pattern in Python's syntax.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	expression, names, err := translate(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression %.200q: %w", pattern, err)
	}
	return &Regexp{
		pattern:   pattern,
		names:     names,
		anywhere:  newProgram("", expression, ""),
		atStart:   newProgram(`\A`, expression, ""),
		whole:     newProgram(`\A`, expression, `\z`),
		advancing: newProgram("", expression, `(?!\G)`),
	}, nil
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// NumGroups returns the number of capturing groups.
func (re *Regexp) NumGroups() int { return len(re.names) - 1 }

// GroupName returns the name of group n, or "" if it has none.
func (re *Regexp) GroupName(n int) string { return re.names[n] }

// Match matches at the start of text. A nil match means none.
func (re *Regexp) Match(text string) (*Match, error) { return first(re.atStart, text) }

// Search finds the leftmost match in text. A nil match means none.
func (re *Regexp) Search(text string) (*Match, error) { return first(re.anywhere, text) }

// FullMatch matches the whole of text. A nil match means none.
func (re *Regexp) FullMatch(text string) (*Match, error) { return first(re.whole, text) }

// FindAll returns every match, as Python's finditer does.
func (re *Regexp) FindAll(text string) ([]*Match, error) {
	var matches []*Match
	err := re.each(text, 0, func(m *Match) error {
		matches = append(matches, m)
		return checkCount(len(matches) * len(re.names))
	})
	if err != nil {
		return nil, err
	}
	return matches, nil
}

// Split cuts text at the first count matches, or at all if count is 0. As in
// Python, each match's groups stand between the pieces, so an element is a
// string, or nil for a group that took no part.
func (re *Regexp) Split(text string, count int) ([]any, error) {
	var pieces []any
	done := 0
	err := re.each(text, count, func(m *Match) error {
		start, end := m.Span(0)
		pieces = append(append(pieces, text[done:start]), m.Groups()...)
		done = end
		return checkCount(len(pieces))
	})
	if err != nil {
		return nil, err
	}
	return append(pieces, text[done:]), nil
}

// Escape returns a pattern that matches text literally.
func Escape(text string) string {
	var pattern strings.Builder
	for _, b := range []byte(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", b) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(b)
	}
	return pattern.String()
}
