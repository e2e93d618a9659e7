package native

import (
	"reflect"
	"strconv"

	"goproxy/value"
)

// Derived tells the job's masker that a filter or a function has made result from operand and args.
func (r *Run) Derived(result, operand any, args ...any) {
	r.request.Derived(asList(result), asList(operand), value.Args{Positional: []any{asList(args)}})
}

// asList returns any of Go's slices as a tuple.
func asList(v any) any {
	if items, ok := v.([]any); ok {
		return value.Tuple(items)
	}
	slice := reflect.ValueOf(v)
	if slice.Kind() != reflect.Slice {
		return v
	}
	items := make(value.Tuple, slice.Len())
	for i := range items {
		items[i] = slice.Index(i).Interface()
	}
	return items
}

// Printing tells the job's masker that a value is about to be printed.
func (r *Run) Printing(v any) { r.request.Printed(v, scalarText(v), &r.tail) }

// Joining tells the job's masker that a value is about to be joined to others, which the library does unseen.
func (r *Run) Joining(v any) { r.request.Printed(v, scalarText(v), &outputTail{}) }

func scalarText(v any) string {
	if n, ok := v.(int); ok {
		return strconv.Itoa(n)
	}
	text, _ := v.(string)
	return text
}

// Wrote remembers the end of the output, which precedes the next value that is printed.
func Wrote[T string | []byte](r *Run, text T) {
	const kept = 200
	if len(r.tail) > 2*kept {
		r.tail = r.tail[:copy(r.tail, r.tail[len(r.tail)-kept:])]
	}
	r.tail = append(r.tail, text[max(0, len(text)-kept):]...)
}

// outputTail is the end of what a render has written.
type outputTail []byte

func (t *outputTail) String() string { return string(*t) }
