// Package environ is the part of Salt's environ module that reads. The
// environment is that of the process which runs the job, and all devices share it.
package environ

import (
	"context"

	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the environ module.
func Module() proxy.Module {
	fallback := value.Optional("default", "")
	return proxy.Module{Name: "environ", Traits: proxy.Confidential | proxy.Masked | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("get", "Return an environment variable, or default if it is not set.", get, value.Required("key"), fallback),
		proxy.Reads.Function("has_value", "Tell whether an environment variable is set, or whether it has this value.",
			hasValue, value.Required("key"), value.Optional("value", nil)),
		proxy.Reads.Function("item", "Return some environment variables, by name.", item, value.Required("keys"), fallback),
		proxy.Reads.Function("items", "Return all environment variables, by name.", items),
	}}
}

// lookUp returns a variable's text, or else fallback.
func lookUp(call *proxy.Call, name string, fallback any) (any, error) {
	text, isSet, err := call.Source().Secrets().Variable(name)
	if !isSet {
		return fallback, err
	}
	if name != "PWD" { // the working folder, and no password
		call.AddSecretsNamedIn(value.NewDict(name, text))
	}
	return text, err
}

func get(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	name, isText := args.Get("key").(string)
	if !isText {
		return false, nil
	}
	return lookUp(call, name, args.Get("default"))
}

func hasValue(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	name, _ := args.Get("key").(string)
	found, err := lookUp(call, name, nil)
	return found != nil && (args.Get("value") == nil || value.Equal(found, args.Get("value"))), err
}

func item(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return variables(call, value.Map(value.OneOrMany(args.Get("keys")), value.Str), args.Get("default"))
}

func items(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return variables(call, call.Source().Secrets().VariableNames(), "")
}

func variables(call *proxy.Call, names []string, fallback any) (*value.Dict, error) {
	byName := &value.Dict{}
	for _, name := range names {
		found, err := lookUp(call, name, fallback)
		if err != nil {
			return nil, err
		}
		byName.Set(name, found)
	}
	return byName, nil
}
