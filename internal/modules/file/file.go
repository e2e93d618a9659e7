// Package file is the part of Salt's file module and states that network trees
// use: rendering to local files, and looking at them.
//
// It reaches only the folders under local_dirs, and replaces files atomically.
// An argument that it cannot honour fails the state before anything is written.
package file

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"goproxy/internal/localfs"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the file module.
func Module() proxy.Module {
	path := value.Params{value.Required("path")}
	return proxy.Module{Name: "file", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("file_exists", "Tell whether a path under local_dirs is a regular file.", exists(fs.FileMode.IsRegular), path...),
		proxy.Reads.Function("directory_exists", "Tell whether a path under local_dirs is a folder.", exists(fs.FileMode.IsDir), path...),
		proxy.Reads.Function("read", "Return the content of a file under local_dirs.", read, value.Required("path"), value.Optional("binary", false)),
		proxy.Reads.Function("join", "Join the parts of a path. An absolute part starts it afresh.", join, value.Rest("args")),
		proxy.Reads.Function("basename", "Return what follows the last slash of a path.", basename, path...),
		proxy.Reads.Function("dirname", "Return what comes before the last slash of a path.", dirname, path...),
		applyTemplateFunction(),
	}, States: []proxy.State{
		proxy.Previews.State("managed", "Make a file under local_dirs hold a source, a rendered template or the given contents.",
			managed, managedParams()...),
		proxy.Previews.State("directory", "Make a folder under local_dirs exist.", directory, directoryParams()...),
	}}
}

// lookAt describes what is at path, or returns nil if nothing is.
func lookAt(files localfs.FS, path string) (fs.FileInfo, error) {
	info, err := files.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

func exists(isKind func(fs.FileMode) bool) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		info, err := lookAt(localfs.New(call.Config()), args.Text("path"))
		return info != nil && isKind(info.Mode()), err
	}
}

func read(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	content, err := localfs.New(call.Config()).ReadFile(args.Text("path"))
	if err != nil || args.Bool("binary") {
		return value.Bytes(content), err
	}
	text, err := value.DecodeText(content)
	return unixLines(text), err
}

func join(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	var joined strings.Builder
	for _, part := range args.Rest {
		text := value.Str(part)
		if strings.HasPrefix(text, "/") {
			joined.Reset()
		} else if joined.Len() > 0 && !strings.HasSuffix(joined.String(), "/") {
			joined.WriteByte('/')
		}
		joined.WriteString(text)
	}
	return joined.String(), nil
}

func basename(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	path := args.Text("path")
	return path[strings.LastIndexByte(path, '/')+1:], nil
}

func dirname(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	path := args.Text("path")
	dir := path[:strings.LastIndexByte(path, '/')+1]
	if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
		return trimmed, nil
	}
	return dir, nil
}
