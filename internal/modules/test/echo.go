package test

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/proxy"
	"goproxy/value"
)

// echoFunctions are the functions that give their arguments back.
func echoFunctions() []proxy.Function {
	everything := value.Params{value.Rest("args"), value.Extra("kwargs")}
	return []proxy.Function{{
		Name: "echo", Doc: "Return the argument.",
		Params: value.Params{value.Required("text")},
		Run:    pure(func(args value.Bound) (any, error) { return args.Get("text"), nil }),
	}, {
		Name: "outputter", Doc: "Return the argument, to show how it is printed.",
		Params: value.Params{value.Required("data")},
		Run:    pure(func(args value.Bound) (any, error) { return args.Get("data"), nil }),
	}, {
		Name: "kwarg", Doc: "Return the keyword arguments.",
		Params: value.Params{value.Extra("kwargs")},
		Run:    pure(func(args value.Bound) (any, error) { return args.Extra, nil }),
	}, {
		Name: "arg", Doc: "Return the arguments as they arrived.",
		Params: everything, Run: pure(arg),
	}, {
		Name: "arg_clean", Doc: "Return the arguments, less the keywords that start with two underscores.",
		Params: everything, Run: pure(argClean),
	}, {
		Name: "arg_repr", Doc: "Return the arguments as Python prints them.",
		Params: everything, Run: pure(argRepr),
	}, {
		Name: "arg_type", Doc: "Return the types of the arguments.",
		Params: everything, Run: pure(argType),
	}}
}

func arg(args value.Bound) (any, error) {
	return value.NewDict("args", value.Tuple(args.Rest), "kwargs", args.Extra), nil
}

func argClean(args value.Bound) (any, error) {
	for _, key := range args.Extra.Keys() {
		if strings.HasPrefix(value.Str(key), "__") {
			args.Extra.Delete(key)
		}
	}
	return arg(args)
}

func argRepr(args value.Bound) (any, error) {
	return value.NewDict("args", value.Repr(value.Tuple(args.Rest)), "kwargs", value.Repr(args.Extra)), nil
}

func argType(args value.Bound) (any, error) {
	class := func(v any) string { return "<class '" + value.TypeName(v) + "'>" }
	positional, keywords := &value.List{}, &value.Dict{}
	for _, v := range args.Rest {
		positional.Append(class(v))
	}
	for key, v := range args.Extra.All() {
		keywords.Set(key, class(v))
	}
	return value.NewDict("args", positional, "kwargs", keywords), nil
}

// failures are the functions that templates call to stop a render.
func failures() []proxy.Function {
	return []proxy.Function{{
		Name: "exception", Doc: "Fail with a message.",
		Params: value.Params{value.Optional("message", "Test Exception")},
		Run:    pure(func(args value.Bound) (any, error) { return nil, errors.New(args.Text("message")) }),
	}, {
		Name: "raise_exception", Doc: "Fail with the name of an exception, and its arguments.",
		Params: value.Params{value.Required("name"), value.Rest("args"), value.Extra("kwargs")},
		Run:    pure(raiseException),
	}, {
		Name: "assertion", Doc: "Fail unless the argument is true.",
		Params: value.Params{value.Required("assertion")}, Run: pure(assertion),
	}}
}

func raiseException(args value.Bound) (any, error) {
	words := append([]string{args.Text("name")}, value.Strs(args.Rest)...)
	return nil, errors.New(strings.Join(words, ": "))
}

func assertion(args value.Bound) (any, error) {
	if !args.Bool("assertion") {
		return nil, fmt.Errorf("the assertion is %s", value.Repr(args.Get("assertion")))
	}
	return nil, nil
}
