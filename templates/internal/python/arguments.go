package python

import (
	"cmp"
	"fmt"
	"slices"

	"goproxy/value"
)

// Arguments reads the arguments of a call without allocating. Ask for each
// parameter in order; [Arguments.Done] then reports the first fault.
type Arguments struct {
	args     value.Args
	names    [8]string // of the parameters so far
	read     int
	keywords int // how many were used
	err      error
}

// Read starts reading the arguments of a call.
func Read(args value.Args) Arguments { return Arguments{args: args} }

// NoArguments fails unless the call has none.
func NoArguments(args value.Args) error {
	a := Read(args)
	return a.Done()
}

// OneArgument returns the only argument of a call.
func OneArgument(args value.Args, name string) (any, error) {
	a := Read(args)
	v := a.Value(name)
	return v, a.Done()
}

// Lookup returns the next argument, and whether it was given.
func (a *Arguments) Lookup(name string) (v any, given bool) {
	position := a.read
	a.names[position] = name
	a.read++
	if a.args.Keywords.Len() > a.keywords {
		if v, given = a.args.Keywords.Lookup(name); given {
			a.keywords++
		}
	}
	if position >= len(a.args.Positional) {
		return v, given
	}
	if given {
		a.fail(fmt.Errorf("the argument '%s' was given twice", name))
	}
	return a.args.Positional[position], true
}

// Value returns a required argument.
func (a *Arguments) Value(name string) any {
	v, given := a.Lookup(name)
	if !given {
		a.fail(fmt.Errorf("the argument '%s' is missing", name))
	}
	return v
}

// ValueOr returns an optional argument.
func (a *Arguments) ValueOr(name string, fallback any) any {
	if v, given := a.Lookup(name); given {
		return v
	}
	return fallback
}

// Text returns a required argument that must be a text.
func (a *Arguments) Text(name string) string { return a.text(name, a.Value(name)) }

// LookupText returns an optional text, and whether it was given and is not None.
func (a *Arguments) LookupText(name string) (string, bool) {
	v, _ := a.Lookup(name)
	if v == nil {
		return "", false
	}
	return a.text(name, v), true
}

// TextOr returns an optional text. None counts as absent.
func (a *Arguments) TextOr(name, fallback string) string {
	if text, given := a.LookupText(name); given {
		return text
	}
	return fallback
}

// Int returns a required argument that must be an integer.
func (a *Arguments) Int(name string) int { return a.integer(name, a.Value(name)) }

// IntOr returns an optional integer. None counts as absent.
func (a *Arguments) IntOr(name string, fallback int) int {
	if v, _ := a.Lookup(name); v != nil {
		return a.integer(name, v)
	}
	return fallback
}

// BoolOr returns the truth of an optional argument.
func (a *Arguments) BoolOr(name string, fallback bool) bool {
	truth, err := Truth(a.ValueOr(name, fallback))
	a.fail(err)
	return truth
}

// Done returns the first fault, which may be an argument that nobody asked for.
func (a *Arguments) Done() error {
	if n := len(a.args.Positional); n > a.read {
		return fmt.Errorf("%d positional arguments were given, but it takes at most %d", n, a.read)
	}
	if a.keywords < a.args.Keywords.Len() {
		for _, keyword := range a.args.Keywords.Keys() {
			if name, _ := keyword.(string); !slices.Contains(a.names[:a.read], name) {
				return fmt.Errorf("there is no argument named '%s'", value.Str(keyword))
			}
		}
	}
	return a.err
}

func (a *Arguments) text(name string, v any) string {
	text, ok := v.(string)
	if !ok {
		a.fail(fmt.Errorf("the argument '%s': %w", name, WrongType("a text", v)))
	}
	return text
}

func (a *Arguments) integer(name string, v any) int {
	n, ok := index(v)
	if !ok {
		a.fail(fmt.Errorf("the argument '%s': %w", name, WrongType("an integer", v)))
	}
	return n
}

func (a *Arguments) fail(err error) { a.err = cmp.Or(a.err, err) }
