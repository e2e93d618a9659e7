package pongo

import (
	"slices"
	"strings"

	"github.com/flosch/pongo2/v6"

	"goproxy/templates/internal/engine"
)

// texts tells the render's [engine.Tracer] of the texts that pongo2 makes unseen: sums, and
// what macros and includes write into its own buffers. They come back as copies, so they are found by their content.
type texts struct {
	out     *engine.Buffer
	writers map[pongo2.TemplateWriter]*written
	last    *written          // the buffer that was last finished within the running statement
	traced  map[string]string // an equal text that the trace follows
	sums    [][]engine.Print  // those that are being evaluated
}

// written is a copy of what has gone to one of pongo2's writers.
type written struct {
	*engine.Buffer
	isOutput bool // the writer writes to Buffer itself
	finished bool
}

func (r *run) copyOf(w pongo2.TemplateWriter) *written {
	t := &r.texts
	switch {
	case !r.Tracer().Active():
		return nil
	case t.writers == nil:
		t.writers, t.traced = map[pongo2.TemplateWriter]*written{w: {Buffer: t.out, isOutput: true}}, map[string]string{}
	case t.writers[w] == nil:
		t.writers[w] = &written{Buffer: &engine.Buffer{}}
	}
	return t.writers[w]
}

func (w *written) add(text string) error {
	if w == nil || w.isOutput {
		return nil
	}
	return w.Append(text, engine.Position{}, false)
}

// finish ends a statement that was given a writer of pongo2's. A macro's body is one statement.
func (r *run) finish(w *written) {
	if w == nil || w.isOutput {
		return
	}
	if r.texts.last = w; !w.finished {
		w.finished = true
		r.remember(w.String(), r.Tracer().Captured(w.Buffer))
	}
}

func (r *run) remember(text, traced string) {
	if text != "" {
		r.texts.traced[text] = traced
	}
}

// followed returns a value as the trace knows it.
func (r *run) followed(v *pongo2.Value) any {
	if text, isText := v.Interface().(string); isText && !r.Tracer().Knows(text) {
		if traced, found := r.texts.traced[text]; found {
			return traced
		}
		if last := r.texts.last; last != nil && last.String() == text {
			return r.Tracer().Captured(last.Buffer)
		}
	}
	return v.Interface()
}

// note is given each value that may be printed next.
func (r *run) note(v *pongo2.Value) *pongo2.Value {
	r.Show(r.followed(v))
	return v
}

// tracePrint is told of each text that is written, other than the template's own.
func (r *run) tracePrint(to *written, text string) {
	switch last := r.texts.last; {
	case to == nil:
	case r.Showing:
		r.Trace(to.Buffer, text)
	case last != nil:
		r.Tracer().Insert(to.Buffer, last.Text().Rewritten(text))
	default:
		r.Show(r.followed(pongo2.AsValue(text)))
		r.Trace(to.Buffer, text)
	}
}

// summand is given each operand of a sum.
func (r *run) summand(first, last bool, v *pongo2.Value) *pongo2.Value {
	t := &r.texts
	if t.traced == nil {
		return v
	}
	if first || len(t.sums) == 0 {
		t.sums = append(t.sums, nil)
	}
	top := len(t.sums) - 1
	t.sums[top] = append(t.sums[top], engine.Print{Value: r.followed(v), Text: v.String(), At: r.At})
	if !last {
		return v
	}
	parts := t.sums[top]
	t.sums = t.sums[:top]
	if slices.ContainsFunc(parts, func(p engine.Print) bool { _, isText := p.Value.(string); return isText }) {
		var sum strings.Builder
		for _, p := range parts {
			sum.WriteString(p.Text)
		}
		r.remember(sum.String(), r.Tracer().Joined(sum.String(), parts))
	}
	return v
}

func (r *run) tracedFilter(in *pongo2.Value, name string, params ...*pongo2.Value) *pongo2.Value {
	if r.texts.traced == nil || name == "safe" || strings.HasPrefix(name, "default") {
		return r.filter(in, name, params...)
	}
	operands := []any{r.followed(in), nil}
	if len(params) > 0 {
		operands[1] = r.followed(params[0])
	}
	if name == "stringformat" { // which traces itself
		return r.filter(pongo2.AsValue(operands[0]), name, params...)
	}
	out := r.filter(in, name, params...)
	if out == in || strings.HasSuffix(name, "_html") { // a new value would not be safe from escaping
		return out
	}
	result := r.Traced(out.Interface(), operands, func(twins []any) (any, error) {
		twin, err := pongo2.ApplyFilter(name, pongo2.AsValue(twins[0]), pongo2.AsValue(twins[1]))
		if err != nil {
			return nil, err
		}
		return twin.Interface(), nil
	})
	if traced, isText := result.(string); isText && r.Tracer().Knows(traced) {
		return pongo2.AsValue(traced)
	}
	return out
}
