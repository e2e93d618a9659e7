// Package textfsm is Salt's textfsm module: it turns a command's text into rows, by the user's templates.
//
// As in Salt, a missing input is a result whose `result` is False, and a text that a template refuses is an error.
package textfsm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/modules/cp"
	"goproxy/internal/salt/tree"
	"goproxy/internal/textfsm"
	"goproxy/proxy"
	"goproxy/value"
)

// library keeps what has been compiled, so that a fleet pays for a file once.
type library struct {
	templates lazy.Cache[version, *textfsm.Template]
	indexes   lazy.Cache[version, *textfsm.Index]
}

// version is a file with one text.
type version struct{ path, text string }

// Module returns the textfsm module.
func Module() proxy.Module {
	l := &library{}
	l.templates.Limit, l.indexes.Limit = 256, 8
	saltenv := value.Optional("saltenv", tree.Base)
	indexParams := append(value.Params{value.Required("command")},
		value.Optionals(nil, "platform", "platform_grain_name", "platform_column_name", "output", "output_file", "textfsm_path", "index_file")...)
	return proxy.Module{Name: "textfsm", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("extract", "Turn a text into rows with a TextFSM template.",
			l.extract, value.Required("template_path"), value.Optional("raw_text", nil), value.Optional("raw_text_file", nil), saltenv),
		proxy.Reads.Function("index", "Turn a command's output into rows with the TextFSM templates that an index names for it.",
			l.index, append(indexParams, saltenv, value.Optional("include_empty", false), value.Optional("include_pat", nil), value.Optional("exclude_pat", nil))...),
	}}
}

func (l *library) extract(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	url := args.Text("template_path")
	file, err := cp.Open(call, args.Text("saltenv"), url)
	if errors.Is(err, fs.ErrNotExist) {
		return failure("Unable to read the TextFSM template from %s", url)
	} else if err != nil {
		return nil, err
	}
	template, err := compiled(ctx, &l.templates, file, textfsm.Compile)
	if err != nil {
		return failure("Unable to parse the TextFSM template from %s: %v", url, err)
	}
	text, err := input(call, args, "raw_text")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return failure("Unable to read from %s. Please specify a valid input file or text.", args.Text("raw_text_file"))
	case err != nil:
		return nil, err
	case text == "":
		return failure("Please specify a valid input file or text.")
	}
	table, err := template.Parse(ctx, text)
	if err != nil {
		return nil, err
	}
	return success(table)
}

func compiled[T any](ctx context.Context, cache *lazy.Cache[version, T], file tree.File, compile func(path, text string) (T, error)) (T, error) {
	return cache.Get(ctx, version{file.Path, file.Text}, func() (T, error) { return compile(file.Path, file.Text) })
}

// input returns the text in the argument NAME, or else that of the file in NAME_file.
func input(call *proxy.Call, args value.Bound, name string) (string, error) {
	text, isText := args.Get(name).(string)
	if !isText && args.Bool(name) {
		return "", fmt.Errorf("%s must be text, not %s", name, value.TypeName(args.Get(name)))
	}
	if url := args.Text(name + "_file"); text == "" && url != "" {
		file, err := cp.Open(call, args.Text("saltenv"), url)
		if err != nil {
			return "", err
		}
		text = file.Text
	}
	addSecrets(call, text)
	return text, nil
}

// addSecrets has a text's secrets masked wherever they stand, since a cell no longer shows the line that it came from.
func addSecrets(call *proxy.Call, text string) {
	call.AddSecretsIn(text)
	masked := call.Mask(text)
	if masked == text {
		return
	}
	shown := map[string]bool{}
	for word := range strings.FieldsSeq(masked) {
		shown[word] = true
	}
	for word := range strings.FieldsSeq(text) {
		if !shown[word] {
			call.AddSecret(strings.Trim(word, `";`))
		}
	}
}

func success(table *textfsm.Table) (any, error) {
	return value.NewDict("result", true, "comment", "", "out", table.Rows()), nil
}

func failure(format string, args ...any) (any, error) {
	return value.NewDict("result", false, "comment", fmt.Sprintf(format, args...), "out", nil), proxy.ErrFailed
}

// Setting returns a top-level key of the configuration, or else of pillar.
func Setting(call *proxy.Call, key string) any {
	if v := call.Config().Opts.Get(key); value.Truth(v) {
		return v
	}
	return call.Pillar().Get(key)
}
