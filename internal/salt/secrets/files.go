package secrets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"goproxy/value"
)

// fromFile reads the file of that name in the profile's dir.
func (a Access) fromFile(ctx context.Context, p profile, name string) (any, error) {
	if text(p.Get("dir")) == "" {
		return nil, errors.New("the profile has no dir")
	}
	dir, err := a.pathOf(p, p.Get("dir"))
	if err != nil {
		return nil, err
	}
	return a.store.fetched.get(ctx, fmt.Sprintf("file %q %q", dir, name), func() (any, error) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		raw, err := readRegular(root.Stat, root.Open, name)
		if err != nil {
			return nil, fmt.Errorf("the file %q in %s: %w", name, dir, err)
		}
		secret, err := value.DecodeText(raw)
		if err != nil {
			return value.Bytes(raw), nil
		}
		if line, ok := strings.CutSuffix(secret, "\n"); ok {
			secret = strings.TrimSuffix(line, "\r")
		}
		if secret == "" {
			return nil, fmt.Errorf("the file %q in %s is empty", name, dir)
		}
		return secret, nil
	})
}

// pathOf returns a path that a profile names. Whoever can set pillar must not
// gain every file of the host, so a profile there is held to local_dirs.
func (a Access) pathOf(p profile, setting any) (string, error) {
	path := a.store.path(text(setting))
	if p.inPillar {
		if _, err := a.store.local.Stat(path); err != nil {
			return "", fmt.Errorf("the profile is in pillar: %w", err)
		}
	}
	return path, nil
}

func readFile(path string) ([]byte, error) { return readRegular(os.Stat, os.Open, path) }

// readRegular refuses a pipe or a device, which might never end. Its errors leave out the name.
func readRegular(stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error), name string) ([]byte, error) {
	if info, err := stat(name); err != nil {
		return nil, withoutPath(err)
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	return readLimited(file)
}

func readLimited(r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if len(raw) > MaxSize {
		return nil, &value.LimitError{Limit: "its size in bytes", Max: MaxSize}
	}
	return raw, err
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
