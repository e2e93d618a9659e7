package secrets

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/value"
)

// PathError is a failure at one place in a value.
type PathError struct {
	Path []any // the dict keys and list indexes that lead there
	Err  error
}

func (e *PathError) Error() string {
	return fmt.Sprintf("%s: %v", strings.Join(value.Strs(e.Path), data.Delimiter), e.Err)
}

func (e *PathError) Unwrap() error { return e.Err }

// replaceScalars changes v in place, leaving the keys of dicts alone.
func replaceScalars(v any, path []any, replace func(any) (any, error)) (_ any, err error) {
	if dict, ok := v.(*value.Dict); ok {
		for key, item := range dict.All() {
			if item, err = replaceScalars(item, append(path, key), replace); err != nil {
				return nil, err
			}
			dict.Set(key, item)
		}
		return dict, nil
	}
	if items, ok := value.Items(v); ok {
		for i, item := range items {
			if item, err = replaceScalars(item, append(path, i), replace); err != nil {
				return nil, err
			}
			items[i] = item
		}
		return v, nil
	}
	if v, err = replace(v); err != nil && len(path) > 0 {
		err = &PathError{Path: slices.Clone(path), Err: err}
	}
	return v, err
}

// addSecrets declares each scalar in v a secret. True, False and None are left
// out: masking those words everywhere would hide nothing.
func (a Access) addSecrets(v any) {
	switch v := v.(type) {
	case nil, bool:
	case value.Bytes:
		a.addSecret(string(v))
	case *value.Dict, *value.List:
		for _, item := range value.Members(v) {
			a.addSecrets(item)
		}
	default:
		a.addSecret(value.Str(v))
	}
}

// addSourceSecrets declares a text a secret, and each value that it spells.
func (a Access) addSourceSecrets(source string) {
	a.addSecret(source)
	if parsed, err := value.ParseYAML(source); err == nil {
		a.addSecrets(parsed)
		return
	}
	// It is only a part of a file, or a template.
	for line := range strings.Lines(source) {
		parsed, _ := value.ParseYAML(line)
		a.addSecrets(parsed)
	}
}
