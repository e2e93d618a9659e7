package napalm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/suggest"
	"goproxy/proxy"
	"goproxy/value"
)

// netmikoFunctions use the device's own connection, where Salt logs in over SSH.
func netmikoFunctions() []proxy.Function {
	commands, options := value.Rest("commands"), value.Extra("kwargs")
	return []proxy.Function{{
		Name: "netmiko_commands", Doc: "Run exec commands and return a list of their texts. A dry run allows only commands that read.",
		Params: value.Params{commands, value.Optional("test", false), options},
		Effect: proxy.Previews, Traits: proxy.Gathers | proxy.OnlyExecs, Run: netmikoCommands,
	}, {
		Name: "netmiko_config", Doc: "Render commands or a file, load the result as net.load_config does, and return the diff.",
		Params: slices.Concat(value.Params{commands}, LoadParams(), value.Params{value.Optional("commit", false), options}),
		Effect: proxy.Previews, Traits: proxy.Gathers | proxy.Masked | proxy.LoadsTree, Run: netmikoConfig, Vet: vetNetmikoConfig,
	}}
}

// checkTerminalOptions passes those that only tell netmiko how to read a terminal. Any other may be a mistyped test.
func checkTerminalOptions(options *value.Dict) error {
	ignored := []string{
		"auto_find_prompt", "cmd_verify", "delay_factor", "exit_config_mode", "expect_string", "max_loops",
		"normalize", "read_timeout", "strip_command", "strip_prompt", "use_textfsm",
	}
	for key, v := range options.All() {
		name := value.Str(key)
		if name == "config_mode_command" {
			if !slices.Contains([]string{"", "configure", "configure terminal", "configure exclusive", "configure private"}, value.Text(v)) {
				return fmt.Errorf("config_mode_command cannot be '%s': goproxy opens the config session itself", value.Text(v))
			}
		} else if !slices.Contains(ignored, name) {
			return fmt.Errorf("there is no argument '%s'%s", name, suggest.Question(name, append(ignored, "test")))
		}
	}
	return nil
}

func netmikoCommands(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if err := checkTerminalOptions(args.Extra); err != nil || len(args.Rest) == 0 {
		return &value.List{}, err
	}
	outputs, err := Exec(ctx, call, args.Rest, drivers.Text, "napalm.netmiko_config")
	// netmiko cuts off the prompt, and the line break before it.
	return value.ListOf(value.Map(outputs, func(output any) string { return strings.TrimSuffix(value.Text(output), "\n") })), err
}

func netmikoConfig(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	load, err := netmikoLoad(call, args)
	if err != nil {
		return nil, err
	}
	driver, _, err := call.Login(ctx)
	if err != nil {
		return nil, err
	}
	if driver.Name == "junos" { // elsewhere, a line takes effect as it is typed
		load.keywords.Set("commit", args.Get("commit"))
		if !args.Bool("commit") && !call.DryRun() {
			call.Note("without commit=True, napalm.netmiko_config commits nothing on Junos; the text waits for net.commit or net.discard_config")
		}
	}
	return load.Run(ctx, call)
}

func vetNetmikoConfig(ctx context.Context, call *proxy.Call, args value.Bound) error {
	load, err := netmikoLoad(call, args)
	if err != nil {
		return err
	}
	return load.Vet(ctx, call)
}

func netmikoLoad(call *proxy.Call, args value.Bound) (Load, error) {
	if err := checkTerminalOptions(args.Extra); err != nil {
		return Load{}, err
	}
	return NewLoad(call, args.Rest, args)
}
