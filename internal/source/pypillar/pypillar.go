// Package pypillar is the external pillars that the users' own modules in _pillar give.
package pypillar

import (
	"context"
	"fmt"
	"slices"

	"goproxy/internal/python"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/fields"
	"goproxy/internal/source/external"
	"goproxy/templates"
	"goproxy/value"
)

// entryPoint is the function that Salt calls.
const entryPoint = "ext_pillar"

// Opener returns what opens an entry of a kind that some of the modules may have.
func Opener(kind string, modules []extmods.Python) func(context.Context, *external.Host, fields.Field) (external.Pillar, error) {
	anyText := func(test func(string) bool) bool {
		return slices.ContainsFunc(modules, func(module extmods.Python) bool {
			file, err := module.Read()
			return err != nil || test("#!py\n"+file.Text)
		})
	}
	return func(_ context.Context, _ *external.Host, f fields.Field) (external.Pillar, error) {
		readEntry := func(ctx context.Context, q external.Query) (*value.Dict, error) {
			found, err := read(ctx, kind, f.Value, q)
			if err != nil {
				return nil, fmt.Errorf("%w%.0w", err, external.ErrModule) // %.0w prints nothing
			}
			return found, nil
		}
		return func() external.PillarView { return external.PillarView{Read: readEntry, AnyText: anyText} }, nil
	}
}

func read(ctx context.Context, kind string, settings any, q external.Query) (*value.Dict, error) {
	renderer := q.Renderer()
	runner, opts := renderer.Python, renderer.Opts.Copy()
	for key, v := range renderer.Config.MasterOnly().All() {
		if !opts.Has(key) {
			opts.Set(key, value.Clone(v))
		}
	}
	modules, err := runner.PythonModules(ctx, python.Kind(extmods.Pillar))
	if err != nil {
		return nil, err
	}
	module := modules[kind]
	if module == nil || module.Function(entryPoint) == nil { // Salt goes on without the data
		err := fmt.Errorf("no module in _pillar has loaded under this name with a function %s; see its __virtual__, or restart the daemon if it is new", entryPoint)
		if !q.HasDeviceGrains {
			err = fmt.Errorf("%w%.0w", err, external.ErrTooEarly) // its __virtual__ may go by those
		}
		return nil, err
	}
	function := module.Function(entryPoint)
	returned, err := runner.RunPython(ctx, python.Request{
		Function: function, Args: arguments(q, value.Clone(settings)), Variables: map[python.Variable]*value.Dict{python.Opts: opts},
	})
	found, isMapping := returned.(*value.Dict)
	if err == nil && !isMapping && returned != nil {
		err = &templates.Error{Position: function.At, Err: fmt.Errorf("%s must return a mapping, not %s", entryPoint, data.Describe(returned))}
	}
	return found.Clone(), err // it may be the very pillar that it is merged into
}

// arguments spreads a mapping or a list, as Salt does.
func arguments(q external.Query, settings any) value.Args {
	args := value.Args{Positional: []any{q.ID, q.Pillar}}
	switch settings := settings.(type) {
	case *value.Dict:
		args.Keywords = settings
	case *value.List:
		args.Positional = append(args.Positional, settings.Items...)
	default:
		args.Positional = append(args.Positional, settings)
	}
	return args
}
