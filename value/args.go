package value

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// Args are the arguments of one call, as the caller gave them.
type Args struct {
	Positional []any
	Keywords   *Dict // keyed by string; may be nil
	// Written, if it is set, has the arguments of a command line in which YAML changed a
	// value, as they would be had each such value been quoted. See [Misread].
	Written *Args
}

// Param is one parameter of a function. [Required], [Optional], [Rest] and
// [Extra] make them.
type Param struct {
	name     string
	kind     paramKind
	fallback any
}

type paramKind int

const (
	required paramKind = iota
	optional
	rest
	extra
)

// Required is a parameter that every call must give.
func Required(name string) Param { return Param{name: name, kind: required} }

// Optional is a parameter with a default. Each call gets its own copy of that.
func Optional(name string, fallback any) Param {
	return Param{name: name, kind: optional, fallback: fallback}
}

// Optionals are parameters that have the same default.
func Optionals(fallback any, names ...string) (params Params) {
	for _, name := range names {
		params = append(params, Optional(name, fallback))
	}
	return params
}

// Rest collects further positional arguments, like Python's *args.
// Parameters after it can only be given by keyword.
func Rest(name string) Param { return Param{name: name, kind: rest} }

// Extra collects further keyword arguments, like Python's **kwargs.
func Extra(name string) Param { return Param{name: name, kind: extra} }

// Name returns the parameter's name.
func (p Param) Name() string { return p.name }

// Default returns a copy of an [Optional] parameter's default, and nil for any other.
func (p Param) Default() any { return Clone(p.fallback) }

// IsRequired reports whether [Required] made the parameter.
func (p Param) IsRequired() bool { return p.kind == required }

// IsRest reports whether [Rest] made the parameter.
func (p Param) IsRest() bool { return p.kind == rest }

// IsExtra reports whether [Extra] made the parameter.
func (p Param) IsExtra() bool { return p.kind == extra }

// String returns the parameter as a Python signature would show it.
func (p Param) String() string {
	switch p.kind {
	case optional:
		return p.name + "=" + Repr(p.fallback)
	case rest:
		return "*" + p.name
	case extra:
		return "**" + p.name
	default:
		return p.name
	}
}

// Params is the signature of a function.
type Params []Param

// String returns the signature as Python would show it, without the brackets.
func (params Params) String() string {
	return strings.Join(Map(params, Param.String), ", ")
}

// Bind matches the arguments of a call to the parameters, by Python's rules.
func (params Params) Bind(args Args) (Bound, error) {
	b := Bound{Passed: args, params: params, slots: make([]slot, len(params))}
	if err := b.bindPositional(args.Positional); err != nil {
		return Bound{}, err
	}
	if err := b.bindKeywords(args.Keywords); err != nil {
		return Bound{}, err
	}
	for i, p := range params {
		switch {
		case b.slots[i].given:
		case p.kind == required:
			return Bound{}, fmt.Errorf("the argument '%s' is missing", p.name)
		case p.kind == optional:
			b.slots[i].value = p.Default()
		}
	}
	return b, nil
}

// Bound are a call's arguments, by the names of their parameters.
// Asking for a name that is not in the signature is a bug, and panics.
type Bound struct {
	Passed Args  // as the caller gave them
	Rest   []any // what a [Rest] parameter collected
	Extra  *Dict // what an [Extra] parameter collected; nil without one

	params Params
	slots  []slot
}

type slot struct {
	value any
	given bool
}

// Get returns an argument, or its default.
func (b Bound) Get(name string) any { return b.slot(name).value }

// Given reports whether the caller gave an argument.
func (b Bound) Given(name string) bool { return b.slot(name).given }

// Bool returns the truth of an argument.
func (b Bound) Bool(name string) bool { return Truth(b.Get(name)) }

// Text returns an argument as it would print, or "" for None.
func (b Bound) Text(name string) string { return Text(b.Get(name)) }

// Int returns an argument that must be an integer.
func (b Bound) Int(name string) (int, error) {
	switch v := b.Get(name).(type) {
	case int:
		return v, nil
	case bool:
		return boolInt(v), nil
	case *big.Int:
		return 0, fmt.Errorf("the argument '%s' is too large", name)
	default:
		return 0, fmt.Errorf("the argument '%s' must be an integer, not %s", name, TypeName(v))
	}
}

// Dict returns an argument that must be a dict, or nil for None.
func (b Bound) Dict(name string) (*Dict, error) {
	v := b.Get(name)
	d, ok := v.(*Dict)
	if !ok && v != nil {
		return nil, fmt.Errorf("the argument '%s' must be a mapping, not %s", name, TypeName(v))
	}
	return d, nil
}

func (b Bound) slot(name string) slot {
	i := b.position(name)
	if i < 0 {
		panic("value: no parameter is named " + name)
	}
	return b.slots[i]
}

// position finds the single-valued parameter of a name, or returns -1.
func (b Bound) position(name any) int {
	return slices.IndexFunc(b.params, func(p Param) bool { return p.name == name && p.kind <= optional })
}

func (b *Bound) bindPositional(positional []any) error {
	for i, v := range positional {
		if i == len(b.params) || b.params[i].kind == extra {
			return fmt.Errorf("%d positional arguments were given, but it takes at most %d", len(positional), i)
		}
		if b.params[i].kind == rest {
			b.Rest = slices.Clip(positional[i:])
			break
		}
		b.slots[i] = slot{value: v, given: true}
	}
	return nil
}

func (b *Bound) bindKeywords(keywords *Dict) error {
	if slices.ContainsFunc(b.params, func(p Param) bool { return p.kind == extra }) {
		b.Extra = &Dict{}
	}
	for name, v := range keywords.All() {
		switch i := b.position(name); {
		case i >= 0 && b.slots[i].given:
			return fmt.Errorf("the argument '%s' was given twice", name)
		case i >= 0:
			b.slots[i] = slot{value: v, given: true}
		case b.Extra != nil:
			b.Extra.Set(name, v)
		default:
			return fmt.Errorf("there is no argument named '%s'", Str(name))
		}
	}
	return nil
}
