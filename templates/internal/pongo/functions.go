package pongo

import (
	"fmt"
	"slices"

	"github.com/flosch/pongo2/v6"

	"goproxy/templates/internal/native"
	"goproxy/value"
)

// The functions that rewriting adds calls to.
const (
	showName    = reserved + "show"
	noteName    = reserved + "note"
	operandName = reserved + "operand"
	searchName  = reserved + "search"
	filterName  = reserved + "filter"
	itemsName   = reserved + "items"
	enterName   = reserved + "enter"
	leaveName   = reserved + "leave"
)

// What work counts for, in steps.
const (
	textCost     = 10
	tokenCost    = 10
	variableCost = 2  // for each variable in scope, which blocks copy
	elementCost  = 10 // for each element that is looped over or searched
	byteCost     = 4  // for each byte that a filter reads
)

// expansion is the most memory that a filter takes for each byte of its input.
const expansion = 32

func (r *run) globals() pongo2.Context {
	return pongo2.Context{
		"salt": r.Call,
		"kw":   native.NewKeyword,

		runName:  handle{r},
		showName: func(v *pongo2.Value) *pongo2.Value { r.Printing(v.Interface()); return r.show(r.note(v)) },
		noteName: r.note,
		operandName: func(copies int, first, last bool, v *pongo2.Value) *pongo2.Value {
			return r.summand(first, last, r.operand(copies, v))
		},
		searchName: r.search,
		filterName: r.tracedFilter,
		itemsName:  r.items,
		enterName:  func(levels int) int { r.Descend(levels); r.Step(levels * maxTagTokens); return levels },
		leaveName:  func(levels int, v *pongo2.Value) *pongo2.Value { r.Ascend(levels); return v },
	}
}

// show returns what prints for v. pongo2 itself prints a list or a map as the name of its type.
func (r *run) show(v *pongo2.Value) *pongo2.Value {
	if v.IsString() {
		return v
	}
	if _, ok := v.Interface().(fmt.Stringer); ok { // a named cycle, which must never come to hold itself
		return pongo2.AsValue(v.String())
	}
	return pongo2.AsValue(r.Flatten(v.Interface()))
}

// operand accounts for a value that a sum copies so many times.
func (r *run) operand(copies int, v *pongo2.Value) *pongo2.Value {
	r.Joining(v.Interface())
	v = r.show(v)
	size := native.Length(v.Interface())
	r.Allocate(size)
	r.Churn(size * copies)
	return v
}

// search accounts for the right side of "in".
func (r *run) search(v *pongo2.Value) *pongo2.Value {
	if v.IsString() {
		r.Churn(native.Length(v.Interface()))
	} else if v.CanSlice() {
		r.Step(elementCost * v.Len())
	}
	return v
}

// filter applies one of pongo2's filters, once its result is known to fit.
func (r *run) filter(in *pongo2.Value, name string, params ...*pongo2.Value) *pongo2.Value {
	param := pongo2.AsValue(nil)
	if len(params) > 0 {
		param = params[0]
	}
	switch name {
	case "safe":
		return pongo2.AsSafeValue(in.Interface())
	case "stringformat":
		return pongo2.AsValue(r.Sprintf(param.String(), r.show(in).Interface()))
	}
	size := r.filterSize(in, name, param)
	r.Expect(size)
	r.Step(size / expansion * byteCost)
	out, err := pongo2.ApplyFilter(name, in, param)
	if err != nil {
		r.Must(fmt.Errorf("filter '%s': %w", name, err.OrigError))
	}
	if size > 0 && out.IsString() {
		r.Allocate(native.Length(out.Interface()))
	} else if size > 0 {
		r.Allocate(expansion * native.Length(out.Interface()))
	}
	if size > 0 || in.IsInteger() {
		r.Derived(out.Interface(), in.Interface(), param.Interface())
	}
	return out
}

// filterSize returns the most memory that a filter may take.
func (r *run) filterSize(in *pongo2.Value, name string, param *pongo2.Value) int {
	length, paramLength := native.Length(in.Interface()), native.Length(param.Interface())
	switch name {
	case "default", "default_if_none":
		return 0
	case "length", "length_is", "first", "last", "random":
		if !in.IsString() {
			return 0
		}
	case "center", "ljust", "rjust", "floatformat":
		n := param.Integer()
		return expansion*length + 2*max(min(n, 2*value.MaxText), -max(n, -2*value.MaxText))
	case "join":
		return length*(expansion+paramLength) + 2*native.Length(r.Flatten(in.Interface()))
	case "removetags":
		return expansion * (length + expansion) * (1 + paramLength)
	}
	return expansion * (length + paramLength)
}

// items returns the pairs that a loop runs over. pongo2 would go through a map at random.
func (r *run) items(v *pongo2.Value, reversed, sorted bool) [][2]any {
	length := native.Length(v.Interface())
	r.Step(elementCost * length)
	r.Expect(4 * expansion * length)
	m, isMap := v.Interface().(native.Map)
	keys := slices.Clone(r.Keys(m))
	if text, ok := v.Interface().(string); ok {
		for _, character := range text {
			keys = append(keys, string(character))
		}
	} else if !isMap {
		v.Iterate(func(_, _ int, item, _ *pongo2.Value) bool { keys = append(keys, item.Interface()); return true }, func() {})
	}
	if sorted {
		r.Step(elementCost * length)
		slices.SortStableFunc(keys, func(a, b any) int {
			order, err := value.Compare(a, b)
			r.Must(err)
			return order
		})
	}
	if reversed {
		slices.Reverse(keys)
	}
	pairs := make([][2]any, len(keys))
	for i, key := range keys {
		if pairs[i][0] = key; isMap {
			pairs[i][1] = m[key]
		}
	}
	return pairs
}
