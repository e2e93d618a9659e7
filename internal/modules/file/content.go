package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

const contentsArguments = "'contents', 'contents_pillar', or 'contents_grains'"

// contents returns the text that the state gives other than by a source, and
// whether it gives any.
func (f managedFile) contents(ctx context.Context) (text string, given bool, err error) {
	argument, err := f.contentsArgument()
	if argument == "" {
		return "", false, err
	}
	found, label := f.call.Get(argument), argument+" "+f.call.Text(argument)
	switch argument {
	case "contents_pillar":
		found, err = f.lookUp(f.caller.Pillar(), "Pillar", found)
	case "contents_grains":
		found, err = f.lookUp(f.caller.Grains(), "Grain", found)
	default:
		label = "'contents'"
	}
	if err != nil || found == nil {
		return "", false, err
	}
	if !f.call.Bool("allow_empty") && !value.Truth(found) {
		return "", false, comment(label + " value would result in empty contents. Set allow_empty to True to allow the managed file to be empty.")
	}
	if text, err = f.asLines(found); err != nil || !f.call.Bool("template") {
		return text, true, err
	}
	text, err = f.render(ctx, tree.File{Env: f.call.Env, Path: f.call.Position.String() + ": contents", Text: text}, &value.Dict{})
	return text, true, err
}

// contentsArgument returns the one argument that gives contents, or "".
func (f managedFile) contentsArgument() (given string, err error) {
	for _, argument := range []string{"contents", "contents_pillar", "contents_grains"} {
		switch {
		case f.call.Get(argument) == nil:
		case f.call.Bool("source"):
			return "", comment("'source' cannot be used in combination with " + contentsArguments)
		case given != "":
			return "", comment("Only one of " + strings.Replace(contentsArguments, " or ", " and ", 1) + " is permitted")
		default:
			given = argument
		}
	}
	return given, nil
}

// lookUp returns what a path leads to, or the texts of a list of paths as lines.
func (f managedFile) lookUp(root *value.Dict, kind string, written any) (any, error) {
	_, isList := value.Items(written)
	var lines []string
	for _, path := range value.OneOrMany(written) {
		found, ok := data.Lookup(root, path, f.call.Text("contents_delimiter"))
		if !ok {
			return nil, comment(kind + " " + value.Str(path) + " does not exist")
		}
		if !isList {
			return found, nil
		}
		lines = append(lines, value.Str(found))
	}
	return strings.Join(lines, "\n"), nil
}

// asLines returns a value, or each item of a list, with Unix line ends.
func (f managedFile) asLines(contents any) (string, error) {
	if raw, ok := contents.(value.Bytes); ok {
		if !looksLikeText(string(raw)) {
			return string(raw), nil
		}
		contents = string(raw)
	}
	parts := value.OneOrMany(contents)
	if len(parts) == 0 {
		return "", comment("Contents specified by contents/contents_pillar/contents_grains is not a string or list of strings, " +
			"and is not binary data. SLS is likely malformed.")
	}
	var text strings.Builder
	for _, part := range parts {
		for line := range strings.Lines(unixLines(value.Str(part))) {
			text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	if !f.call.Bool("contents_newline") {
		return strings.TrimRight(text.String(), "\n"), nil
	}
	return text.String(), nil
}

func unixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// source returns the text of the state's source, rendered if it is a template.
func (f managedFile) source(ctx context.Context) (string, error) {
	url, file, err := f.findSource()
	if err != nil || !f.call.Bool("template") {
		return file.Text, err
	}
	vars := value.NewDict("name", f.path, "source", url, "user", f.call.Get("user"), "group", f.call.Get("group"), "mode", nil, "attrs", nil)
	if f.mode.given {
		vars.Set("mode", f.mode.String())
	}
	vars.Update(f.call.Extra)
	text, err := f.render(ctx, file, vars)
	return text, f.unable(err)
}

// findSource opens the source, or the first of a list that exists.
func (f managedFile) findSource() (url string, file tree.File, err error) {
	_, isList := value.Items(f.call.Get("source"))
	for _, candidate := range value.OneOrMany(f.call.Get("source")) {
		if withHash, ok := candidate.(*value.Dict); ok && withHash.Len() == 1 {
			candidate = withHash.Keys()[0]
		}
		url = value.Str(candidate)
		if file, err = f.open(url); !errors.Is(err, fs.ErrNotExist) {
			return url, file, f.unable(err)
		}
	}
	switch {
	case isList:
		return "", file, comment("Unable to manage file: none of the specified sources were found")
	case strings.HasPrefix(url, "salt://"):
		return "", file, f.unable(comment("Source file " + url + " not found in saltenv '" + f.call.Env + "'"))
	}
	return "", file, f.unable(comment("Local file source " + strings.TrimPrefix(url, "file://") + " does not exist"))
}

// open reads a file of the tree, or else one under local_dirs.
func (f managedFile) open(url string) (tree.File, error) {
	path := strings.TrimPrefix(url, "file://")
	if !strings.HasPrefix(url, "salt://") && !filepath.IsAbs(path) {
		return tree.File{}, errors.New("a source must be a salt:// URL or an absolute path; goproxy downloads nothing")
	}
	file, err := f.caller.Renderer().Files.Open(f.call.Env, url)
	if err == nil || !filepath.IsAbs(path) {
		return file, err
	}
	content, err := f.files.ReadFile(path)
	return tree.File{Env: f.call.Env, Path: path, FullPath: path, Text: string(content)}, err
}

// unable words a failure to get the source, as Salt does only in a real run.
func (f managedFile) unable(err error) error {
	if err == nil || f.call.DryRun {
		return err
	}
	return fmt.Errorf("Unable to manage file: %w", err) //nolint:staticcheck // Salt's words
}

// render runs a template with vars, under the state's defaults and context.
func (f managedFile) render(ctx context.Context, file tree.File, vars *value.Dict) (string, error) {
	engine, err := readEngine(f.call.Text("template"))
	if err != nil {
		return "", err
	}
	vars.Update(f.variables)
	output, err := f.caller.Renderer().Text(ctx, engine, file, vars)
	return output.Text, err
}

// templateVariables returns a state's context over its defaults.
func templateVariables(st proxy.StateCall) (*value.Dict, error) {
	given, err := st.Dict("context")
	if err != nil {
		return nil, comment("Context must be formed as a dict")
	}
	defaults, err := st.Dict("defaults")
	if err != nil && st.Bool("defaults") {
		return nil, comment("Defaults must be formed as a dict")
	}
	variables := defaults.Copy()
	variables.Update(given)
	return variables, nil
}
