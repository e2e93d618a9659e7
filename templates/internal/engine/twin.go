package engine

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Text is a text with its two twins (see [Trace]), which are held as edits to it.
type Text struct {
	text  string
	edits []edit
}

// PlainText returns a text of which nothing is known.
func PlainText(text string) Text { return Text{text: text} }

func (t Text) String() string { return t.text }

// JoinTexts returns texts one after the other, with a separator between them.
func JoinTexts(texts []Text, separator string) Text {
	var joined Text
	parts, offset := make([]string, len(texts)), 0
	for i, t := range texts {
		if len(t.edits) > 0 {
			joined.edits = append(joined.edits, edit{start: offset, inner: t.edits})
		}
		parts[i], offset = t.text, offset+len(t.text)+len(separator)
	}
	joined.text = strings.Join(parts, separator)
	return joined
}

// twinKind names one of a text's twins.
type twinKind bool

const (
	spelt  twinKind = true  // each misread value is as it was written
	marked twinKind = false // see marks.go
)

// edit says that a twin has text in the place of the bytes from start to end.
type edit struct {
	start, end int
	text       string
	cause      *cause   // nil in the marked twin
	at         Position // of the print, if that is known
	// inner, if it is set, stands in for end, text and cause: they are the edits of a text
	// that was put in at start. They are not copied, so a text that grows in a loop costs no more each time.
	inner []edit
}

// editsOf yields the edits of one twin in order, with offsets in the whole text.
func editsOf(edits []edit, kind twinKind) iter.Seq[edit] {
	var visit func(edits []edit, outer edit, yield func(edit) bool) bool
	visit = func(edits []edit, outer edit, yield func(edit) bool) bool {
		for _, e := range edits {
			e.start, e.end, e.at = e.start+outer.start, e.end+outer.start, cmp.Or(e.at, outer.at)
			if e.inner != nil && !visit(e.inner, e, yield) || e.inner == nil && twinKind(e.cause != nil) == kind && !yield(e) {
				return false
			}
		}
		return true
	}
	return func(yield func(edit) bool) { visit(edits, edit{}, yield) }
}

// twin returns one of the text's twins, and the edits that made it.
func (t Text) twin(kind twinKind) (twin string, used []edit) {
	var out strings.Builder
	done := 0
	for e := range editsOf(t.edits, kind) {
		if e.start >= done && e.end <= len(t.text) {
			out.WriteString(t.text[done:e.start])
			out.WriteString(e.text)
			done, used = e.end, append(used, e)
		}
	}
	if used == nil {
		return t.text, nil
	}
	return out.String() + t.text[done:], used
}

// editsBetween returns the edits that turn a text into its twin: one for each line that differs, where the lines pair up.
func editsBetween(text, twin string) (edits []edit) {
	if text == twin {
		return nil
	}
	lines, twins := strings.Split(text, "\n"), strings.Split(twin, "\n")
	if len(lines) != len(twins) {
		return []edit{{end: len(text), text: twin}}
	}
	offset := 0
	for i, line := range lines {
		if line != twins[i] {
			edits = append(edits, edit{start: offset, end: offset + len(line), text: twins[i]})
		}
		offset += len(line) + len("\n")
	}
	return edits
}

// Rewritten returns the text that some other program has made of t. What is known of
// a line holds for it wherever it stands unchanged.
func (t Text) Rewritten(text string) Text {
	if text == t.text {
		return t
	}
	next := Text{text: text}
	if len(t.edits) == 0 {
		return next
	}
	for _, kind := range []twinKind{spelt, marked} {
		twin, used := t.twin(kind)
		twinOf, computed := map[string]string{}, &cause{}
		var why *cause
		if kind == spelt {
			why = causeOf(used)
		}
		for _, e := range editsBetween(t.text, twin) {
			line := t.text[e.start:e.end]
			// A line that a template has run is no longer there, but its digits may be.
			if twinOf[line] = e.text; why != nil && (strings.Contains(line, "{{") || strings.Contains(line, "{%")) {
				computed.among = append(computed.among, &cause{misread: why.blame(e.text)})
			}
		}
		offset := 0
		for line := range strings.SplitSeq(text, "\n") {
			twin, found := twinOf[line]
			if !found {
				twin = computed.guess(line)
			}
			if twin != line {
				next.edits = append(next.edits, edit{start: offset, end: offset + len(line), text: twin, cause: why})
			}
			offset += len(line) + len("\n")
		}
	}
	return next
}

// From returns the output of a template, with what is known of the template's own text too.
func (t Text) From(source Text) Text {
	if len(source.edits) == 0 {
		return t
	}
	both := slices.Concat(t.edits, source.Rewritten(t.text).edits)
	t.edits = slices.Concat(slices.Collect(editsOf(both, spelt)), slices.Collect(editsOf(both, marked)))
	slices.SortStableFunc(t.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return t
}

// Misprint is a stretch of a text, in bytes, that differs because YAML changed a value.
type Misprint struct {
	Start, End int
	At         Position // zero if the text was not made by the render that gave it
	edit       edit
}

// Cause returns the value.
func (m Misprint) Cause() *Misread { return m.edit.cause.blame(m.edit.text) }

// Written returns the stretch as it would be had the value been quoted.
func (m Misprint) Written() string { return m.edit.text }

// Misprints yields the text's misprints in order.
func (t Text) Misprints() iter.Seq[Misprint] {
	return func(yield func(Misprint) bool) {
		for e := range editsOf(t.edits, spelt) {
			if !yield(Misprint{Start: e.start, End: min(e.end, len(t.text)), At: e.at, edit: e}) {
				return
			}
		}
	}
}
