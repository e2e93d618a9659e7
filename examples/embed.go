// Package examples holds the Salt trees that goproxy hands out, and writes them to disk.
package examples

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed all:fabric all:mixed all:starter
var trees embed.FS

// Fabric returns a leaf-spine fabric for the lab's switches. It is complete once the lab adds pillar/lab.json.
func Fabric() fs.FS { return tree("fabric") }

// Mixed returns a site for a lab of several platforms. It too needs the lab's pillar/lab.json.
func Mixed() fs.FS { return tree("mixed") }

// Starter returns a minimal tree for real switches, with placeholders to edit.
func Starter() fs.FS { return tree("starter") }

func tree(name string) fs.FS {
	sub, _ := fs.Sub(trees, name) // Sub fails only for a malformed name.
	return sub
}

// Write copies into dir the files of tree that dir lacks, and returns their slash-separated names.
// It never changes a file that exists.
func Write(dir string, tree fs.FS) (written []string, err error) {
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		data, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		switch err := create(path, data); {
		case err == nil:
			written = append(written, name)
		case !errors.Is(err, fs.ErrExist):
			return err
		}
		return nil
	})
	if err != nil {
		return written, fmt.Errorf("write the example tree: %w", err)
	}
	return written, nil
}

// create writes a new file. It leaves no partial one, which a later run would take for the user's.
func create(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
