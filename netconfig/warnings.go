package netconfig

import (
	"context"
	"fmt"

	"goproxy/drivers"
)

// Source returns where a line of a change's text came from, such as a file and a line of that.
type Source func(line int) string

type sourceKey struct{}

// WithSource returns a context for one change, whose warnings are then noted with their places.
func WithSource(ctx context.Context, source Source) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

func sourceOf(ctx context.Context) Source {
	source, _ := ctx.Value(sourceKey{}).(Source)
	return source
}

// place returns "" for a line that is not of the text, or whose source is not known.
func (s Source) place(line int) string {
	if s == nil || line <= 0 {
		return ""
	}
	return s(line)
}

// sourceOfAll is the source of some loads of a transaction, whose lines are numbered on from one to the next.
func sourceOfAll(loads []*Load) Source {
	return func(line int) string {
		for _, l := range loads {
			if l.firstLine <= line && line <= l.lastLine {
				return l.source.place(line - l.firstLine + 1)
			}
		}
		return ""
	}
}

// hearing returns the context in which to send a load. Each warning becomes a note once, however often a text is sent.
func (h *Handle) hearing(ctx context.Context, l load) context.Context {
	source := l.source
	if source == nil {
		source = sourceOf(ctx)
	}
	return drivers.WithWarnings(ctx, func(w drivers.Warning) {
		if w.Command.Line == 0 && h.syntax.Reads(w.Command.Text) {
			return // it is about the form of the output
		}
		if l.quiet || l.Replace && len(l.edits) > 0 && w.Command.Line == drivers.Unnumbered {
			return // it is about a line that the job does not change
		}
		bare := fmt.Sprintf("the device warns of %q: %s", w.Command.Text, tidy(w.Text))
		note := bare
		if place := source.place(w.Command.Line); place != "" {
			note = place + ": " + bare
		}
		if h.warned == nil {
			h.warned = map[string]bool{}
		}
		if !h.warned[note] {
			h.warned[note], h.warned[bare] = true, true
			h.note(note)
		}
	})
}
