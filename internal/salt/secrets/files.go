package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"goproxy/internal/salt/data"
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
			return value.Bytes(raw), nil //nolint:nilerr // what is not text is binary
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

// fromYAML follows a path such as a:b through the profile's files, merged.
func (a Access) fromYAML(ctx context.Context, p profile, key string) (any, error) {
	files, isList := value.Items(p.Get("files"))
	if !isList || len(files) == 0 {
		return nil, errors.New("the profile needs a list of files")
	}
	paths := make([]string, len(files))
	for i, file := range files {
		var err error
		if paths[i], err = a.pathOf(p, file); err != nil {
			return nil, err
		}
	}
	merge := child(p.Dict, "merge")
	strategy, err := data.ParseStrategy(cmp.Or(text(merge.Get("strategy")), "smart"))
	if err != nil {
		return nil, fmt.Errorf("merge:strategy: %w", err)
	}
	how := data.Merging{Strategy: strategy, Lists: value.Truth(merge.Get("merge_lists"))}
	merged, err := a.store.fetched.get(ctx, fmt.Sprintf("yaml %q %v", paths, how), func() (any, error) { return mergeFiles(paths, how) })
	if err != nil {
		return nil, err
	}
	found, ok := data.Traverse(merged, key, data.Delimiter)
	if !ok {
		return nil, fmt.Errorf("there is no such key in %s", strings.Join(paths, " or "))
	}
	if value.Truth(p.Get("gpg")) {
		if found, err = a.Decrypt(ctx, value.Clone(found), false); err != nil {
			return nil, fmt.Errorf("%s: %w", strings.Join(paths, " or "), err)
		}
	}
	return found, nil
}

func mergeFiles(paths []string, how data.Merging) (*value.Dict, error) {
	var merged *value.Dict
	for _, path := range paths {
		own, err := readMapping(path)
		if syntax, ok := errors.AsType[*value.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s:%d: %s", path, syntax.Line, syntax.Message)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if merged == nil {
			merged = own
		} else {
			data.MergeInto(merged, own, how)
		}
	}
	return merged, nil
}

func readMapping(path string) (*value.Dict, error) {
	raw, err := readFile(path)
	if err != nil {
		return nil, err
	}
	text, err := value.DecodeText(raw)
	if err != nil {
		return nil, err
	}
	doc, err := value.ReadYAML(text)
	if err != nil {
		return nil, err
	}
	// A warning would quote the secret, and a silent misreading would reach a device.
	if len(doc.Warnings) > 0 {
		return nil, &value.SyntaxError{Line: doc.Warnings[0].Line, Message: "YAML reads this value as something other than it seems: put it in quotes"}
	}
	mapping, ok := doc.Value.(*value.Dict)
	if !ok && doc.Value != nil {
		return nil, fmt.Errorf("it must hold 'key: value' lines, not %s", data.Describe(doc.Value))
	}
	return cmp.Or(mapping, &value.Dict{}), nil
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
