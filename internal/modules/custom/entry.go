package custom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

func (m member) doc() string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(m.Doc())) {
		lines = append(lines, strings.TrimRight(strings.TrimPrefix(line, "    "), " \t\n"))
	}
	if len(lines) == 0 {
		return "Defined in " + m.Position().Filename() + "."
	}
	return strings.Join(lines, "\n")
}

// params returns the signature. Starlark lists *args after the keyword-only parameters.
func (m member) params() (params value.Params) {
	named := m.NumParams()
	var extra value.Params
	if m.HasKwargs() {
		named--
		name, _ := m.Param(named)
		extra = value.Params{value.Extra(name)}
	}
	if m.HasVarargs() {
		named--
	}
	for i := range named {
		name, _ := m.Param(i)
		param := value.Required(name)
		if fallback := m.ParamDefault(i); fallback != nil {
			shown, _ := (&budget{}).export(fallback) // only for show, so None will do for a function
			param = value.Optional(name, shown)
		}
		params = append(params, param)
	}
	if m.HasVarargs() {
		name, _ := m.Param(named)
		params = slices.Insert(params, named-m.NumKwonlyParams(), value.Rest(name))
	}
	return append(params, extra...)
}

// unbind returns the arguments that were given, and leaves defaults to Starlark.
func unbind(params value.Params, bound value.Bound) value.Args {
	args := value.Args{Keywords: &value.Dict{}}
	byPosition := len(bound.Rest) > 0
	for _, param := range params {
		switch name := param.Name(); {
		case param.IsRest():
			args.Positional, byPosition = append(args.Positional, bound.Rest...), false
		case param.IsExtra():
			args.Keywords.Update(bound.Extra)
		case byPosition:
			args.Positional = append(args.Positional, bound.Get(name))
		case bound.Given(name):
			args.Keywords.Set(name, bound.Get(name))
		}
	}
	return args
}

func (m member) asFunction() proxy.Function {
	params := m.params()
	return proxy.Function{
		Name: m.name, Doc: m.doc(), Params: params, Effect: proxy.Previews, Traits: proxy.Masked,
		Run: func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
			return judged(newCall(ctx, call).run(m, unbind(params, args)))
		},
	}
}

// judged fails a function by the keys by which Salt tells that one has failed.
func judged(result any, err error) (any, error) {
	if dict, _ := result.(*value.Dict); err == nil && (dict.Get("result") == false || dict.Get("success") == false) {
		err = proxy.ErrFailed
	}
	return result, err
}

func (m member) asState() proxy.State {
	params := m.params()
	return proxy.State{
		Name: m.name, Doc: m.doc(), Params: params, Effect: proxy.Previews,
		Run: func(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
			c := newCall(ctx, call)
			c.dryRun = st.DryRun
			returned, err := c.run(m, unbind(params, st.Bound))
			if err != nil {
				return state.Result{}, err
			}
			result, err := stateResult(returned)
			if err != nil {
				return result, errorAt(m.Function, err)
			}
			if c.onlyPreviewed && result.Outcome == state.Succeeded {
				call.NotePreview()
			}
			return result, nil
		},
	}
}

// stateResult reads the dict that a state function returns.
func stateResult(returned any) (result state.Result, err error) {
	dict, _ := returned.(*value.Dict)
	dict = dict.Copy()
	for _, key := range []string{"name", "result", "changes", "comment"} {
		if !dict.Has(key) {
			return result, fmt.Errorf("a state must return a dict with name, result, changes and comment, but '%s' is missing", key)
		}
	}
	outcome, _ := dict.Delete("result")
	changes, _ := dict.Delete("changes")
	comment, _ := dict.Delete("comment")
	switch outcome {
	case true:
		result.Outcome = state.Succeeded
	case nil:
		result.Outcome = state.Pending
	case false:
	default:
		return result, fmt.Errorf("a state's result must be True, False or None, not %s", value.TypeName(outcome))
	}
	if result.Changes, _ = changes.(*value.Dict); result.Changes == nil {
		return result, fmt.Errorf("a state's changes must be a dict, not %s", value.TypeName(changes))
	}
	result.Comment, result.Extra = strings.Join(value.Strs(value.OneOrMany(comment)), "\n"), dict
	return result, nil
}

// grains calls a grains function. As in Salt, it may ask for the arguments grains and proxy.
func (m member) grains(ctx context.Context, call *proxy.Call) (*value.Dict, error) {
	args := &value.Dict{}
	for i := range m.NumParams() {
		switch name, _ := m.Param(i); name {
		case "grains":
			args.Set(name, call.Grains())
		case "proxy":
			args.Set(name, nil)
		}
	}
	returned, err := newCall(ctx, call).run(m, value.Args{Keywords: args})
	grains, isDict := returned.(*value.Dict)
	if !isDict && returned != nil {
		err = errorAt(m.Function, fmt.Errorf("a grains function must return a dict, not %s; start a helper's name with '_'", value.TypeName(returned)))
	}
	return grains, err
}

func asReturner(name string, top templates.Position, members []member) (proxy.Returner, error) {
	returner := proxy.Returner{Name: name, Effect: proxy.Previews, Source: top.File}
	for _, m := range members {
		if _, err := m.params().Bind(value.Args{Positional: []any{nil}}); err != nil && m.name == "returner" {
			return returner, errorAt(m.Function, errors.New("returner must take one argument, the job's return"))
		}
		addToReturner(&returner, m.name, m.doc(), func(ctx context.Context, call *proxy.Call, args ...any) error {
			_, err := newCall(ctx, call).run(m, value.Args{Positional: args})
			return err
		})
	}
	if returner.RunInJob == nil {
		return returner, &templates.Error{Position: top, Err: errors.New("a returner's file must define returner(ret)")}
	}
	return returner, nil
}

// runner calls a function of a returner's file.
type runner func(ctx context.Context, call *proxy.Call, args ...any) error

func addToReturner(returner *proxy.Returner, name, doc string, run runner) {
	switch name {
	case "returner":
		returner.Doc = doc
		returner.RunInJob = func(ctx context.Context, call *proxy.Call, result proxy.Result) error {
			return run(ctx, call, result.SaltReturn())
		}
		return
	case "save_load": // a Salt master calls it for each return of a job that it did not start
		returner.SaveLoad = func(ctx context.Context, call *proxy.Call, result proxy.Result) error {
			load := result.SaltReturn()
			load.Update(value.NewDict("arg", load.Get("fun_args"), "tgt", result.Device, "tgt_type", "glob"))
			return run(ctx, call, result.JID, load)
		}
	}
	returner.Others = append(returner.Others, name)
}
