package engine

import (
	"cmp"
	"strings"

	"goproxy/value"
)

// Tracer is how one render adds to its job's [Trace]. The zero value does nothing.
type Tracer struct {
	trace  *Trace
	config bool // the render's output may become config
	marks  bool // it has made a text with marks
	codeAt *Position
}

// NewTracer returns a tracer. Only with config does it follow line breaks and empty values.
func NewTracer(trace *Trace, config bool) Tracer {
	return Tracer{trace: trace, config: config && trace != nil}
}

// Active reports whether there is anything to follow.
func (t *Tracer) Active() bool { return t.config || t.Misreads() }

// Misreads reports whether YAML has changed any value of the job.
func (t *Tracer) Misreads() bool { return t.trace != nil && t.trace.misreads > 0 }

func (t *Tracer) hasMarks() bool { return t.marks || t.config && t.trace.hasMarks }

// Print is a value on its way into a text.
type Print struct {
	Value any
	Text  string // how it prints
	At    Position
	// EndsLine is set if the template's line ends here, and its own line break has been trimmed away.
	EndsLine bool
	// Keyword is set for an optional word of the template's own, which is no missing value when it is empty.
	Keyword bool
}

// Print tells out of the value whose text is appended next.
func (t *Tracer) Print(out *Buffer, p Print) {
	if t.Active() {
		t.noteCode(p)
		out.edits = t.appendEdits(out.edits, out.String(), p, p.At)
	}
}

// appendEdits adds those of a value that follows before. A misprint is placed at printedAt.
func (t *Tracer) appendEdits(edits []edit, before string, p Print, printedAt Position) []edit {
	text, isText := p.Value.(string)
	broken := t.config && isText && value.HasLineBreak(text)
	var known record
	if broken || t.hasMarks() && isText || t.Misreads() {
		known = t.trace.lookup(p.Value)
	}
	if known.rendered && broken && !startsLine(before) {
		known.made = false
	}
	var own []edit
	switch {
	case known.made && text == p.Text:
		own = known.edits
	case t.Misreads():
		own = t.spellings(p, known)
	}
	if len(own) > 0 {
		edits = append(edits, edit{start: len(before), inner: own, at: printedAt})
	}
	if t.config && (!known.made || len(own) == 0) {
		if mark, ok := t.mark(before, p, broken && !known.made); ok {
			mark.start, mark.end = mark.start+len(before), mark.end+len(before)
			edits = append(edits, mark)
		}
	}
	return edits
}

// spellings returns the edits of a printed value's spelt twin.
func (t *Tracer) spellings(p Print, known record) []edit {
	if _, single := value.IdentityOf(p.Value); single && len(known.edits) == 0 {
		return nil
	}
	twin, why := t.trace.asWritten(p.Value)
	if why == nil {
		return nil
	}
	return why.spell(p.Text, value.Str(twin))
}

// mark returns the edit of a printed value's marked twin, if it needs one.
func (t *Tracer) mark(before string, p Print, isData bool) (edit, bool) {
	if isData {
		text := p.Text
		if p.EndsLine {
			text = strings.TrimRightFunc(text, isWhite)
		}
		twin := t.trace.markData(text, p.At)
		t.trace.charge(len(twin))
		return edit{end: len(text), text: twin}, true
	}
	if boolean := t.trace.booleanOf(p.Value); boolean != nil {
		return edit{text: t.trace.markOf(place{p.At, boolean})}, true
	}
	offset := -1
	switch {
	case strings.Trim(p.Text, " \t") == "" && !p.Keyword && awaitsWord(before), p.Value == false:
		offset = 0
	case len(p.Text) >= len("None"):
		offset = max(strings.Index(p.Text, "None"), strings.Index(p.Text, "False"), strings.Index(p.Text, "sdb://"))
	}
	if offset < 0 {
		return edit{}, false
	}
	return edit{start: offset, end: offset, text: t.trace.placeMark(p.At)}, true
}

