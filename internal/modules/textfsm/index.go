package textfsm

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"goproxy/internal/modules/cp"
	"goproxy/internal/salt/tree"
	"goproxy/internal/textfsm"
	"goproxy/proxy"
	"goproxy/value"
)

func (l *library) index(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	setting := func(key string) string { return value.Text(Setting(call, key)) }
	platform := args.Text("platform")
	if platform == "" {
		grain := cmp.Or(setting("textfsm_platform_grain"), args.Text("platform_grain_name"))
		if grain == "" {
			return failure("No platform specified, no platform grain identifier configured.")
		}
		if platform = value.Text(call.Grains().Get(grain)); platform == "" {
			return failure("Unable to identify the platform name using the %s grain.", grain)
		}
	}
	dir := folder{call, args.Text("saltenv"), cmp.Or(args.Text("textfsm_path"), setting("textfsm_path"))}
	if dir.url == "" {
		return failure("No TextFSM templates path specified. Please configure in opts/pillar/function args.")
	}
	file, err := dir.open(cmp.Or(setting("textfsm_index_file"), args.Text("index_file"), "index"))
	if errors.Is(err, fs.ErrNotExist) {
		call.Note(err.Error())
		return failure("Unable to fetch from %s. Is the TextFSM path correctly specified?", dir.url)
	} else if err != nil {
		return nil, err
	}
	index, err := compiled(ctx, &l.indexes, file, textfsm.CompileIndex)
	if err != nil {
		return nil, err
	}
	text, err := input(call, args, "output")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return failure("Unable to read from %s. Please specify a valid file or text.", args.Text("output_file"))
	case err != nil:
		return nil, err
	case text == "":
		return failure("Please specify a valid output text or file")
	}
	command, column := args.Text("command"), cmp.Or(setting("textfsm_platform_column_name"), args.Text("platform_column_name"), "Platform")
	names, err := index.Find(map[string]string{textfsm.CommandColumn: command, column: platform})
	switch {
	case err != nil:
		return nil, err
	case names == nil:
		return failure(`Unable to process the output: No template found for attributes: "%s"`, value.Repr(value.NewDict(textfsm.CommandColumn, command, column, platform)))
	}
	return l.parseWithAll(ctx, dir, names, text)
}

// parseWithAll joins what several templates find in one text.
func (l *library) parseWithAll(ctx context.Context, dir folder, names []string, text string) (any, error) {
	var joined *textfsm.Table
	for _, name := range names {
		file, err := dir.open(name)
		if err != nil {
			return nil, err
		}
		template, err := compiled(ctx, &l.templates, file, textfsm.Compile)
		if err != nil {
			return nil, err
		}
		table, err := template.Parse(ctx, text)
		if err != nil {
			return nil, err
		}
		table.ItemsToText()
		if joined == nil {
			joined = table
		} else if err := joined.Join(table); err != nil {
			return nil, err
		}
	}
	return success(joined)
}

// folder is where an index and its templates are.
type folder struct {
	call         *proxy.Call
	saltenv, url string
}

func (f folder) open(name string) (tree.File, error) {
	url, saltenv, _ := strings.Cut(f.url, "?saltenv=")
	return cp.Open(f.call, cmp.Or(saltenv, f.saltenv), strings.TrimSuffix(url, "/")+"/"+name)
}
