package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/data"
	"goproxy/value"
)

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
	strategy, err := data.ParseStrategy(cmp.Or(value.Text(merge.Get("strategy")), "smart"))
	if err != nil {
		return nil, fmt.Errorf("merge:strategy: %w", err)
	}
	how := data.Merging{Strategy: strategy, Lists: value.Truth(merge.Get("merge_lists"))}
	fetched, err := a.store.fetched.Get(ctx, fmt.Sprintf("yaml %q %v", paths, how), func() (any, error) { return mergeFiles(paths, how) })
	if err != nil {
		return nil, err
	}
	source := fetched.(yamlSource)
	found, ok := data.Traverse(source.merged, key, data.Delimiter)
	if !ok {
		return nil, fmt.Errorf("there is no such key in %s", strings.Join(paths, " or "))
	}
	if !value.Truth(p.Get("gpg")) {
		return found, nil
	}
	found, err = a.decryptAt(ctx, value.Clone(found), value.ListOf(strings.Split(key, data.Delimiter)).Items, false)
	if inner, ok := errors.AsType[*PathError](err); ok {
		return nil, fmt.Errorf("%s: %w", source.position(inner.Path), inner.Err)
	}
	return found, err
}

// yamlSource is the files of one profile, and their data merged.
type yamlSource struct {
	files  []yamlFile
	merged *value.Dict
}

type yamlFile struct {
	value.Document
	path string
}

// position returns the file and line that gave a value: the last file that has it wins.
func (s yamlSource) position(path []any) string {
	giver := s.files[0]
	for _, file := range s.files[1:] {
		if _, ok := data.Lookup(file.Value, value.Tuple(path), ""); ok {
			giver = file
		}
	}
	return fmt.Sprintf("%s:%d", giver.path, giver.Line(path...))
}

func mergeFiles(paths []string, how data.Merging) (s yamlSource, _ error) {
	for _, path := range paths {
		doc, err := readYAML(path)
		if syntax, ok := errors.AsType[*value.SyntaxError](err); ok {
			return s, fmt.Errorf("%s:%d: %s", path, syntax.Line, syntax.Message)
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", path, err)
		}
		own, ok := doc.Value.(*value.Dict)
		if !ok && doc.Value != nil {
			return s, fmt.Errorf("%s must hold 'key: value' lines, not %s", path, data.Describe(doc.Value))
		}
		if s.files = append(s.files, yamlFile{doc, path}); s.merged == nil {
			s.merged = own
		} else if own != nil {
			data.MergeInto(s.merged, own, how)
		}
	}
	return s, nil
}

func readYAML(path string) (value.Document, error) {
	doc, err := fileio.ReadYAML(path, MaxSize)
	// A warning would quote the secret, and a silent misreading would reach a device.
	if err == nil && len(doc.Warnings) > 0 {
		err = &value.SyntaxError{Line: doc.Warnings[0].Line, Message: "YAML reads this value as something other than it seems: put it in quotes"}
	}
	return doc, err
}
