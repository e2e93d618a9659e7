package slsutil

import (
	"context"
	"fmt"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// maxIndent is the widest indentation of serialized text.
const maxIndent = 1000

func serialize(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	switch name := args.Text("serializer"); name {
	case "json":
		return writeJSON(args.Get("obj"), args.Extra)
	case "yaml":
		return writeYAML(args.Get("obj"), args.Extra)
	default:
		return nil, unknownSerializer(name)
	}
}

func deserialize(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	var text string
	switch given := args.Get("stream_or_string").(type) {
	case string:
		text = given
	case value.Bytes:
		text = string(given)
	default:
		return nil, fmt.Errorf("the argument 'stream_or_string' must be text, not %s", data.Describe(given))
	}
	switch name := args.Text("serializer"); name {
	case "json":
		return value.ParseJSON(text)
	case "yaml":
		doc, err := value.ReadYAML(text)
		if err != nil {
			return nil, err
		}
		origin := func(line int) templates.Position {
			return templates.Position{File: "<slsutil.deserialize>", Line: line}
		}
		return templates.Reading{Text: call.Trace().TextOf(text), Document: doc, Parse: value.ReadYAML, Origin: origin}.Follow(call.Trace()), nil
	default:
		return nil, unknownSerializer(name)
	}
}

func unknownSerializer(name string) error {
	return fmt.Errorf("there is no serializer %q: goproxy has json and yaml", name)
}

func writeJSON(v any, options *value.Dict) (string, error) {
	var style value.JSONStyle
	for name, option := range options.All() {
		width, isNumber := option.(int)
		pair, _ := value.Items(option)
		switch {
		case option == nil:
		case name == "sort_keys":
			style.SortKeys = value.Truth(option)
		case name == "ensure_ascii":
			style.ASCII = value.Truth(option)
		case name == "indent" && !isNumber:
			style.Multiline, style.Indent = true, value.Str(option)
		case name == "indent" && width <= maxIndent:
			style.Multiline, style.Indent = true, strings.Repeat(" ", max(width, 0))
		case name == "separators" && len(pair) == 2:
			style.Comma, style.Colon = value.Str(pair[0]), value.Str(pair[1])
		default:
			return "", badOption(name, option, "indent, separators, sort_keys and ensure_ascii")
		}
	}
	return value.FormatJSON(v, style)
}

func writeYAML(v any, options *value.Dict) (string, error) {
	style := value.YAMLStyle{Flow: value.FlowLeaves, SortKeys: true, ASCII: true}
	for name, option := range options.All() {
		number, isNumber := option.(int)
		switch {
		case option == nil:
		case name == "default_flow_style" && value.Truth(option):
			style.Flow = value.Flow
		case name == "default_flow_style":
			style.Flow = value.Block
		case name == "sort_keys":
			style.SortKeys = value.Truth(option)
		case name == "allow_unicode":
			style.ASCII = !value.Truth(option)
		case name == "indent" && isNumber:
			style.Indent = number
		case name == "width" && isNumber:
			style.Width = number
		default:
			return "", badOption(name, option, "default_flow_style, indent, width, sort_keys and allow_unicode")
		}
	}
	text, err := value.FormatYAML(v, style)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n..."), err
}

func badOption(name, option any, known string) error {
	return fmt.Errorf("the serializer cannot take %s=%s: its options are %s", name, value.Repr(option), known)
}
