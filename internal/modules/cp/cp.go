// Package cp is the part of Salt's cp module that reads the file roots. No path
// leads outside them and local_dirs.
package cp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"goproxy/internal/localfs"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the cp module.
func Module() proxy.Module {
	saltenv, prefix := value.Optional("saltenv", nil), value.Optional("prefix", "")
	return proxy.Module{Name: "cp", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("get_file_str", "Return the text of a file in the file roots, or False if there is none.",
			getFileStr, value.Required("path"), saltenv),
		proxy.Reads.Function("stat_file", "Return the permissions of a file in the file roots or under local_dirs, or None if there is none.",
			statFile, value.Required("path"), saltenv, value.Optional("octal", true)),
		proxy.Reads.Function("list_master", "List the files in the file roots whose names start with prefix.",
			listing((*tree.Snapshot).Names), saltenv, prefix),
		proxy.Reads.Function("list_master_dirs", "List the folders in the file roots whose names start with prefix.",
			listing((*tree.Snapshot).Dirs), saltenv, prefix),
		proxy.Reads.Function("list_states", "List the names of the SLS files in the file roots.", listStates, saltenv),
		proxy.Reads.Function("envs", "List the environments of the file roots.", envs),
	}}
}

func environment(call *proxy.Call, args value.Bound) string {
	env, _ := call.Opts().Get("saltenv").(string)
	return cmp.Or(args.Text("saltenv"), env, tree.Base)
}

func getFileStr(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	file, err := call.Renderer().Files.Open(environment(call, args), args.Text("path"))
	if errors.Is(err, fs.ErrNotExist) {
		call.Note(fmt.Sprintf("cp.get_file_str gives False, as in Salt: %v", err))
		return false, nil
	}
	return file.Text, err
}

func statFile(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	mode, err := modeOf(call, environment(call, args), args.Text("path"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case args.Get("octal") == true:
		return fmt.Sprintf("%04o", mode&0o7777), err
	}
	return int(mode), err
}

func modeOf(call *proxy.Call, env, url string) (tree.Mode, error) {
	if strings.HasPrefix(url, "salt://") {
		return call.Renderer().Files.Mode(env, url)
	}
	path := strings.TrimPrefix(url, "file://")
	if !filepath.IsAbs(path) { // not quoted, since a URL may hold a password
		return 0, errors.New("the path must be a salt:// URL or an absolute path")
	}
	info, err := localfs.New(call.Config()).Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0, cmp.Or(err, fs.ErrNotExist)
	}
	return tree.ModeOf(info), nil
}

func listing(names func(*tree.Snapshot, string) []string) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		prefix, found := strings.Trim(args.Text("prefix"), "/"), &value.List{}
		for _, name := range names(call.Renderer().Files, environment(call, args)) {
			if strings.HasPrefix(name, prefix) {
				found.Append(name)
			}
		}
		return found, call.Renderer().Files.Fault(environment(call, args))
	}
}

func listStates(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	files, env := call.Renderer().Files, environment(call, args)
	return value.ListOf(files.SLSNames(env)), files.Fault(env)
}

func envs(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return value.ListOf(call.Renderer().Files.Envs()), nil
}
