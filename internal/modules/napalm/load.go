package napalm

import (
	"context"
	"errors"

	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// Load is a call of the net module that loads config.
type Load struct {
	function string
	keywords *value.Dict
}

// LoadParams are those that [NewLoad] reads, beside the commands.
func LoadParams() value.Params {
	return value.Params{
		value.Optional("config_file", nil), value.Optional("template_engine", "jinja"),
		value.Optional("context", nil), value.Optional("defaults", nil), value.Optional("saltenv", "base"), value.Optional("test", false),
	}
}

// NewLoad returns the load of some config commands, or else of the file that the arguments name.
func NewLoad(call *proxy.Call, commands []any, args value.Bound) (Load, error) {
	fileKey, textKey := "filename", "text"
	l := Load{"net.load_config", value.NewDict("saltenv", args.Get("saltenv"), "test", args.Get("test"))}
	if args.Bool("template_engine") {
		l.function, fileKey, textKey = "net.load_template", "template_name", "template_source"
		l.keywords.Set("skip_verify", true) // Salt has no parameter for a hash here.
		for _, name := range []string{"template_engine", "context", "defaults"} {
			l.keywords.Set(name, args.Get(name))
		}
	}
	switch {
	case args.Bool("config_file") == (len(commands) > 0):
		return Load{}, errors.New("give either commands or config_file")
	case args.Bool("config_file"):
		l.keywords.Set(fileKey, args.Get("config_file"))
		return l, nil
	}
	lines, err := readCommands(call, commands)
	l.keywords.Set(textKey, call.Trace().Keep(templates.JoinTexts(value.Map(lines, call.Trace().TextOf), "\n")))
	return l, err
}

// Run makes the load, and returns its diff.
func (l Load) Run(ctx context.Context, call *proxy.Call) (diff string, _ error) {
	answer, err := call.Call(ctx, l.function, value.Args{Keywords: l.keywords})
	if err != nil {
		return "", err
	}
	loaded, _ := answer.(*value.Dict)
	if !value.Truth(loaded.Get("result")) {
		return "", errors.New(value.Str(loaded.Get("comment")))
	}
	return value.Text(loaded.Get("diff")), nil
}

// Vet returns why the load would be refused, as far as that is known without the device.
func (l Load) Vet(ctx context.Context, call *proxy.Call) error {
	return call.VetCall(ctx, l.function, value.Args{Keywords: l.keywords})
}
