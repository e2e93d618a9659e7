// Package pyeapi is Salt's pyeapi.run_commands and pyeapi.config, also under
// their names in the napalm module.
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
	"goproxy/internal/textedit"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// Module returns the pyeapi module.
func Module() proxy.Module {
	return proxy.Module{Name: "pyeapi", Traits: proxy.Gathers, Functions: functions("")}
}

// Aliases returns the same functions as part of the napalm module.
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
		Params: slices.Concat(value.Params{
			value.Optional("commands", nil), value.Optional("config_file", nil), value.Optional("template_engine", "jinja"),
			value.Optional("context", nil), value.Optional("defaults", nil), value.Optional("saltenv", "base"), value.Optional("test", false),
		}, connectionParams()),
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
	commands, err := readCommands(call, args.Rest)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(commands, configures); i >= 0 {
		return nil, fmt.Errorf("nothing was run, since command %d starts with configure; give config to pyeapi.config", i+1)
	}
	outputs, err := call.Exec(ctx, commands, encoding)
	switch {
	case err != nil && len(outputs) > 0:
		return nil, fmt.Errorf("%w; the commands before it ran", err)
	case err != nil:
		return nil, err
	}
	for _, output := range outputs {
		if text, ok := output.(string); ok {
			call.AddSecretsIn(text)
		}
	}
	return value.NewList(outputs...), nil
}

// configures reports whether a line has a configure command in it, however abbreviated.
func configures(line string) bool {
	for command := range strings.SplitSeq(strings.ToLower(line), ";") {
		words := strings.Fields(command)
		if len(words) > 1 && (words[0] == "run" || words[0] == "do") {
			words = words[1:]
		}
		if len(words) > 0 && abbreviates(words[0], "configure") {
			return true
		}
	}
	return false
}

func abbreviates(word, keyword string) bool { return strings.HasPrefix(keyword, word) }

func readCommands(call *proxy.Call, items []any) ([]string, error) {
	if len(items) == 0 {
		return nil, errors.New("no command was given")
	}
	commands := make([]string, len(items))
	for i, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, fmt.Errorf("command %d must be text, not %s", i+1, value.TypeName(item))
		}
		call.AddSecretsIn(text)
		commands[i] = text
	}
	return commands, nil
}

func config(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if err := checkConnection(ctx, call, args); err != nil {
		return nil, err
	}
	loader, keywords, err := loadCall(call, args)
	if err != nil {
		return nil, err
	}
	before, err := runningLines(ctx, call)
	if err != nil {
		return nil, err
	}
	answer, err := call.Call(ctx, loader, value.Args{Keywords: keywords})
	if err != nil {
		return nil, err
	}
	loaded, _ := answer.(*value.Dict)
	if !value.Truth(loaded.Get("result")) {
		return nil, errors.New(value.Str(loaded.Get("comment")))
	}
	if call.DryRun() || loaded.Get("diff") == "" {
		return loaded.Get("diff"), nil
	}
	after, err := runningLines(ctx, call)
	if err != nil {
		call.Note(fmt.Sprintf("the change is committed, but the diff is the device's own, since the config could not be read again: %v", err))
		return loaded.Get("diff"), nil
	}
	return textedit.Diff(before, after), nil
}

func vetConfig(ctx context.Context, call *proxy.Call, args value.Bound) error {
	loader, keywords, err := loadCall(call, args)
	if err != nil {
		return err
	}
	return call.VetCall(ctx, loader, value.Args{Keywords: keywords})
}

// loadCall turns the arguments of pyeapi.config into a call of the net module.
func loadCall(call *proxy.Call, args value.Bound) (function string, keywords *value.Dict, err error) {
	fileKey, textKey := "filename", "text"
	function, keywords = "net.load_config", value.NewDict("saltenv", args.Get("saltenv"), "test", args.Get("test"))
	if args.Bool("template_engine") {
		function, fileKey, textKey = "net.load_template", "template_name", "template_source"
		keywords.Set("skip_verify", true) // Salt has no parameter for a hash here.
		for _, name := range []string{"template_engine", "context", "defaults"} {
			keywords.Set(name, args.Get(name))
		}
	}
	switch {
	case args.Bool("config_file") == args.Bool("commands"):
		return "", nil, errors.New("give either commands or config_file; several commands go in one list")
	case args.Bool("config_file"):
		keywords.Set(fileKey, args.Get("config_file"))
		return function, keywords, nil
	}
	commands, err := readCommands(call, value.OneOrMany(args.Get("commands")))
	texts := value.Map(commands, call.Trace().TextOf)
	keywords.Set(textKey, call.Trace().Keep(templates.JoinTexts(texts, "\n")))
	return function, keywords, err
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