// awaitsWord reports whether a word may start after a text, other than the first of a line.
func awaitsWord(text string) bool {
	rest := strings.TrimRight(text, " \t")
	return text == "" || strings.HasSuffix(text, `"`) || rest != text && !strings.HasSuffix(rest, "\n")
}

// startsLine reports whether what follows a text is the first word of its line.
func startsLine(text string) bool {
	rest := strings.TrimRight(text, " \t")
	return rest == "" || strings.HasSuffix(rest, "\n")
}

// Insert tells out of a text that is appended next, and that the template has made.
func (t *Tracer) Insert(out *Buffer, text Text) {
	if len(text.edits) > 0 {
		out.edits = append(out.edits, edit{start: out.Len(), inner: text.edits})
	}
}

// Knows reports whether the trace has a record of this very text.
func (t *Tracer) Knows(text string) bool {
	known := t.trace.lookup(text)
	return known.made || len(known.edits) > 0
}

// TextOf is [Trace.TextOf].
func (t *Tracer) TextOf(text string) Text { return t.trace.TextOf(text) }

// Keep is [Trace.Keep].
func (t *Tracer) Keep(text Text) string { return t.trace.Keep(text) }

// Literal records a text that stands in a template, so that its line breaks are not taken for data.
func (t *Tracer) Literal(text string) {
	if t.config {
		t.trace.store(text, record{made: true})
	}
}

// Captured returns what a template has written, as a value.
func (t *Tracer) Captured(out *Buffer) string { return t.made(out.String(), out.edits) }

func (t *Tracer) made(text string, edits []edit) string {
	if text == "" || len(edits) == 0 && (!t.config || !value.HasLineBreak(text)) {
		return text
	}
	text = strings.Clone(text) // it may be one value of data, as it was printed
	t.trace.store(text, record{edits: edits, made: true})
	t.marks = t.marks || t.config && len(edits) > 0
	return text
}

// Follows reports whether the result of an operation has to be traced.
func (t *Tracer) Follows(result any) bool {
	switch result := result.(type) {
	case string:
		return t.Misreads() || t.config && (t.hasMarks() || value.HasLineBreak(result) || hasGap(result) || t.trace.mayShowBoolean(result))
	case *value.List, value.Tuple:
		return t.Active()
	}
	return false
}

// hasGap reports whether an empty value may stand as a word in a text.
func hasGap(text string) bool {
	return strings.HasSuffix(text, " ") || strings.HasPrefix(text, " ") ||
		strings.Contains(text, "  ") || strings.Contains(text, `""`) || strings.Contains(text, " ;")
}

// Joined returns text, which is its parts one after the other, as a value.
func (t *Tracer) Joined(text string, parts []Print) string {
	var edits []edit
	offset := 0
	for _, p := range parts {
		edits, offset = t.appendEdits(edits, text[:offset], p, Position{}), offset+len(p.Text)
	}
	return t.made(text, edits)
}

// Read makes the trace follow what has been read from a text as data. where names a line of the text.
func (t *Tracer) Read(doc value.Document, text Text, parse func(string) (value.Document, error), where func(line int) Position) any {
	if t.trace == nil {
		return doc.Value
	}
	for _, m := range doc.Misreads {
		t.trace.Add(m, where(m.Line).String())
	}
	v := doc.Value
	if twin, used := text.twin(spelt); used != nil {
		var written any = noTwin{}
		if again, err := parse(twin); err == nil {
			written = again.AsWritten()
		}
		v = t.trace.pairSpelt(v, written, causeOf(used))
	}
	return v
}

// ReadConfig is for data that has config in it, such as a state's template_source. Those texts keep their marks.
func (t *Tracer) ReadConfig(v any, text Text, parse func(string) (value.Document, error)) any {
	twin, used := text.twin(marked)
	if used == nil || t.trace == nil {
		return v
	}
	again, err := parse(twin)
	if err != nil {
		return v
	}
	return pair(v, again.Value, func(v, twin any) (any, bool) {
		text, _ := v.(string)
		marks, _ := twin.(string)
		if text == "" || cmp.Or(marks, text) == text {
			return nil, false
		}
		return t.trace.amend(v, editsBetween(text, marks), false), true
	})
}
