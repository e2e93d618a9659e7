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
	return []proxy.Function{
		proxy.Reads.Function("echo", "Return the argument.",
			pure(func(args value.Bound) (any, error) { return args.Get("text"), nil }), value.Required("text")),
		proxy.Reads.Function("outputter", "Return the argument, to show how it is printed.",
			pure(func(args value.Bound) (any, error) { return args.Get("data"), nil }), value.Required("data")),
		proxy.Reads.Function("kwarg", "Return the keyword arguments.",
			pure(func(args value.Bound) (any, error) { return args.Extra, nil }), value.Extra("kwargs")),
		proxy.Reads.Function("arg", "Return the arguments as they arrived.", pure(arg), everything...),
		proxy.Reads.Function("arg_clean", "Return the arguments, less the keywords that start with two underscores.", pure(argClean), everything...),
		proxy.Reads.Function("arg_repr", "Return the arguments as Python prints them.", pure(argRepr), everything...),
		proxy.Reads.Function("arg_type", "Return the types of the arguments.", pure(argType), everything...),
	}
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
	return []proxy.Function{
		proxy.Reads.Function("exception", "Fail with a message.",
			pure(func(args value.Bound) (any, error) { return nil, errors.New(args.Text("message")) }), value.Optional("message", "Test Exception")),
		proxy.Reads.Function("raise_exception", "Fail with the name of an exception, and its arguments.",
			pure(raiseException), value.Required("name"), value.Rest("args"), value.Extra("kwargs")),
		proxy.Reads.Function("assertion", "Fail unless the argument is true.", pure(assertion), value.Required("assertion")),
	}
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
