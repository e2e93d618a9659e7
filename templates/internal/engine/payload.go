package engine

import (
	"strings"

	"goproxy/internal/lazy"
	"goproxy/value"
)

// code matches what opens a template's tag, what YAML's double quotes could make
// into that or into a line break, and the first half of either at the end of a text.
var code = lazy.Regexp(`\{(?:[{%#]|$)|\\(?:[nrvfNLP]|[xuU][[:xdigit:]]{2}|$)`)

// AddPayload tells the trace of data from a sender who may add no line to config.
// If that looks like code, each render notes where it prints any. See [Tracer.CodeAt].
func (t *Trace) AddPayload(payload any) {
	if t == nil {
		return
	}
	t.hasCode = t.hasCode || value.HasText(payload, func(text string) bool {
		squeezed := strings.Join(strings.Fields(text), "") // as a filter may leave it
		return code().MatchString(squeezed) || code().MatchString(strings.ToLower(squeezed)) || code().MatchString(strings.ToUpper(squeezed))
	})
}

// CodeAt returns the first place where the render has printed what may be a payload's code, or nil.
func (t *Tracer) CodeAt() *Position { return t.codeAt }

// noteCode goes by the text alone, so that no filter or function can hide where it came from.
func (t *Tracer) noteCode(p Print) {
	if t.config && t.trace.hasCode && t.codeAt == nil && code().MatchString(p.Text) {
		t.codeAt = new(p.At)
	}
}
