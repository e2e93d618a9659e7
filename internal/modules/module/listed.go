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

// listed is one function in the newer syntax.
type listed struct {
	key    string // NAME, or NAME:LABEL so that a state can call it twice
	name   string
	params value.Params
}

// runListed calls each function in turn. As in Salt, one whose result tells of
// a failure does not keep the next from being called.
func runListed(ctx context.Context, call *proxy.Call, st proxy.StateCall, keys []string) state.Result {
	var functions []listed
	var known, unknown []string
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ":")
		if params, ok := signature(call, name); ok {
			functions, known = append(functions, listed{key, name, params}), append(known, name)
		} else {
			unknown = append(unknown, name)
		}
	}
	unavailable, planned := sentence("Unavailable function%s: %s.", unknown), ""
	if st.DryRun {
		planned = sentence("Function%s %s to be executed.", known)
	}
	switch {
	case unavailable != "":
		return state.Result{Comment: strings.TrimSpace(unavailable + " " + planned)}
	case st.DryRun:
		return state.Result{Outcome: state.Pending, Comment: planned}
	}
	return callAll(ctx, call, functions, st.Extra)
}

// sentence fills a format with a plural mark and some names. Salt's mark is "True".
func sentence(format string, names []string) string {
	switch len(names) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(format, "", names[0])
	}
	return fmt.Sprintf(format, "True", strings.Join(names, ", "))
}

func callAll(ctx context.Context, call *proxy.Call, functions []listed, written *value.Dict) state.Result {
	var failures, successes []string
	changes := &value.Dict{}
	for _, f := range functions {
		args, err := f.arguments(written.Get(f.key))
		if err != nil {
			failures = append(failures, fmt.Sprintf("'%s' failed: %v", f.key, err))
			continue
		}
		result, ok, err := invoke(ctx, call, f.name, args)
		if err != nil {
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", f.key, cause(f.name, err)))
			break
		}
		switch {
		case ok:
			successes = append(successes, f.key+": "+summary(result, "Success"))
			changes.Set(f.key, result)
		case result == false:
			failures = append(failures, fmt.Sprintf("'%s': False", f.key))
		default:
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", f.key, summary(result, "(error message N/A)")))
		}
	}
	result := state.Result{Comment: strings.Join(slices.Concat(failures, successes), ", "), Changes: changes}
	if len(failures) == 0 {
		result.Outcome = state.Succeeded
	}
	return result
}

// cause returns an error's message without the function's name in front.
func cause(function string, err error) string {
	return strings.TrimPrefix(err.Error(), function+": ")
}

// summary is a mapping's comment, or any other result whole.
func summary(result any, fallback string) string {
	mapping, isMapping := result.(*value.Dict)
	if !isMapping {
		return value.Str(result)
	}
	if comment, ok := mapping.Lookup("comment"); ok {
		return value.Str(comment)
	}
	return fallback
}

// arguments reads a function's list, in which mappings give keywords and all
// else is positional. The first of a repeated keyword wins.
func (f listed) arguments(written any) (value.Args, error) {
	args := value.Args{Keywords: &value.Dict{}}
	items, isList := value.Items(written)
	if !isList && value.Truth(written) {
		return args, fmt.Errorf("its arguments must be a list, not %s; start each with '- '", value.TypeName(written))
	}
	for _, item := range slices.Backward(items) {
		if keywords, ok := item.(*value.Dict); ok {
			args.Keywords.Update(keywords)
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	slices.Reverse(args.Positional)
	var missing []string
	for i, param := range f.params {
		if param.IsRequired() && i >= len(args.Positional) && !args.Keywords.Has(param.Name()) {
			missing = append(missing, param.Name())
		}
	}
	if len(missing) > 0 {
		return args, fmt.Errorf("Missing arguments: %s", strings.Join(missing, ", ")) //nolint:staticcheck // Salt's words
	}
	_, err := f.params.Bind(args)
	return args, err
}
