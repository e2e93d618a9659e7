package redact

import (
	"iter"
	"slices"
	"strings"
)

// AddConfig declares a text to be config, or a diff. The secrets in its lines
// are masked wherever those lines are repeated. Other text is never searched by
// syntax, since a sentence may have "password" in it too.
func (m *Masker) AddConfig(text string) {
	if m.unread == nil {
		m.unread = map[string]bool{}
	}
	m.unread[text] = true
}

// HasFound reports whether a text is one of the secrets in the configs.
func (m *Masker) HasFound(text string) bool {
	m.readConfigs()
	return m.found[text]
}

func (m *Masker) readConfigs() {
	for config := range m.unread {
		inKey := false
		for _, line := range configLines(config) {
			switch {
			case strings.Contains(line, "PRIVATE KEY") && strings.Contains(line, "-BEGIN") && strings.Contains(line, "-END"): // as Junos prints one
				m.add(line)
			case strings.Contains(line, "PRIVATE KEY"):
				inKey = strings.Contains(line, "BEGIN")
			case inKey:
				m.add(line)
			case m.FindInLine != nil:
				m.readLine(line)
			}
		}
		m.readReplaced(config)
	}
	clear(m.unread)
}

// configLines yields each line's first byte, which in a diff is its mark, and its text without mark or indentation.
func configLines(config string) iter.Seq2[byte, string] {
	return func(yield func(byte, string) bool) {
		for line := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(config, "\ufeff", ""), "\r", "\n"), "\n") {
			if line != "" && !yield(line[0], strings.TrimSpace(strings.TrimLeft(line, "+-?"))) {
				return
			}
		}
	}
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
	for _, span := range spans {
		m.found[line[span.Start:span.End]] = true
		for word := range strings.FieldsSeq(line[span.Start:span.End]) {
			m.lines.add(rejectedAt+word+"'", []Span{{Start: len(rejectedAt), End: len(rejectedAt) + len(word)}})
		}
	}
}

// rejectedAt precedes the word that a device has stopped at, in its reason for rejecting a line.
const rejectedAt = ": '"

// readReplaced finds the old secrets in a diff, which pillar no longer has. A removed
// line has one after the same text that precedes a secret in an added line.
func (m *Masker) readReplaced(diff string) {
	if !strings.HasPrefix(diff, "-") && !strings.Contains(diff, "\n-") {
		return
	}
	var added stringSet // the text before each line's first secret, and where that line has secrets
	lines := map[string]string{}
	for mark, line := range configLines(diff) {
		if mark != '+' {
			continue
		}
		if secrets := merged(findKnown(&m.known, line)); secrets != nil && hasWord(line[:secrets[0].Start]) {
			added.add(line[:secrets[0].Start], secrets)
			lines[line[:secrets[0].Start]] = line
		}
	}
	for mark, line := range configLines(diff) {
		if mark != '-' {
			continue
		}
		for lead, secrets := range added.findIn(line) {
			if lead.Start != 0 {
				continue
			}
			// The platform's syntax knows better where the first secret is, but may miss a later one.
			known, guessed := m.lines.secrets[line], inSamePlaces(line, lines[line[:lead.End]], secrets)
			if len(known) == 0 || len(guessed) > 0 && guessed[0].Start == known[0].Start {
				m.lines.add(line, merged(slices.Concat(known, guessed)))
			}
		}
	}
}

// inSamePlaces returns the words of a line that follow the same texts as the secrets of a model line do.
func inSamePlaces(line, model string, secrets []Span) (found []Span) {
	done, modelDone := 0, 0
	for _, secret := range secrets {
		lead := model[modelDone:secret.Start]
		at := strings.Index(line[done:], lead)
		if at < 0 {
			break
		}
		start := done + at + len(lead)
		word, _, _ := strings.Cut(line[start:], " ")
		if done, modelDone = start+len(word), secret.End; word != "" {
			found = append(found, Span{start, done})
		}
	}
	return found
}
