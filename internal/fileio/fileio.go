// Package fileio reads files and replies of a bounded size. Its errors leave out the file's name, which the caller gives as the user knows it.
package fileio

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"goproxy/value"
)

// ErrIrregular refuses a folder, a pipe or a device. Reading one might never end.
var ErrIrregular = errors.New("it is not a regular file")

// ReadFile returns the content of a regular file of at most limit bytes.
func ReadFile(path string, limit int) ([]byte, error) { return read(os.Stat, os.Open, path, limit) }

// ReadText is [ReadFile] for a text, which it decodes as [value.DecodeText] does.
func ReadText(path string, limit int) (string, error) {
	raw, err := ReadFile(path, limit)
	if err != nil {
		return "", err
	}
	return value.DecodeText(raw)
}

// ReadYAML is [ReadText] for a YAML document.
func ReadYAML(path string, limit int) (value.Document, error) {
	text, err := ReadText(path, limit)
	if err != nil {
		return value.Document{}, err
	}
	return value.ReadYAML(text)
}

// ReadIn is [ReadFile] for a name within a root.
func ReadIn(root *os.Root, name string, limit int) ([]byte, error) {
	return read(root.Stat, root.Open, name, limit)
}

func read(stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error), name string, limit int) ([]byte, error) {
	switch info, err := stat(name); {
	case err != nil:
		return nil, WithoutPath(err)
	case !info.Mode().IsRegular():
		return nil, ErrIrregular
	case info.Size() > int64(limit):
		return nil, &value.LimitError{Limit: "its size in bytes", Max: limit}
	}
	file, err := open(name)
	if err != nil {
		return nil, WithoutPath(err)
	}
	defer file.Close()
	return ReadAll(file, limit)
}

// ReadAll reads to the end, or returns a [*value.LimitError] after limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(raw) > limit {
		return nil, &value.LimitError{Limit: "its size in bytes", Max: limit}
	}
	return raw, WithoutPath(err)
}

// WithoutPath returns the cause of an [*fs.PathError], and any other error as it is.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
