package engine

import (
	"hash/maphash"
	"slices"
	"strings"

	"goproxy/value"
)

// MaxTraced is how many bytes of twins one job's [Trace] may hold.
const MaxTraced = 256 << 20

// Trace follows two things through the renders of one job, and changes no output:
// the values that YAML changed, and the line breaks and empty values that came from data.
//
// A value is known by its [value.Identity], which survives merges, look-ups and copies.
// Text that is made from such a value has a twin: the text as it would be had the
// value been quoted, or with marks around what came from data. A filter is run once
// more on the twins of its operands, which gives the twin of its result.
//
// A yes, no, on or off is mostly meant as a boolean, and as a text it would make filters
// go another way. So it has no such twin, and is only marked where it prints as True or False.
//
// A nil Trace follows nothing. A Trace belongs to one goroutine.
type Trace struct {
	base     *Trace // only read
	known    map[value.Identity]record
	misreads int // but for booleans
	booleans int
	hasCode  bool // see [Trace.AddPayload]
	hasMarks bool // a render has handed on a text that may have marks; see [Trace.KeepRendered]
	size     int
	seed     maphash.Seed
	places   []place // of the marks
}

// NewTrace returns a trace that also knows the misread values of base, which may be nil.
func NewTrace(base *Trace) *Trace {
	t := &Trace{base: base, seed: maphash.MakeSeed()}
	if base != nil {
		t.misreads, t.booleans = base.misreads, base.booleans
	}
	return t
}

// Misread is a value that YAML changed, and Where it was written, such as "FILE:LINE".
type Misread struct {
	value.Misread
	Where string
}

// record is what a trace knows of a value.
type record struct {
	edits []edit
	// made is set for a text that a template made: only its marked line breaks are data.
	made bool
	// rendered is set if that template was itself a value, and so may be data.
	rendered bool
	// boolean is set for a yes, no, on or off.
	boolean *Misread
	// A number is kept, so that no other gets its identity. Texts may be many and
	// long, so a checksum tells one from a later text at the same address.
	number any
	sum    uint64
}

// Add makes the trace follow a value that YAML changed.
func (t *Trace) Add(m value.Misread, where string) {
	if t == nil {
		return
	}
	if m.IsBoolean() {
		t.booleans++
		t.store(m.Value, record{boolean: &Misread{m, where}})
		return
	}
	t.misreads++
	spelling := edit{end: len(value.Str(m.Value)), text: m.Written, cause: &cause{misread: &Misread{m, where}}}
	t.store(m.Value, record{edits: []edit{spelling}})
}

func (t *Trace) store(v any, r record) {
	id, ok := value.IdentityOf(v)
	if !ok {
		return
	}
	if text, _ := v.(string); text != "" {
		r.sum = maphash.String(t.seed, text)
	} else {
		r.number = v
	}
	if t.known == nil {
		t.known = map[value.Identity]record{}
	}
	t.known[id] = r
}

func (t *Trace) lookup(v any) record {
	id, ok := value.IdentityOf(v)
	for ; ok && t != nil; t = t.base {
		if r, found := t.known[id]; found {
			if text, _ := v.(string); r.number != nil || r.sum == maphash.String(t.seed, text) {
				return r
			}
		}
	}
	return record{}
}

// booleanOf returns where v was written as yes, no, on or off, or nil.
func (t *Trace) booleanOf(v any) *Misread {
	if _, isBool := v.(bool); !isBool || t.booleans == 0 {
		return nil
	}
	return t.lookup(v).boolean
}

// mayShowBoolean reports whether such a value may have been printed into a text.
func (t *Trace) mayShowBoolean(text string) bool {
	return t.booleans > 0 && (strings.Contains(text, "True") || strings.Contains(text, "False"))
}

// amend returns a value that equals v, and has further edits.
func (t *Trace) amend(v any, edits []edit, made bool) any {
	r := t.lookup(v)
	if len(edits) > 0 {
		v = value.Distinct(v)
	}
	for _, e := range edits {
		t.charge(len(e.text))
	}
	r.edits, r.made = slices.Concat(r.edits, edits), r.made || made
	t.store(v, r)
	return v
}

func (t *Trace) charge(bytes int) {
	if t.size += bytes; t.size > MaxTraced {
		panic(&value.LimitError{Limit: "text kept to follow data into config in bytes", Max: MaxTraced})
	}
}

// TextOf returns a text from data, such as an argument, with what is known of the templates that made it.
func (t *Trace) TextOf(text string) Text { return Text{text, t.lookup(text).edits} }

// Keep returns a text as a value, for [Trace.TextOf] and for the templates that print it.
func (t *Trace) Keep(text Text) string {
	if t == nil || len(text.edits) == 0 {
		return text.text
	}
	kept, _ := t.amend(text.text, []edit{{inner: text.edits}}, false).(string)
	return kept
}

// KeepRendered is [Trace.Keep] for the output of a render with Config. A template
// that prints it at the start of a line passes on all that is known of it.
func (t *Trace) KeepRendered(text Text) string {
	if t == nil || len(text.edits) == 0 && !value.HasLineBreak(text.text) {
		return text.text
	}
	kept := strings.Clone(text.text) // it may be one value of data, as it was printed
	t.store(kept, record{edits: text.edits, made: true, rendered: true})
	t.hasMarks = t.hasMarks || len(text.edits) > 0
	return kept
}

// MisreadIn returns a value that YAML changed and that v holds or was made from, or nil.
func (t *Trace) MisreadIn(v any) *Misread {
	if twin, why := t.asWritten(v); why != nil {
		return why.blame(value.Str(twin))
	}
	return nil
}
