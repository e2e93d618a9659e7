package file

import (
	"context"
	"fmt"

	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// applyTemplateFunction is Previews, so that the template may call whatever its caller may.
func applyTemplateFunction() proxy.Function {
	params := value.Map([]string{"contents", "template", "context", "defaults", "saltenv"}, value.Required)
	return proxy.Previews.Function("apply_template_on_contents", "Render a text as a template, and return the result.",
		applyTemplate, params...).With(proxy.Gathers)
}

func applyTemplate(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	engine, err := readEngine(args.Text("template"))
	if err != nil {
		return nil, err
	}
	contents, isText := args.Get("contents").(string)
	if !isText { // as from a cp.get_file_str that has found no file
		return nil, fmt.Errorf("contents must be text, not %s", value.TypeName(args.Get("contents")))
	}
	vars := &value.Dict{}
	for _, name := range []string{"defaults", "context"} {
		if !args.Bool(name) {
			continue
		}
		layer, err := args.Dict(name)
		if err != nil {
			return nil, err
		}
		if name == "defaults" {
			vars = layer // as in Salt, the caller's defaults keep the context
		} else {
			vars.Update(layer)
		}
	}
	output, err := call.Renderer().ConfigText(ctx, engine, tree.File{Env: args.Text("saltenv"), Path: "<contents>", Text: contents}, vars)
	if err != nil {
		return nil, err
	}
	// Only a load knows whether the text is config, so it is judged there.
	return call.Trace().KeepRendered(output.Traced().From(call.Trace().TextOf(contents))), nil
}

func readEngine(name string) (templates.Engine, error) {
	switch engine := templates.Engine(name); engine {
	case templates.Jinja, templates.Pongo2, templates.GoTemplate, templates.Py:
		return engine, nil
	}
	return "", comment("Specified template format " + name + " is not supported")
}
