package engine

import (
	"cmp"
	"slices"
	"strings"

	"goproxy/value"
)

// Abroad keeps a [Trace] on data that passes through code which it cannot follow, such as Python.
// Identity is lost there, so it knows what comes back by how that is spelt. A nil Abroad does nothing.
type Abroad struct {
	trace    *Trace
	known    map[any]any     // the followed values that have left, by equality
	misreads cause           // the numbers among them
	lines    map[string]edit // the spelt twins of the lines of texts that have left
	marked   map[string]edit // and their marked twins
	data     []string        // the texts from data that have a line break, trimmed
	hasData  map[string]bool
}

// NewAbroad returns one for a trace, which may be nil.
func NewAbroad(trace *Trace) *Abroad {
	if trace == nil {
		return nil
	}
	return &Abroad{trace: trace, known: map[any]any{}, lines: map[string]edit{}, marked: map[string]edit{}, hasData: map[string]bool{}}
}

// Leave notes a single value on its way out.
func (a *Abroad) Leave(v any) {
	if a == nil {
		return
	}
	r := a.trace.lookup(v)
	text, isText := v.(string)
	if isText && !r.made && value.HasLineBreak(text) {
		if trimmed := strings.TrimFunc(text, isWhite); value.HasLineBreak(trimmed) && !a.hasData[trimmed] {
			a.data, a.hasData[trimmed] = append(a.data, trimmed), true
		}
	}
	if len(r.edits) == 0 && r.boolean == nil && !r.made || a.known[v] != nil {
		return
	}
	a.known[v] = v
	twin, used := Text{value.Str(v), r.edits}.twin(spelt)
	if !isText {
		a.misreads = cause{among: append(a.misreads.among, causeOf(used).among...)}
		return
	}
	for _, e := range causeOf(used).spell(text, twin) {
		a.lines[text[e.start:e.end]] = e
	}
	twin, _ = Text{text, r.edits}.twin(marked)
	for _, e := range editsBetween(text, twin) {
		a.marked[text[e.start:e.end]] = e
	}
}

// Return returns a value that equals one which comes back, and that the trace follows if it seems to be made from one that left.
func (a *Abroad) Return(v any) any {
	if a == nil || len(a.known)+len(a.data) == 0 {
		return v
	}
	if original := a.known[v]; original != nil {
		return original
	}
	text, _ := v.(string)
	if text == "" {
		return v
	}
	edits, offset := a.dataIn(text), 0
	for line := range strings.SplitSeq(text, "\n") {
		spelling, found := a.lines[line]
		if !found {
			spelling = edit{text: a.misreads.guess(line), cause: &cause{among: a.misreads.among}}
		}
		for _, e := range []edit{spelling, a.marked[line]} {
			if e.start, e.end = offset, offset+len(line); e.text != "" && e.text != line {
				edits = append(edits, e)
			}
		}
		offset += len(line) + len("\n")
	}
	if len(edits) == 0 {
		return v
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return a.trace.KeepRendered(Text{text, edits})
}

// dataIn returns the marks of the data with line breaks that a text has been built around.
func (a *Abroad) dataIn(text string) (edits []edit) {
	if !value.HasLineBreak(text) {
		return nil
	}
	for _, data := range a.data {
		for done := 0; data != strings.TrimFunc(text, isWhite); {
			i := strings.Index(text[done:], data)
			if i < 0 {
				break
			}
			done += i + len(data)
			edits = append(edits, edit{start: done - len(data), end: done, text: a.trace.markData(data, Position{})})
			a.trace.charge(len(data))
		}
	}
	return edits
}
