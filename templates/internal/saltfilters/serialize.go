package saltfilters

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func serializerFilters() family {
	f := family{
		"json":                    filters.Pure(formatJSON),
		"tojson":                  filters.Pure(toJSON),
		"yaml":                    filters.Pure(func(v any, args value.Args) (string, error) { return formatYAML(v, args, true) }),
		"dict_to_sls_yaml_params": filters.Pure(slsParams),
		"xml":                     filters.Plain(formatXML),
		"python":                  filters.Plain(filters.Pretty),
		"load_yaml":               on(bodyData, value.ParseYAML),
		"load_json":               on(bodyData, value.ParseJSON),
		"load_text":               filters.Plain(func(v any) (any, error) { return body(v), nil }),
	}
	for name, filter := range f {
		f[name] = passingUndefined(filter)
	}
	f["yaml_encode"] = filters.Plain(yamlEncode)
	f["yaml_dquote"] = on(python.Str, doubleQuoted)
	f["yaml_squote"] = on(python.Str, singleQuoted)
	return f
}

func formatJSON(v any, args value.Args) (string, error) {
	a := python.Read(args)
	style := value.JSONStyle{SortKeys: a.BoolOr("sort_keys", true)}
	if err := cmp.Or(setIndent(&style, a.ValueOr("indent", nil)), a.Done()); err != nil {
		return "", err
	}
	return value.FormatJSON(v, style)
}

func toJSON(v any, args value.Args) (string, error) {
	a := python.Read(args)
	indent, separators := a.ValueOr("indent", nil), a.ValueOr("separators", nil)
	style := value.JSONStyle{SortKeys: a.BoolOr("sort_keys", false), ASCII: a.BoolOr("ensure_ascii", true)}
	if err := cmp.Or(setIndent(&style, indent), setSeparators(&style, separators), a.Done()); err != nil {
		return "", err
	}
	text, err := value.FormatJSON(v, style)
	for _, unsafe := range "<>&'" {
		if err == nil {
			text, err = python.Replace(text, string(unsafe), fmt.Sprintf(`\u%04x`, unsafe), -1)
		}
	}
	return text, err
}

func setIndent(style *value.JSONStyle, indent any) (err error) {
	if style.Multiline = indent != nil; style.Multiline {
		style.Indent, err = filters.Margin("indent", indent)
	}
	return err
}

func setSeparators(style *value.JSONStyle, separators any) error {
	if separators == nil {
		return nil
	}
	comma, colon, _ := python.Unpair(separators)
	style.Comma, _ = comma.(string)
	style.Colon, _ = colon.(string)
	if style.Comma == "" || style.Colon == "" {
		return errors.New("the argument 'separators' must be two texts")
	}
	return nil
}

func formatYAML(v any, args value.Args, flowByDefault bool) (string, error) {
	a := python.Read(args)
	flow := a.ValueOr("flow_style", flowByDefault)
	if err := cmp.Or(a.Done(), python.Usable(flow)); err != nil {
		return "", err
	}
	style := value.YAMLStyle{SortKeys: true, KeepOrdered: true}
	if flow == nil {
		style.Flow = value.FlowLeaves
	} else if value.Truth(flow) {
		style.Flow = value.Flow
	}
	text, err := value.FormatYAML(v, style)
	return strings.TrimSuffix(strings.TrimFunc(text, python.IsSpace), "\n..."), err
}

func slsParams(v any, args value.Args) (string, error) {
	d, err := asDict(v)
	if err != nil {
		return "", err
	}
	params := &value.List{}
	for name, argument := range d.All() {
		params.Append(value.NewDict(name, argument))
	}
	return formatYAML(params, args, false)
}

// body returns the text of an imported template, and any other value as it is.
func body(v any) any {
	if module, ok := v.(value.Object); ok && !python.Is[python.Undefined](v) {
		return module.String()
	}
	return v
}

func bodyData(v any) (string, error) { return asData(body(v)) }
