package jinja

import (
	"context"
	"strings"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// isFunctionName reports whether name has the form "module.function".
func isFunctionName(name string) bool { return strings.Contains(name, ".") }

// saltName returns the function that object[key] would be, if object is salt or one of its modules.
func saltName(object, key any) (string, bool) {
	name, ok := key.(string)
	switch object := object.(type) {
	case saltFunctions:
		return name, ok
	case saltModule:
		return object.name + "." + name, ok
	}
	return "", false
}

// saltFunctions is the variable salt.
type saltFunctions struct {
	render *render
}

func (saltFunctions) TypeName() string { return "salt" }
func (saltFunctions) String() string   { return "<Salt functions>" }

func (s saltFunctions) has(key any) bool {
	name, ok := key.(string)
	return ok && s.render.request.Ask(name)
}

// Attribute implements [python.Attributes].
func (s saltFunctions) Attribute(name string) (any, bool) {
	switch {
	case isFunctionName(name):
		return saltFunction{render: s.render, name: name}, s.has(name)
	case name == "get":
		return &function{"salt.get", s.get}, true
	}
	return saltModule{s.render, name}, true
}

func (s saltFunctions) get(args value.Args) (any, error) {
	read := python.Read(args)
	name, fallback := read.Text("key"), read.ValueOr("default", nil)
	if err := read.Done(); err != nil || !s.has(name) {
		return fallback, err
	}
	return saltFunction{render: s.render, name: name}, nil
}

// saltModule is the first half of salt.module.function.
type saltModule struct {
	render *render
	name   string
}

func (saltModule) TypeName() string { return "module" }
func (m saltModule) String() string { return "<Salt module " + m.name + ">" }

// Attribute implements [python.Attributes].
func (m saltModule) Attribute(name string) (any, bool) {
	name = m.name + "." + name
	return saltFunction{render: m.render, name: name}, m.render.request.Ask(name)
}

type saltFunction struct {
	render  *render
	name    string
	foreign engine.Foreign // is called in the place of a name, unless it is nil
}

func (saltFunction) TypeName() string { return "function" }
func (s saltFunction) String() string { return "<function " + s.name + ">" }

// Call implements [python.Callable].
func (s saltFunction) Call(ctx context.Context, args value.Args) (_ any, err error) {
	defer catch(&err)
	s.render.spend(functionCost)
	for i, v := range args.Positional {
		args.Positional[i] = s.argument(v, i == 1)
	}
	for key, v := range args.Keywords.All() {
		args.Keywords.Set(key, s.argument(v, key == "default"))
	}
	if s.foreign != nil {
		return s.render.request.CallForeign(ctx, s.foreign, args)
	}
	return s.render.request.Call(ctx, s.name, args)
}

// argument keeps undefined values from functions, which would take them for data.
// Only the default of a look-up may be one: it comes back unread, or not at all.
func (s saltFunction) argument(v any, isDefault bool) any {
	if python.Is[python.Undefined](v) && (!isDefault || !s.isLookup()) {
		return must(python.Str(v))
	}
	return python.Listed(v)
}

func (s saltFunction) isLookup() bool {
	return s.name == "pillar.get" || s.name == "grains.get" || s.name == "config.get"
}
