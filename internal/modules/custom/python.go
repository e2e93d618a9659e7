package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/python"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/templates"
)

// loadPython starts the configuration's interpreter on the Python among the sources. The first
// of the modules that it returns holds the pool.
func (l *loader) loadPython(ctx context.Context, snapshot *source.Snapshot, sources []extmods.Source) ([]proxy.Module, error) {
	cfg := snapshot.Config()
	gathered, err := gather(cfg, l.files(snapshot), sources)
	if err != nil {
		return nil, err
	}
	pool, err := python.Start(ctx, cfg.Python, gathered.Code)
	if err != nil {
		return nil, explainStart(cfg, err)
	}
	modules := []proxy.Module{{Python: &proxy.Python{Pool: pool, Changed: gathered.loaded.changedIn(l.files)}}}
	// As in Salt, a file that has a module's name is asked before those that only claim it.
	for _, isOwnName := range []bool{true, false} {
		for _, m := range pool.Modules() {
			for _, name := range m.Names {
				if (name == m.Name) == isOwnName {
					module, fault := l.pythonModule(cfg, m, name)
					modules, err = append(modules, module), errors.Join(err, fault)
				}
			}
		}
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	return append(modules, pythonGrains(pool.Modules())...), nil
}

// explainStart says which setting is at fault, or how to go on without a module.
func explainStart(cfg *config.Config, err error) error {
	if _, is := errors.AsType[*python.InterpreterError](err); is {
		return &config.Error{Position: cfg.PositionOf(config.PythonKey), Err: fmt.Errorf("%s: %w", config.PythonKey, err)}
	}
	joined, is := err.(interface{ Unwrap() []error })
	if !is {
		return err
	}
	var faults []error
	for _, fault := range joined.Unwrap() {
		broken, isImport := errors.AsType[*python.ImportError](fault)
		if at, _ := errors.AsType[*templates.Error](fault); isImport && broken.File != "" {
			cause := at.Error()[len(at.Position.String()+": "):]
			fault = cfg.Refuse(config.Unread{Name: stemOf(broken.Spec) + ".py", Position: at.Position, Cause: cause})
		}
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}

func stemOf(spec python.Spec) string { return "_" + string(spec.Kind) + "/" + spec.Name }

// pythonModule returns the entries that a module has under one of its names.
func (l *loader) pythonModule(cfg *config.Config, m *python.Module, name string) (module proxy.Module, err error) {
	module = proxy.Module{Name: name, Port: stemOf(m.Spec), Traits: proxy.Gathers | proxy.LoadsTree}
	if extmods.Kind(m.Kind) == extmods.Returners && m.Function("returner") != nil {
		module.Returners = []proxy.Returner{pythonReturner(m, name)}
		return module, l.mayTake(cfg, proxy.ReturnerKind, name, m.Function("returner"))
	}
	kind, hasEntries := map[python.Kind]proxy.Kind{python.Modules: proxy.FunctionKind, python.States: proxy.StateKind}[m.Kind]
	for _, f := range m.Functions {
		switch full := name + "." + f.Name; {
		case !hasEntries, m.Importable != "" && l.builtin.Has(kind, full): // ours stands in for Salt's own
		case kind == proxy.StateKind:
			module.States, err = append(module.States, pythonState(f)), cmp.Or(err, l.mayTake(cfg, kind, full, f))
		default:
			module.Functions, err = append(module.Functions, pythonFunction(f)), cmp.Or(err, l.mayTake(cfg, kind, full, f))
		}
	}
	return module, err
}

// mayTake refuses a name that Starlark has, or that of a built-in function on which the safety of a change rests.
func (l *loader) mayTake(cfg *config.Config, kind proxy.Kind, name string, f *python.Function) error {
	if first, taken := l.owners[claim{kind, name}]; taken {
		return &templates.Error{Position: f.At, Err: fmt.Errorf("the %s '%s' is already defined at %s", kind, name, first)}
	}
	if !l.builtin.Has(kind, name) {
		return nil
	}
	entry, _ := l.builtin.Entry(kind, name)
	if module, _, _ := strings.Cut(name, "."); !entry.Has(proxy.Settles) && !slices.Contains([]string{"state", "rollout"}, module) {
		return nil
	}
	return cfg.Refuse(config.Unread{
		Name: stemOf(f.Module.Spec) + ".py", Position: f.At,
		Cause: fmt.Sprintf("this would replace the built-in %s '%s', which goproxy needs to make a change safely or to undo one", kind, name),
	})
}
