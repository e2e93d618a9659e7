package redact

import (
	"strings"

	"goproxy/value"
)

// PillarArgument is the name of the argument that gives a job inline pillar.
const PillarArgument = "pillar"

// WithoutPillar returns a copy of a job's argument, or of any data that holds arguments,
// without the values of the inline pillar in it. Any of those may be a secret, whatever its key.
func WithoutPillar(v any) any {
	switch v := v.(type) {
	case string: // as it was typed
		if name, _, found := strings.Cut(v, "="); found && strings.TrimSpace(name) == PillarArgument {
			return name + "=" + Hidden
		}
	case *value.Dict:
		kept := &value.Dict{}
		for key, item := range v.All() {
			if key == PillarArgument {
				kept.Set(key, OnlyKeys(item))
			} else {
				kept.Set(key, WithoutPillar(item))
			}
		}
		return kept
	case *value.List, value.Tuple:
		return value.NewList(value.Map(value.Members(v), WithoutPillar)...)
	}
	return v
}

// OnlyKeys returns what may be kept of a value that could hold any secret: the top-level keys of a mapping.
func OnlyKeys(v any) any {
	mapping, ok := v.(*value.Dict)
	if v == nil {
		return nil
	} else if !ok {
		return Hidden
	}
	keys := &value.Dict{}
	for key, item := range mapping.All() {
		if item == nil { // YAML reads {key:value}, without a space, as one key
			name, _, _ := strings.Cut(strings.ReplaceAll(value.Str(key), "=", ":"), ":")
			key = name
		}
		keys.Set(key, Hidden)
	}
	return keys
}
