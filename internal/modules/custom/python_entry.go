package custom

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"goproxy/internal/python"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

func docOf(f *python.Function) string { return cmp.Or(f.Doc, "Defined in "+f.Module.Shown+".") }

func takes(f *python.Function, name string) bool {
	return slices.ContainsFunc(f.Params, func(p value.Param) bool { return p.Name() == name && !p.IsRest() && !p.IsExtra() })
}

func pythonFunction(f *python.Function) proxy.Function {
	return proxy.Function{
		Name: f.Name, Doc: docOf(f), Params: f.Params, Effect: proxy.Previews, Traits: proxy.Masked, Python: f,
		Run: func(ctx context.Context, call *proxy.Call, bound value.Bound) (any, error) {
			args := bound.Passed
			if call.IsJobItself() && bound.Extra != nil {
				args.Keywords = args.Keywords.Copy()
				args.Keywords.Update(call.Published())
			}
			return judged(call.RunPython(ctx, python.Request{Function: f, Args: args}))
		},
	}
}

func pythonState(f *python.Function) proxy.State {
	return proxy.State{
		Name: f.Name, Doc: docOf(f), Params: f.Params, Effect: proxy.Previews, Python: f,
		Run: func(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
			tx := call.Transaction()
			var dropped error
			if tx != nil {
				dropped = tx.Err()
			}
			returned, err := call.WithTestOption(st.DryRun).RunPython(ctx, python.Request{Function: f, Args: stateArgs(f, st), Globals: stateGlobals(st)})
			if err != nil {
				return state.Result{}, err
			}
			result, err := stateResult(returned)
			switch {
			case err != nil:
				return result, &templates.Error{Position: f.At, Err: err}
			case tx != nil && tx.Err() != dropped && result.Outcome != state.Failed: //nolint:errorlint // each failure is a new error
				return result, fmt.Errorf("one of its loads has failed: %w", tx.Err())
			}
			return result, nil
		},
	}
}

// stateArgs returns a state's arguments as Salt passes them: the required ones by position.
func stateArgs(f *python.Function, st proxy.StateCall) value.Args {
	args := value.Args{Keywords: st.Args.Copy()}
	for _, param := range f.Params {
		if !param.IsRequired() {
			break
		}
		given, _ := args.Keywords.Delete(param.Name())
		args.Positional = append(args.Positional, given)
	}
	if st.OwnEnv && takes(f, "saltenv") {
		args.Keywords.Set("saltenv", st.Env)
	}
	return args
}

func stateGlobals(st proxy.StateCall) *value.Dict {
	module, function, _ := strings.Cut(st.Function, ".")
	low := value.NewDict("state", module, "fun", function, "__id__", st.ID, "__sls__", st.SLS, "__env__", st.Env)
	low.Update(st.Args.Clone())
	return value.NewDict("__env__", st.Env, "__low__", low)
}

// pythonGrains returns the functions of the grains modules that a Salt proxy loads.
func pythonGrains(modules []*python.Module, files []python.File) (all []proxy.Module) {
	for _, m := range modules {
		if extmods.Kind(m.Kind) != extmods.Grains || !m.IsForProxies() {
			continue
		}
		mayReadPillar := func(f python.File) bool {
			isOwn := f.Name == m.File || path.Base(m.File) == "__init__.py" && strings.HasPrefix(f.Name, path.Dir(m.File)+"/")
			return isOwn && strings.Contains(f.Text, "pillar")
		}
		module := proxy.Module{GrainsReadPillar: slices.ContainsFunc(files, mayReadPillar)}
		for _, f := range m.Functions {
			if _, err := f.Params.Bind(grainsArgs(f, nil)); err == nil { // Salt passes over a helper, too
				module.Grains = append(module.Grains, grainsOf(f))
			}
		}
		all = append(all, module)
	}
	return all
}

func grainsArgs(f *python.Function, grains *value.Dict) value.Args {
	args := &value.Dict{}
	if takes(f, "grains") {
		args.Set("grains", grains)
	}
	if takes(f, "proxy") {
		args.Set("proxy", python.Proxy)
	}
	return value.Args{Keywords: args}
}

func grainsOf(f *python.Function) proxy.Grains {
	return func(ctx context.Context, call *proxy.Call) (*value.Dict, error) {
		if names, _, err := call.LoadPython(f.Module); len(names) == 0 {
			return nil, err
		}
		returned, err := call.RunPython(ctx, python.Request{Function: f, Args: grainsArgs(f, call.Grains())})
		grains, _ := returned.(*value.Dict) // Salt passes over anything else
		return grains, err
	}
}

func pythonReturner(m *python.Module, name string) proxy.Returner {
	run := func(f *python.Function) runner {
		return func(ctx context.Context, call *proxy.Call, args ...any) error {
			names, reason, err := call.LoadPython(m)
			if err == nil && !slices.Contains(names, name) {
				return fmt.Errorf("%w: %s: __virtual__ returned False: %s", proxy.ErrRefused, m.Shown, reason)
			}
			if err == nil {
				_, err = call.RunPython(ctx, python.Request{Function: f, Args: value.Args{Positional: args}})
			}
			return err
		}
	}
	returner := proxy.Returner{Name: name, Effect: proxy.Previews, Source: m.Shown, Python: true}
	for _, f := range m.Functions {
		addToReturner(&returner, f.Name, docOf(f), run(f))
	}
	return returner
}
