package net

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"goproxy/internal/modules/textfsm"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

func cliParams() value.Params {
	params := value.Params{value.Rest("commands"), value.Optional("cli_kwargs", nil), value.Optional("test", false), value.Optional("textfsm_parse", false)}
	params = append(params, value.Optionals(nil, "textfsm_template", "textfsm_template_dict", "textfsm_path", "index_file", "platform_grain_name", "platform_column_name")...)
	return append(params, value.Optional("saltenv", tree.Base), value.Optional("include_empty", false), value.Optional("include_pat", nil), value.Optional("exclude_pat", nil))
}

// textParser is how net.cli turns its outputs into rows.
type textParser struct {
	args      value.Bound
	folder    string      // with an index; it wins over the templates
	templates *value.Dict // by command
}

// newTextParser returns nil if the outputs are to stay text.
func newTextParser(call *proxy.Call, args value.Bound) (*textParser, error) {
	if !args.Bool("textfsm_parse") && !value.Truth(textfsm.Setting(call, "napalm_cli_textfsm_parse")) {
		return nil, nil
	}
	given := args.Get("textfsm_template_dict")
	if !value.Truth(given) {
		given = textfsm.Setting(call, "napalm_cli_textfsm_template_dict")
	}
	templates, ok := given.(*value.Dict)
	if !ok && value.Truth(given) {
		return nil, fmt.Errorf("textfsm_template_dict must map commands to templates, and not be %s", value.TypeName(given))
	}
	return &textParser{args, cmp.Or(args.Text("textfsm_path"), value.Text(textfsm.Setting(call, "textfsm_path"))), templates}, nil
}

// parseAll returns net.cli's result. As in Salt, an output that gives no rows stays text, and the comment tells why.
func (p *textParser) parseAll(ctx context.Context, call *proxy.Call, outputs *value.Dict) (any, error) {
	parsed, comments := outputs.Copy(), []string{}
	for command, output := range outputs.All() {
		rows, comment, err := p.parse(ctx, call, value.Text(command), output)
		if err != nil {
			return nil, fmt.Errorf("the commands ran, but the output of '%s' was not parsed: %w", command, err)
		}
		if value.Truth(rows) {
			parsed.Set(command, rows)
		} else if comment != "" {
			comments = append(comments, comment)
		}
	}
	return value.NewDict("out", parsed, "result", true, "comment", strings.Join(comments, "\n")), nil
}

func (p *textParser) parse(ctx context.Context, call *proxy.Call, command string, output any) (rows any, comment string, _ error) {
	run := func(function string, keywords ...any) (*value.Dict, error) {
		result, err := call.Call(ctx, function, value.Args{Keywords: value.NewDict(append(keywords, "saltenv", p.args.Get("saltenv"))...)})
		dict, _ := result.(*value.Dict)
		return dict, err
	}
	unable := "Unable to process the output from " + command
	text, isText := output.(string)
	switch template := cmp.Or(value.Text(p.templates.Get(command)), p.args.Text("textfsm_template")); {
	case isText && p.folder != "":
		result, err := run("textfsm.index", "command", command, "output", strings.TrimSpace(text), "textfsm_path", p.folder, "index_file", p.args.Get("index_file"),
			"platform_grain_name", cmp.Or(p.args.Text("platform_grain_name"), "os"), "platform_column_name", p.args.Get("platform_column_name"))
		if !value.Truth(result.Get("result")) {
			return nil, fmt.Sprintf("%s: %s.", unable, result.Get("comment")), err
		}
		return result.Get("out"), `Processing "` + command + `" didn't fail, but didn't return anything either. Dumping raw.`, err
	case isText && template != "":
		result, err := run("textfsm.extract", "template_path", template, "raw_text", text)
		if !value.Truth(result.Get("result")) {
			return nil, fmt.Sprintf("%s: %s", unable, result.Get("comment")), err
		}
		return result.Get("out"), "", err
	}
	return nil, unable + ".", nil
}
