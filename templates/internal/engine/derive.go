package engine

import (
	"strings"

	"goproxy/value"
)

// Operation is a filter, a method or an operator that changes nothing. Its subject is the first operand.
type Operation struct {
	Operands []any
	Apply    func(operands []any) (any, error)
	At       Position
}

// Derived returns the result of an operation, as a value that the trace follows.
func (t *Tracer) Derived(result any, op Operation) any {
	operands := value.Tuple(op.Operands)
	picked, own, data, empty := t.survey(result, operands)
	if picked {
		return result
	}
	if t.Misreads() {
		if twins, why := t.trace.asWritten(operands); why != nil {
			result = t.trace.pairSpelt(result, applied(op, twins), why)
		}
	}
	// A regular expression's replacement may spell its line break as an escape.
	own = own || t.config && len(operands) > 1 && hasText(operands[1:], `\n`)
	// Without a line break or a mark of the template's own, all that comes of data is data.
	text, isText := result.(string)
	empty = empty && isText && hasGap(text)
	boolean := t.config && t.trace.mayShowBoolean(text)
	if !t.config || !own && !empty && !boolean && (!data || t.isData(operands[0])) {
		return result
	}
	twins, differs := substitute(operands, func(v any) (any, bool) {
		if written := t.trace.booleanOf(v); boolean && written != nil {
			return t.trace.markOf(place{op.At, written}) + value.Str(v), true
		}
		return t.markedTwin(v, op.At, empty)
	})
	twin := result
	if differs {
		twin = applied(op, twins)
	}
	return pair(result, twin, func(v, twin any) (any, bool) { return t.pairMarked(v, twin, op.At, own || data) })
}

// survey tells whether the result is just one of the operands' values, and whether those have
// line breaks or marks of the template's own, line breaks from data, or an empty text.
func (t *Tracer) survey(result any, operands value.Tuple) (picked, own, data, empty bool) {
	wanted, single := value.IdentityOf(result)
	_, isText := result.(string)
	substitute(operands, func(v any) (any, bool) {
		if text, ok := v.(string); ok {
			id, _ := value.IdentityOf(v)
			picked, empty = picked || single && id == wanted, empty || text == ""
			if broken := t.config && value.HasLineBreak(text); broken || t.hasMarks() {
				made := t.trace.lookup(v).made
				own, data = own || made, data || broken && !made
			}
		}
		return nil, false
	})
	return picked && isText, own, data, empty
}

func hasText(v any, part string) (found bool) {
	substitute(v, func(v any) (any, bool) {
		text, _ := v.(string)
		found = found || strings.Contains(text, part)
		return nil, false
	})
	return found
}

func (t *Tracer) isData(v any) bool {
	text, _ := v.(string)
	return value.HasLineBreak(text) && !t.trace.lookup(v).made
}

func (t *Tracer) markedTwin(v any, at Position, empty bool) (any, bool) {
	text, isText := v.(string)
	switch {
	case !isText:
		return nil, false
	case text == "":
		return t.trace.placeMark(at), empty
	case t.isData(v):
		return t.trace.markData(text, at), true
	}
	known := t.trace.lookup(v)
	twin, used := Text{text, known.edits}.twin(marked)
	return twin, known.made && used != nil
}

// pairMarked records a text that an operation has made. Without a twin, its line breaks count as data.
func (t *Tracer) pairMarked(v, twin any, at Position, explained bool) (any, bool) {
	text, _ := v.(string)
	marks, paired := twin.(string)
	broken := value.HasLineBreak(text)
	switch {
	case !paired || text == "", broken && !explained:
		return nil, false
	case !broken && !strings.Contains(text, `\n`) && withoutMarks(marks) != text: // unless it is JSON, the operation has gone another way
		return nil, false
	}
	edits := editsBetween(text, t.trace.alignMarks(text, marks, at))
	if t.marks = t.marks || len(edits) > 0; !broken && len(edits) == 0 {
		return nil, false
	}
	return t.trace.amend(v, edits, true), len(edits) > 0
}

func withoutMarks(twin string) string {
	return strings.Map(func(r rune) rune {
		if isMark(r) {
			return -1
		}
		return r
	}, twin)
}

// applied returns what an operation makes of twins, or [noTwin].
func applied(op Operation, twins any) (twin any) {
	var err error
	defer func() {
		if err != nil {
			twin = noTwin{}
		}
	}()
	defer value.Recover(&err)
	operands, _ := value.Items(twins)
	twin, err = op.Apply(operands)
	return twin
}
