package native

import (
	"slices"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// Tracer returns the render's tracer.
func (r *Run) Tracer() *engine.Tracer { return &r.request.Tracer }

// Show says that the next text which the library writes is that of v.
func (r *Run) Show(v any) {
	if r.Showing = r.Tracer().Active(); !r.Showing {
		return
	}
	switch v.(type) {
	case Map, []any:
		v = r.export(v)
	}
	r.next = engine.Print{Value: v, At: r.At}
}

// Trace tells out that the text of that value is appended next.
func (r *Run) Trace(out *engine.Buffer, text string) {
	r.next.Text, r.Showing = text, false
	r.Tracer().Print(out, r.next)
}

// Traced returns the result of a function, as a value that the trace follows.
func (r *Run) Traced(result any, operands []any, apply func(operands []any) (any, error)) any {
	if _, isText := result.(string); !isText || !r.Tracer().Follows(result) {
		return result
	}
	data := value.Map(operands, asList)
	return r.Tracer().Derived(result, engine.Operation{Operands: data, At: r.At, Apply: func(twins []any) (any, error) {
		twins = slices.Clone(twins)
		for i, twin := range twins {
			if items, isList := twin.(value.Tuple); isList {
				twins[i] = []any(items)
			}
		}
		return apply(twins)
	}})
}

// Made returns the text that apply makes of some operands, which it may change, as a value that the trace follows.
func (r *Run) Made(operands []any, apply func(operands []any) string) string {
	if len(operands) == 0 || !r.Tracer().Active() {
		return apply(operands)
	}
	text, _ := r.Traced(apply(slices.Clone(operands)), operands, func(twins []any) (any, error) { return apply(twins), nil }).(string)
	return text
}
