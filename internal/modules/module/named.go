package module

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// runNamed calls the function that the state's name gives, as in the older syntax.
func runNamed(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	name := st.Text("name")
	params, ok := signature(call, name)
	subject := "Module function " + name
	switch {
	case !ok:
		return state.Result{Comment: subject + " is not available"}, nil
	case st.DryRun:
		return state.Result{Outcome: state.Pending, Comment: subject + " is set to execute"}, nil
	}
	written := st.Extra.Copy()
	args, err := takeArguments(params, written)
	if err != nil {
		return state.Result{}, err
	}
	written.Delete("sfun")
	for _, key := range written.Keys() {
		call.Note(fmt.Sprintf("%s: '%s' in '%s' is not a parameter of %s, and is ignored; further keywords go under kwargs",
			st.Position, value.Str(key), st.ID, name))
	}
	result, ok, err := invoke(ctx, call, name, args)
	if err != nil {
		return state.Result{Comment: subject + " threw an exception. Exception: " + cause(name, err)}, nil
	}
	report := state.Result{Comment: subject + " executed", Changes: value.NewDict("ret", result)}
	if ok {
		report.Outcome = state.Succeeded
	}
	return report, nil
}

// takeArguments removes from written what a function's parameters ask for.
func takeArguments(params value.Params, written *value.Dict) (value.Args, error) {
	args := value.Args{Keywords: &value.Dict{}}
	var missing []string
	for _, param := range params {
		key := keyOf(param)
		v, given := written.Delete(key)
		switch {
		case !given && param.IsRequired():
			missing = append(missing, key)
		case !given:
		case param.IsRest():
			rest, isList := value.Items(v)
			if !isList {
				return args, fmt.Errorf("'%s' must be a list.", key) //nolint:staticcheck,revive // Salt's words
			}
			args.Positional = append(takeLeading(params, args.Keywords), rest...)
		case param.IsExtra():
			if err := addKeywords(args.Keywords, key, v); err != nil {
				return args, err
			}
		default:
			args.Keywords.Set(param.Name(), v)
		}
	}
	if len(missing) > 0 {
		return args, fmt.Errorf("The following arguments are missing: %s", strings.Join(missing, " ")) //nolint:staticcheck // Salt's words
	}
	// Many functions name the keywords that their twins in Salt collect.
	if v, given := written.Delete("kwargs"); given {
		return args, addKeywords(args.Keywords, "kwargs", v)
	}
	return args, nil
}

// keyOf returns the key that gives a parameter. Those that a state has itself take a prefix.
func keyOf(param value.Param) string {
	if slices.Contains([]string{"name", "names", "fun", "state", "saltenv"}, param.Name()) {
		return "m_" + param.Name()
	}
	return param.Name()
}

// takeLeading removes from keywords the arguments that stand before the rest.
func takeLeading(params value.Params, keywords *value.Dict) (leading []any) {
	for _, param := range params[:slices.IndexFunc(params, value.Param.IsRest)] {
		v, given := keywords.Delete(param.Name())
		if !given {
			v = param.Default()
		}
		leading = append(leading, v)
	}
	return leading
}

func addKeywords(keywords *value.Dict, key string, v any) error {
	further, ok := v.(*value.Dict)
	if !ok {
		return fmt.Errorf("'%s' must be a dict.", key) //nolint:staticcheck,revive // Salt's words
	}
	for name, v := range further.All() {
		if keywords.Has(name) {
			return fmt.Errorf("the argument '%s' is given twice, once under %s", value.Str(name), key)
		}
		keywords.Set(name, v)
	}
	return nil
}
