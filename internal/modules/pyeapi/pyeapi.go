// Package pyeapi is Salt's pyeapi.get_config, pyeapi.run_commands and pyeapi.config,
// the last two also under their names in the napalm module.
//
// They reach only the call's own device, over its own connection, and config goes
// in only through the flow of net.load_config.
package pyeapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/modules/napalm"
	"goproxy/internal/textedit"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the pyeapi module.
func Module() proxy.Module {
	params := value.Params{value.Optional("config", "running-config"), value.Optional("params", nil), value.Optional("as_string", false)}
	return proxy.Module{Name: "pyeapi", Traits: proxy.Gathers, Functions: append(functions(""),
		proxy.Reads.Function("get_config", "Return the running or the startup config, as a list of lines or as one text.",
			getConfig, append(params, connectionParams()...)...),
	)}
}

// Aliases returns those of its functions that the napalm module has too.
func Aliases() proxy.Module {
	return proxy.Module{Name: "napalm", Traits: proxy.Gathers, Functions: functions("pyeapi_")}
}

func functions(prefix string) []proxy.Function {
	return []proxy.Function{{
		Name: prefix + "run_commands", Doc: "Run exec commands and return a list of their outputs. A dry run allows only commands that read.",
		Params: slices.Concat(value.Params{
			value.Rest("commands"), value.Optional("encoding", "json"), value.Optional("send_enable", true), value.Optional("test", false),
		}, connectionParams()),
		Effect: proxy.Previews, Traits: proxy.OnlyExecs, Run: runCommands,
	}, {
		Name: prefix + "config", Doc: "Render commands or a file, load the result as net.load_config does, and return the diff.",
		Params: slices.Concat(value.Optionals(nil, "commands"), napalm.LoadParams(), connectionParams()),
		Effect: proxy.Previews, Traits: proxy.Masked | proxy.LoadsTree, Run: config, Vet: vetConfig,
	}}
}

func runCommands(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if err := checkConnection(ctx, call, args); err != nil {
		return nil, err
	}
	encoding := drivers.Encoding(args.Text("encoding"))
	if encoding != drivers.Text && encoding != drivers.JSON {
		return nil, fmt.Errorf("encoding must be json or text, not '%s'", encoding)
	}
	outputs, err := napalm.Exec(ctx, call, args.Rest, encoding, "pyeapi.config")
	return value.NewList(outputs...), err
}

func getConfig(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if err := checkConnection(ctx, call, args); err != nil {
		return nil, err
	}
	command := strings.TrimSpace("show " + args.Text("config") + " " + args.Text("params"))
	outputs, err := napalm.Exec(ctx, call, []any{command}, drivers.Text, "pyeapi.config")
	if err != nil {
		return nil, err
	}
	text := value.Text(outputs[0])
	if args.Bool("as_string") {
		return strings.TrimSpace(text), nil
	}
	return value.ListOf(strings.Split(text, "\n")), nil
}

func config(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if err := checkConnection(ctx, call, args); err != nil {
		return nil, err
	}
	load, err := readLoad(call, args)
	if err != nil {
		return nil, err
	}
	before, err := runningLines(ctx, call)
	if err != nil {
		return nil, err
	}
	diff, err := load.Run(ctx, call)
	if err != nil || call.DryRun() || diff == "" {
		return diff, err
	}
	after, err := runningLines(ctx, call)
	if err != nil {
		call.Note(fmt.Sprintf("the change is committed, but the diff is the device's own, since the config could not be read again: %v", err))
		return diff, nil
	}
	return textedit.Diff(before, after), nil
}

func vetConfig(ctx context.Context, call *proxy.Call, args value.Bound) error {
	load, err := readLoad(call, args)
	if err != nil {
		return err
	}
	return load.Vet(ctx, call)
}

func readLoad(call *proxy.Call, args value.Bound) (napalm.Load, error) {
	if args.Bool("config_file") == args.Bool("commands") {
		return napalm.Load{}, errors.New("give either commands or config_file; several commands go in one list")
	}
	if args.Bool("config_file") {
		return napalm.NewLoad(call, nil, args)
	}
	return napalm.NewLoad(call, value.OneOrMany(args.Get("commands")), args)
}

// runningLines returns the lines that Salt compares, which leave out the header.
func runningLines(ctx context.Context, call *proxy.Call) ([]string, error) {
	const headerLines = 4
	device, err := call.Handle(ctx)
	if err != nil {
		return nil, err
	}
	text, err := device.Config(ctx, drivers.Running)
	call.AddSecretsIn(text)
	lines := slices.Collect(strings.Lines(strings.TrimSpace(text)))
	return lines[min(headerLines, len(lines)):], err
}
