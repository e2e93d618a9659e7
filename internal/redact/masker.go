// Package redact decides what is secret, and masks it in text that is shown or stored.
package redact

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	tagPrefix = "<masked:"
	tagDigits = 6
	// shortSecret is the length below which a known secret is masked only as a
	// whole word, since it may well be part of a harmless one.
	shortSecret = 8
)

// Span is a part of a text, in bytes.
type Span struct {
	Start, End int
}

// Masker hides secrets in text that is about to be shown or stored. Each becomes
// a tag such as <masked:3fa91c>, so a secret that has changed still looks changed.
// It is not safe for concurrent use.
type Masker struct {
	// FindInLine finds secrets by their place in a config line. It may be nil.
	FindInLine func(line string) []Span
	// Key returns what the tags are keyed with, so that they cannot be used to
	// try passwords. It is called only when there is something to mask.
	Key func() []byte

	known  stringSet
	unread map[string]bool // configs that have not been searched yet
	found  map[string]bool // the secrets in them
	lines  stringSet       // lines of config, and the secrets in each
}

// Add makes a text a secret wherever it stands.
func (m *Masker) Add(secret string) {
	// A diff puts marks between the lines, and a message escapes them.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); strings.ContainsFunc(line, isWordRune) || len(line) >= shortSecret/2 {
			m.known.add(line, nil)
			m.known.add(escaped(line), nil)
		}
	}
}

// AddConfig declares a text to be config, or a diff. The secrets in its lines
// are masked wherever those lines are repeated. Other text is never searched by
// syntax, since a sentence may have "password" in it too.
func (m *Masker) AddConfig(text string) {
	if m.unread == nil {
		m.unread = map[string]bool{}
	}
	m.unread[text] = true
}

// Mask returns text with its secrets hidden.
func (m *Masker) Mask(text string) string {
	m.readConfigs()
	var secrets []Span
	for at, spans := range m.lines.findIn(text) {
		for _, span := range spans {
			secrets = append(secrets, Span{Start: at.Start + span.Start, End: at.Start + span.End})
		}
	}
	for at := range m.known.findIn(text) {
		if at.End-at.Start >= shortSecret || isWholeWord(text, at) {
			secrets = append(secrets, at)
		}
	}
	if len(secrets) == 0 {
		return text
	}
	slices.SortFunc(secrets, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var masked strings.Builder
	done := 0
	for i := 0; i < len(secrets); {
		span := secrets[i]
		for i++; i < len(secrets) && secrets[i].Start < span.End; i++ {
			span.End = max(span.End, secrets[i].End)
		}
		masked.WriteString(text[done:span.Start])
		masked.WriteString(m.Tag(text[span.Start:span.End]))
		done = span.End
	}
	return masked.String() + text[done:]
}

// HasFound reports whether a text is one of the secrets in the configs.
func (m *Masker) HasFound(text string) bool {
	m.readConfigs()
	return m.found[text]
}

// Tag returns what stands for a secret.
func (m *Masker) Tag(secret string) string {
	if IndexTag(secret) == 0 {
		return secret
	}
	mac := hmac.New(sha256.New, m.Key())
	mac.Write([]byte(secret))
	return tagPrefix + hex.EncodeToString(mac.Sum(nil))[:tagDigits] + ">"
}

func (m *Masker) readConfigs() {
	for config := range m.unread {
		inKey := false
		for line := range strings.FieldsFuncSeq(strings.ReplaceAll(config, "\ufeff", ""), isLineEnd) {
			switch line = strings.TrimSpace(strings.TrimLeft(line, "+-")); {
			case strings.Contains(line, "PRIVATE KEY") && strings.Contains(line, "-BEGIN") && strings.Contains(line, "-END"): // as Junos prints one
				m.Add(line)
			case strings.Contains(line, "PRIVATE KEY"):
				inKey = strings.Contains(line, "BEGIN")
			case inKey:
				m.Add(line)
			case m.FindInLine != nil:
				m.readLine(line)
			}
		}
	}
	clear(m.unread)
}

func (m *Masker) readLine(line string) {
	spans := m.FindInLine(line)
	if len(spans) == 0 {
		return
	}
	if m.found == nil {
		m.found = map[string]bool{}
	}
	m.lines.add(line, spans)
	m.lines.add(escaped(line), m.FindInLine(escaped(line)))
	// A device's reason for rejecting a line quotes the word that it stopped at.
	for _, span := range spans {
		m.found[line[span.Start:span.End]] = true
		for word := range strings.FieldsSeq(line[span.Start:span.End]) {
			m.lines.add(": '"+word+"'", []Span{{Start: len(": '"), End: len(": '") + len(word)}})
		}
	}
}

// escaped returns a line as a message quotes it.
func escaped(line string) string {
	quoted := strconv.Quote(line)
	return quoted[1 : len(quoted)-1]
}

// occurrences yields each place where text has part, which is not empty.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(part) {
			at := strings.Index(text[from:], part)
			if from += at; at < 0 || !yield(from) {
				return
			}
		}
	}
}

func isWholeWord(text string, span Span) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:span.Start])
	after, _ := utf8.DecodeRuneInString(text[span.End:])
	return !isWordRune(before) && !isWordRune(after)
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// IsMasked reports whether a text has a tag in place of a secret.
func IsMasked(text string) bool { return IndexTag(text) >= 0 }

// IndexTag returns where text has its first tag, or -1.
func IndexTag(text string) int {
	for at := range occurrences(text, tagPrefix) {
		if end := at + len(tagPrefix) + tagDigits; end < len(text) && text[end] == '>' {
			return at
		}
	}
	return -1
}
