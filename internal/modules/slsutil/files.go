package slsutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

func renderer(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if args.Bool("path") == args.Bool("string") {
		return nil, errors.New("give either 'path' or 'string'")
	}
	vars := args.Extra.Copy()
	if given, _ := vars.Delete("context"); value.Truth(given) {
		more, ok := given.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("the argument 'context' must be a mapping, not %s", data.Describe(given))
		}
		vars.Update(more)
	}
	r := call.Renderer()
	env, _ := args.Extra.Get("saltenv").(string)
	file := tree.File{Env: env, Path: "<string>", Text: args.Text("string")}
	if args.Bool("path") {
		var err error
		if file, err = r.Files.Open(env, args.Text("path")); errors.Is(err, fs.ErrNotExist) {
			call.Note(fmt.Sprintf("slsutil.renderer gives an empty mapping, as in Salt: %v", err))
			return &value.Dict{}, nil
		} else if err != nil {
			return nil, err
		}
	}
	doc, err := r.Pipe(ctx, file, args.Text("default_renderer"), vars)
	return doc.Value, err
}

// presence tests a name, exactly as written, in one environment.
type presence func(files *tree.Snapshot, env, name string) bool

func hasPath(files *tree.Snapshot, env, name string) bool {
	return files.HasFile(env, name) || files.HasDir(env, name)
}

func exists(present presence) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		return present(call.Renderer().Files, args.Text("saltenv"), args.Text("path")), nil
	}
}

func findup(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	files, env, start := call.Renderer().Files, args.Text("saltenv"), path.Clean(args.Text("startpath"))
	if start != "." && !hasPath(files, env, start) {
		return nil, fmt.Errorf("the starting path %q is not in the file roots", start)
	}
	names := value.OneOrMany(args.Get("filenames"))
	for dir := start; ; dir = path.Dir(dir) {
		for _, name := range names {
			if found := path.Join(dir, value.Str(name)); hasPath(files, env, found) {
				return found, nil
			}
		}
		if dir == "." {
			return nil, fmt.Errorf("%s is neither in %q nor in a folder above it", value.Repr(args.Get("filenames")), start)
		}
	}
}
