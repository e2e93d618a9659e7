package net

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

func connected(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	device, err := call.Handle(ctx)
	if err == nil {
		err = device.Ping(ctx)
	}
	if err != nil {
		call.Note(err.Error())
		return value.NewDict("out", false), proxy.ErrFailed
	}
	return value.NewDict("out", true), nil
}

func facts(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	device, err := call.Handle(ctx)
	if err != nil {
		return nil, err
	}
	f, err := device.Facts(ctx)
	return answer(value.NewDict(
		"hostname", f.Hostname, "fqdn", f.FQDN, "vendor", f.Vendor, "model", f.Model, "serial_number", f.Serial,
		"os_version", f.OSVersion, "uptime", f.Uptime.Seconds(), "interface_list", value.ListOf(f.Interfaces),
	), err)
}

func config(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	stores := []drivers.Store{drivers.Startup, drivers.Running}
	switch source := args.Text("source"); source {
	case "", "all":
	case "running", "startup":
		stores = []drivers.Store{drivers.Store(source)}
	case "candidate":
		stores = nil // no session outlives the call that opened it
	default:
		return nil, fmt.Errorf("source must be running, startup, candidate or all, not '%s'", source)
	}
	device, err := call.Handle(ctx)
	if err != nil {
		return nil, err
	}
	form := getters.ConfigForm{Full: args.Bool("full"), Sanitized: args.Bool("sanitized")}
	configs := value.NewDict("startup", "", "running", "", "candidate", "")
	for _, store := range stores {
		text, err := configIn(ctx, device, store, form)
		if err != nil {
			return answer(nil, err)
		}
		call.AddSecretsIn(text)
		configs.Set(string(store), text)
	}
	return answer(configs, nil)
}

func configIn(ctx context.Context, device *netconfig.Handle, store drivers.Store, form getters.ConfigForm) (string, error) {
	if form != (getters.ConfigForm{}) {
		return netconfig.Get(ctx, device, func(g getters.Getters, ctx context.Context) (string, error) { return g.Config(ctx, store, form) })
	}
	config, err := storedConfig(ctx, device, store)
	if err != nil {
		return "", err
	}
	return device.Trim(config), nil
}

func cli(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	encoding, err := cliEncoding(args)
	if err != nil {
		return nil, err
	}
	if args.Bool("textfsm_parse") || value.Truth(findSetting(call, "napalm_cli_textfsm_parse").value) {
		return nil, errors.New("TextFSM parsing is not supported; for structured output, give cli_kwargs={encoding: json}")
	}
	commands := make([]string, len(args.Rest))
	for i, command := range args.Rest {
		text, ok := command.(string)
		if !ok || strings.TrimSpace(text) == "" {
			return nil, fmt.Errorf("command %d must be a line of text, not %s", i+1, value.Repr(command))
		}
		commands[i] = text
		call.AddSecretsIn(text)
	}
	if _, err := call.Loader(); err != nil {
		return nil, err
	}
	outputs, err := call.Exec(ctx, commands, encoding)
	if err != nil && len(outputs) > 0 {
		err = fmt.Errorf("%w; the commands before it ran", err)
	}
	byCommand := &value.Dict{}
	for i, output := range outputs {
		if text, ok := output.(string); ok {
			call.AddSecretsIn(text)
		}
		byCommand.Set(commands[i], output)
	}
	return answer(byCommand, err)
}

func cliEncoding(args value.Bound) (drivers.Encoding, error) {
	options, err := args.Dict("cli_kwargs")
	if err != nil {
		return "", err
	}
	bound, err := value.Params{value.Optional("encoding", "text")}.Bind(value.Args{Keywords: options})
	if err != nil {
		return "", fmt.Errorf("cli_kwargs: %w", err)
	}
	encoding := drivers.Encoding(bound.Text("encoding"))
	if encoding != drivers.Text && encoding != drivers.JSON {
		return "", fmt.Errorf("cli_kwargs: encoding must be text or json, not '%s'", encoding)
	}
	return encoding, nil
}
