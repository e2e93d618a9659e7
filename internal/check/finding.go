package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/templates"
)

// Severity tells whether a finding will keep something from working.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one fault at one line.
type Finding struct {
	templates.Position
	Severity Severity
	Message  string   // on one line
	Devices  []string // whose render met it; none if only the text shows it

	// A render's finding is a duplicate of this one if its message has one of
	// the subjects, and its line is between from and Line.
	subjects []string
	from     int
}

func newFinding(at templates.Position, severity Severity, format string, args ...any) Finding {
	at.Line = max(at.Line, 1)
	message := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")
	return Finding{Position: at, Severity: severity, Message: message, from: at.Line}
}

// about says which name a finding concerns.
func (f Finding) about(name string) Finding {
	return f.knownBy("'"+name+"'", `"`+name+`"`)
}

func (f Finding) knownBy(subjects ...string) Finding {
	f.subjects = subjects
	return f
}

// since says that a render may tell of the fault as early as a given line.
func (f Finding) since(line int) Finding {
	f.from = line
	return f
}

func (f Finding) covers(other Finding) bool {
	return f.from <= other.Line && other.Line <= f.Line &&
		slices.ContainsFunc(f.subjects, func(subject string) bool { return strings.Contains(other.Message, subject) })
}

// leadingPosition matches the start of our errors and notes. Inline text, whose
// name is in angle brackets, is no file.
var leadingPosition = lazy.Regexp(`^((?:salt://)?[^:\n<][^:\n]*):(\d+): `)

// findingOf reads a message that may start with its file and line.
func findingOf(message string, fallback templates.Position, severity Severity) Finding {
	if start := leadingPosition().FindStringSubmatch(message); start != nil {
		line, _ := strconv.Atoi(start[2])
		fallback, message = templates.Position{File: start[1], Line: line}, message[len(start[0]):]
	}
	return newFinding(fallback, severity, "%s", message)
}

// findingSet holds each finding once.
type findingSet struct {
	entries  map[identity]*Finding
	fromText map[string][]*Finding // by file
}

type identity struct {
	at      templates.Position
	message string
}

func (l *findingSet) addFromText(findings []Finding) {
	l.entries, l.fromText = map[identity]*Finding{}, map[string][]*Finding{}
	for _, f := range findings {
		if id := (identity{f.Position, f.Message}); l.entries[id] == nil {
			l.entries[id], l.fromText[f.File] = &f, append(l.fromText[f.File], &f)
		}
	}
}

// add records what a render found. Each device's findings must come together.
func (l *findingSet) add(f Finding, device string) {
	id := identity{f.Position, f.Message}
	if l.entries[id] == nil {
		l.entries[id] = &f
		known := l.fromText[f.File]
		if i := slices.IndexFunc(known, func(k *Finding) bool { return k.covers(f) }); i >= 0 {
			l.entries[id] = known[i]
		}
	}
	entry := l.entries[id]
	if f.Severity == Error {
		entry.Severity = Error
	}
	if n := len(entry.Devices); device != "" && (n == 0 || entry.Devices[n-1] != device) {
		entry.Devices = append(entry.Devices, device)
	}
}

func (l *findingSet) sorted() (findings []Finding) {
	for id, f := range l.entries {
		if id == (identity{f.Position, f.Message}) { // and not another wording of it
			findings = append(findings, *f)
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return findings
}
