package cp

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"goproxy/internal/localfs"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

// Open reads a file of the tree, or else one under local_dirs.
func Open(call *proxy.Call, saltenv, url string) (tree.File, error) {
	file, treeErr := call.Renderer().Files.Open(saltenv, url)
	path := strings.TrimPrefix(url, "file://")
	if treeErr == nil || !filepath.IsAbs(path) {
		return file, treeErr
	}
	content, err := localfs.New(call.Config()).ReadFile(path)
	switch {
	case errors.Is(err, localfs.ErrOutside):
		return tree.File{}, treeErr
	case err != nil:
		return tree.File{}, err
	}
	return Decoded(tree.File{Env: saltenv, Path: path, FullPath: path}, content)
}

// Decoded gives a file its text, in the form that the tree's files have.
func Decoded(file tree.File, content []byte) (tree.File, error) {
	text, err := value.DecodeText(content)
	if err != nil {
		return tree.File{}, fmt.Errorf("%s: %w", file.Path, err)
	}
	file.Text = strings.ReplaceAll(text, "\r\n", "\n")
	return file, nil
}
