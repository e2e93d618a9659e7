// Package language is the syntax of Junos: config in braces or as set commands,
// diffs, and operational commands. It contacts no device.
package language

import (
	"iter"
	"strings"
)

// Syntax implements [goproxy/drivers.Syntax].
type Syntax struct{}

type kind int

const (
	word       kind = iota
	quoted          // with its quotes
	mark            // one of marks
	newline         // outside quotes and annotations
	comment         // from # to the end of the line, which the device drops
	annotation      // between /* and */, which the device keeps
	unclosed        // a quote or an annotation that runs to the end of the text
)

const (
	marks  = "{}[];"
	blanks = " \t\r"
)

type token struct {
	kind kind
	text string
	at   int
}

func (t token) end() int { return t.at + len(t.text) }

func (t token) is(punctuation string) bool { return t.kind == mark && t.text == punctuation }

func (t token) isValue() bool { return t.kind == word || t.kind == quoted }

// value returns a word, or what stands between quotes.
func (t token) value() string {
	if t.kind == quoted {
		return t.text[1 : len(t.text)-1]
	}
	return t.text
}

// scan yields all of a text but its blanks.
func scan(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for rest := strings.TrimLeft(text, blanks); rest != ""; rest = strings.TrimLeft(rest, blanks) {
			kind, size := measure(rest)
			if !yield(token{kind: kind, text: rest[:size], at: len(text) - len(rest)}) {
				return
			}
			rest = rest[size:]
		}
	}
}

// measure returns the kind and the length of the token that a text starts with.
func measure(text string) (kind, int) {
	switch {
	case text[0] == '\n':
		return newline, 1
	case strings.IndexByte(marks, text[0]) >= 0:
		return mark, 1
	case text[0] == '#':
		return comment, until(text, "\n")
	case strings.HasPrefix(text, "/*"):
		if body, _, closed := strings.Cut(text[len("/*"):], "*/"); closed {
			return annotation, len("/**/") + len(body)
		}
		return unclosed, len(text)
	case text[0] == '"':
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				return quoted, i + 1
			}
		}
		return unclosed, len(text)
	}
	return word, until(text, marks+blanks+"\n\"")
}

func until(text, stops string) int {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return i
	}
	return len(text)
}
