package custom

import (
	"cmp"
	"math/bits"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"goproxy/value"
)

// maxBits is about how long an integer of [value.MaxDigits] digits is.
const maxBits = value.MaxDigits * 10 / 3

// sizer measures values whole, as printing, comparing, hashing or freezing walks them.
type sizer struct {
	bytes, nodes int
	closures     bool // also walk what functions hold
}

func (s *sizer) add(v starlark.Value, depth int) error {
	s.nodes++
	s.bytes += elementSize + textLength(v)
	switch {
	case s.bytes > MaxValue:
		return tooLarge()
	case depth > value.MaxDepth:
		return value.CheckDepth(depth)
	}
	for part := range s.parts(v) {
		if err := s.add(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (s *sizer) parts(v starlark.Value) func(func(starlark.Value) bool) {
	return func(yield func(starlark.Value) bool) {
		switch v := v.(type) {
		case *starlark.Dict:
			for key, item := range v.Entries() {
				if !yield(key) || !yield(item) {
					return
				}
			}
		case starlark.Iterable:
			starlark.Elements(v)(yield)
		case *starlark.Builtin:
			if s.closures {
				yield(v.Receiver())
			}
		case *starlark.Function:
			if s.closures {
				closureValues(v).Elements()(yield)
			}
		}
	}
}

// closureValues lists a function's defaults and free variables. Some may be nil.
func closureValues(function *starlark.Function) (values starlark.Tuple) {
	for i := range function.NumParams() {
		values = append(values, function.ParamDefault(i))
	}
	for i := range function.NumFreeVars() {
		_, v := function.FreeVar(i)
		values = append(values, v)
	}
	return values
}

// measure pays for a walk over values, and returns about how long they would print.
func (b *budget) measure(values ...starlark.Value) (int, error) {
	var s sizer
	for _, v := range values {
		if err := s.add(v, 0); err != nil {
			return 0, err
		}
	}
	return s.bytes, b.step(s.nodes + s.bytes/bytesPerStep)
}

func textLength(v starlark.Value) int {
	switch v := v.(type) {
	case starlark.String:
		return len(v)
	case starlark.Bytes:
		return len(v)
	case starlark.Int:
		return bitLength(v) / 3
	}
	return 0
}

func bitLength(v starlark.Value) int {
	if n, ok := v.(starlark.Int); ok {
		if _, small := n.Int64(); !small {
			return n.BigInt().BitLen()
		}
	}
	return 0
}

// footprint is the memory of a value, without that of its elements.
func footprint(v starlark.Value) int {
	switch v := v.(type) {
	case *starlark.List, starlark.Tuple:
		return elementSize * starlark.Len(v)
	case *starlark.Dict, *starlark.Set:
		return entrySize * starlark.Len(v)
	}
	return textLength(v)
}

// length counts what iterating over v yields, up to a number that no limit allows.
func length(v starlark.Value) (n int) {
	iterable, ok := v.(starlark.Iterable)
	if !ok {
		return 0
	}
	if known := starlark.Len(v); known >= 0 {
		return min(known, MaxValue)
	}
	for range starlark.Elements(iterable) {
		n++
	}
	return n
}

// product multiplies two sizes, up to one that no limit allows.
func product(a, b int) int { return min(a, MaxValue+1) * min(b, MaxValue+1) }

// operate pays for x op y before it is worked out.
func (b *budget) operate(op syntax.Token, x, y starlark.Value) error {
	if bitLength(x)+bitLength(y) > 2*maxBits {
		return &value.LimitError{Limit: "number of digits in an integer", Max: value.MaxDigits}
	}
	switch op {
	case syntax.STAR:
		if x.Type() == y.Type() { // numbers
			return b.step(textLength(x) + textLength(y))
		}
		size := max(product(footprint(x), repeats(y)), product(footprint(y), repeats(x)))
		return cmp.Or(b.allocate(size), b.step(size/bytesPerStep))
	case syntax.PLUS:
		return b.allocate(footprint(x) + footprint(y))
	case syntax.PERCENT:
		format, isText := x.(starlark.String)
		if !isText {
			return b.step(textLength(x))
		}
		size, err := b.measure(y)
		if err != nil {
			return err
		}
		return b.allocate(len(format) + product(size, 1+strings.Count(string(format), "%(")))
	case syntax.IN, syntax.NOT_IN:
		return b.search(x, y)
	}
	if _, isInt := x.(starlark.Int); !isInt && x.Type() != y.Type() {
		return nil // they are unequal, or the operation is refused, at a glance
	}
	_, err := b.measure(x, y)
	if _, isSet := x.(*starlark.Set); isSet || op == syntax.PIPE { // which hashes every member again
		size := footprint(x) + footprint(y)
		return cmp.Or(err, b.step(size/(entrySize/4)), b.allocate(min(size, MaxValue)))
	}
	return err
}

func repeats(v starlark.Value) int {
	n, isInt := v.(starlark.Int)
	if !isInt || n.Sign() < 0 {
		return 0
	}
	if small, fits := n.Int64(); fits {
		return int(min(small, MaxValue+1))
	}
	return MaxValue + 1
}

// search pays for finding needle in haystack.
func (b *budget) search(needle, haystack starlark.Value) error {
	size, err := b.measure(needle)
	if err != nil {
		return err
	}
	switch haystack.(type) {
	case *starlark.List, starlark.Tuple:
		return b.step(product(length(haystack), size) / (bytesPerStep / 4))
	}
	return b.step(textLength(haystack) / bytesPerStep)
}

// invoke pays for a call of one of Starlark's own functions or methods.
func (b *budget) invoke(builtin *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) error {
	receiver := builtin.Receiver()
	if text, ok := receiver.(starlark.String); ok {
		return b.textMethod(builtin.Name(), string(text), args, kwargs)
	}
	var err error
	switch builtin.Name() {
	case "len", "type", "bool", "range", "append", "hasattr", "getattr", "isinstance":
	case "get", "setdefault", "add", "discard":
		_, err = b.measure(args[:min(1, len(args))]...)
	case "pop", "insert":
		if _, isList := receiver.(*starlark.List); isList && len(args) > 0 {
			return b.step(footprint(receiver) / bytesPerStep)
		}
		_, err = b.measure(args[:min(1, len(args))]...)
	case "index", "remove":
		return b.search(args, receiver)
	case "list", "tuple", "reversed", "extend", "any", "all":
		return b.copy(elementSize, args)
	case "keys", "values", "clear":
		return b.copy(elementSize, starlark.Tuple{receiver})
	case "enumerate", "zip", "items":
		return b.copy(entrySize/2, append(starlark.Tuple{receiver}, args...))
	case "int", "float":
		if len(args) > 0 && textLength(args[0]) > 2*value.MaxDigits {
			return &value.LimitError{Limit: "number of digits in an integer", Max: value.MaxDigits}
		}
	default:
		return b.walk(builtin, args, kwargs)
	}
	return err
}

// copy pays for taking the elements of some collections, without looking into them.
func (b *budget) copy(each int, collections starlark.Tuple) error {
	count := 0
	for _, v := range collections {
		count += length(v)
	}
	if err := b.step(count * each / (2 * elementSize)); err != nil {
		return err
	}
	return b.allocate(count * each)
}

// walk pays for a function that may look at all of its arguments.
func (b *budget) walk(builtin *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) error {
	size, err := b.measure(everything(args, kwargs)...)
	if err != nil {
		return err
	}
	switch builtin.Name() {
	case "sorted":
		err = b.step(size / elementSize * bits.Len(uint(size/elementSize)) / 4) //nolint:gosec // not negative
	case "update":
		err = b.copy(entrySize, args)
	case "set", "dict", "union", "difference", "intersection", "symmetric_difference", "issubset", "issuperset":
		err = b.copy(entrySize, append(starlark.Tuple{builtin.Receiver()}, args...))
	}
	if err != nil {
		return err
	}
	return b.allocate(size)
}

func everything(args starlark.Tuple, kwargs []starlark.Tuple) starlark.Tuple {
	all := args[:len(args):len(args)]
	for _, pair := range kwargs {
		all = append(all, pair[1])
	}
	return all
}

// textMethod pays for a method of a string, some of which give far more than they take.
func (b *budget) textMethod(name, text string, args starlark.Tuple, kwargs []starlark.Tuple) error {
	size, err := b.measure(everything(args, kwargs)...)
	if err != nil {
		return err
	}
	argument := func(i int) (text string) {
		if i < len(args) {
			text, _ = starlark.AsString(args[i])
		}
		return text
	}
	switch name {
	case "startswith", "endswith":
		return nil
	case "join":
		if len(args) > 0 {
			size += product(len(text), length(args[0]))
		}
	case "replace":
		size = product(strings.Count(text, argument(0)), max(0, len(argument(1))-len(argument(0))))
	case "format":
		size = product(size, 1+strings.Count(text, "{")-strings.Count(text, "{}"))
	case "splitlines":
		size = 2 * elementSize * strings.Count(text, "\n")
	case "split", "rsplit":
		size = 2 * elementSize * pieces(text, argument(0))
	}
	if err := b.step(len(text) / elementSize); err != nil {
		return err
	}
	return b.allocate(len(text) + size)
}

func pieces(text, separator string) (n int) {
	if separator != "" {
		return strings.Count(text, separator)
	}
	for range strings.FieldsSeq(text) {
		n++
	}
	return n
}
