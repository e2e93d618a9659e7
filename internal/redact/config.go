package redact

import (
	"iter"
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
		for line := range strings.FieldsFuncSeq(strings.ReplaceAll(config, "\ufeff", ""), func(r rune) bool { return r == '\n' || r == '\r' }) {
			if !yield(line[0], strings.TrimSpace(strings.TrimLeft(line, "+-"))) {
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
	var leads stringSet
	for mark, line := range configLines(diff) {
		if mark != '+' {
			continue
		}
		done := 0
		for _, secret := range merged(findKnown(&m.known, line)) {
			if lead := line[done:secret.Start]; hasWord(lead) {
				leads.add(lead, nil)
			}
			done = secret.End
		}
	}
	for mark, line := range configLines(diff) {
		if mark != '-' || m.lines.has(line) { // the platform's syntax knows better
			continue
		}
		var secrets []Span
		for lead := range leads.findIn(line) {
			if old, _, _ := strings.Cut(line[lead.End:], " "); old != "" && (lead.Start == 0 || secrets != nil) {
				secrets = append(secrets, Span{lead.End, lead.End + len(old)})
			}
		}
		if secrets != nil {
			m.lines.add(line, secrets)
		}
	}
}
