// Package textedit edits text as Salt's file.replace, file.blockreplace and
// file.patch edit files, and shows a change as Salt does.
//
// It works in memory, on text whose lines end in "\n". An edit is made wholly or
// fails, and no error quotes the text, which may hold secrets.
package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/pyregexp"
)

// Fallback is where content goes when the place for it is not found.
type Fallback int

// The places for content that has no other.
const (
	Nowhere Fallback = iota
	Append
	Prepend
)

// add puts whole lines at one end of text.
func (f Fallback) add(text, lines string) string {
	switch f {
	case Append:
		return terminated(text) + lines
	case Prepend:
		return lines + text
	}
	return text
}

// terminated returns text with its last line ended.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// Replacement replaces the matches of one of Python's patterns.
type Replacement struct {
	Pattern string
	Flags   pyregexp.Flags
	// With may refer to groups, unless Literal is set.
	With    string
	Literal bool
	// Count is how many matches to replace. Zero is all of them.
	Count int
	// Fallback adds a line if nothing matches, unless the line is there already.
	Fallback Fallback
	// Line is what Fallback adds. If it is empty, that is With as it was written.
	Line string
}

// compile makes \w and its like ASCII, since Salt matches bytes.
func (r Replacement) compile(pattern string) (*pyregexp.Regexp, error) {
	re, err := pyregexp.Compile(pattern, r.Flags|pyregexp.ASCII)
	if err != nil {
		return nil, fmt.Errorf("pattern: %w", err)
	}
	return re, nil
}

// Matches reports whether the pattern is found in text.
func (r Replacement) Matches(text string) (bool, error) { return r.search(r.Pattern, text) }

func (r Replacement) search(pattern, text string) (bool, error) {
	re, err := r.compile(pattern)
	if err != nil {
		return false, err
	}
	match, err := re.Search(text)
	return match != nil, err
}

// Apply returns text with the replacement made.
func (r Replacement) Apply(text string) (string, error) {
	if r.Count < 0 {
		return "", errors.New("count must not be negative")
	}
	re, err := r.compile(r.Pattern)
	if err != nil {
		return "", err
	}
	template := r.With
	if r.Literal {
		template = strings.ReplaceAll(template, `\`, `\\`)
	}
	edited, matches, err := re.Replace(text, template, r.Count)
	if err != nil || matches > 0 || r.Fallback == Nowhere {
		return edited, err
	}
	line := cmp.Or(r.Line, r.With)
	if present, err := r.search("^"+pyregexp.Escape(line)+"$", text); present || err != nil {
		return text, err
	}
	return r.Fallback.add(text, line+"\n"), nil
}
