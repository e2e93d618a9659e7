// Package data looks things up in Salt's dynamic data and merges it, by Salt's
// rules. Lookups return parts of their input, not copies.
//
// Functions that walk a value panic with a [*value.LimitError] if it contains
// itself or is too large, as those of package value do.
package data

import (
	"cmp"
	"strconv"
	"strings"

	"goproxy/value"
)

// Delimiter separates the steps of a path unless the user picks another.
const Delimiter = ":"

// Traverse follows a path such as "bgp:peers:0:asn" from root. A step is a key
// of a mapping, an index of a list, or a key of the first mapping in a list
// that has it. An empty delimiter stands for [Delimiter].
func Traverse(root any, path, delimiter string) (any, bool) {
	for key := range strings.SplitSeq(path, cmp.Or(delimiter, Delimiter)) {
		var found bool
		if root, found = descend(root, key); !found {
			return nil, false
		}
	}
	return root, true
}

// Lookup is [Traverse] for a path that a user gave: a text, a list of steps,
// or a single key of another type.
func Lookup(root, path any, delimiter string) (any, bool) {
	if text, ok := path.(string); ok {
		return Traverse(root, text, delimiter)
	}
	for _, key := range value.OneOrMany(path) {
		var found bool
		if root, found = descend(root, key); !found {
			return nil, false
		}
	}
	return root, true
}

// Get returns what [Lookup] finds, or else fallback.
func Get(root, path, fallback any, delimiter string) any {
	if v, found := Lookup(root, path, delimiter); found {
		return v
	}
	return fallback
}

// Pick returns what each path leads to, or else fallback, keyed by path.
func Pick(root any, paths []any, fallback any, delimiter string) *value.Dict {
	picked := &value.Dict{}
	for _, path := range paths {
		v := Get(root, path, fallback, delimiter)
		if !value.Hashable(path) {
			path = value.Str(path)
		}
		picked.Set(path, v)
	}
	return picked
}

func descend(parent, key any) (any, bool) {
	if !value.Hashable(key) {
		return nil, false
	}
	switch parent := parent.(type) {
	case *value.Dict:
		if child, found := parent.Lookup(key); found {
			return child, true
		}
		if text, ok := key.(string); ok {
			if typed, ok := typedKey(text); ok {
				return parent.Lookup(typed)
			}
		}
	case *value.List:
		return descendList(parent.Items, key)
	}
	return nil, false
}

func descendList(items []any, key any) (any, bool) {
	if text, ok := key.(string); ok {
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
			key = n
		}
	}
	for _, item := range items {
		if d, ok := item.(*value.Dict); ok {
			if child, found := d.Lookup(key); found {
				return child, true
			}
		}
	}
	index, ok := key.(int)
	if !ok || index < -len(items) || index >= len(items) {
		return nil, false
	}
	if index < 0 {
		index += len(items)
	}
	return items[index], true
}

// typedKey reads a step as YAML would have read the key, so that "vlans:10"
// finds the integer 10. Ordinary words, which most steps are, skip the parser.
func typedKey(text string) (any, bool) {
	switch text {
	case "":
		return nil, false
	case "None":
		return nil, true
	}
	if n, err := strconv.Atoi(text); err == nil && text[0] > '0' {
		return n, true
	}
	if !strings.ContainsAny(text[:1], `0123456789+-.~'"`) && !isKeyword(text) {
		return nil, false
	}
	key, err := value.ParseYAML(text)
	return key, err == nil && value.Hashable(key)
}

func isKeyword(text string) bool {
	switch strings.ToLower(text) {
	case "yes", "no", "on", "off", "true", "false", "null":
		return true
	}
	return false
}
