package data

import (
	"errors"
	"fmt"

	"goproxy/value"
)

// FilterBy is grains.filter_by and pillar.filter_by. It picks the first entry of the argument
// lookup_dict whose key, a glob, matches a value at a path in root, or else the entry named
// default, or nil. Without a base, merge changes the table's own entry, as it does in Salt.
func FilterBy(root, path any, args value.Bound) (any, error) {
	table, err := Mapping(args, "lookup_dict")
	if err != nil {
		return nil, err
	}
	if !value.Hashable(args.Get("default")) || !value.Hashable(args.Get("base")) {
		return nil, errors.New("'default' and 'base' must be keys of the lookup table")
	}
	picked := firstMatch(table, root, path)
	if picked == nil {
		picked = table.Get(args.Get("default"))
	}
	if args.Bool("base") {
		base := table.Get(args.Get("base"))
		if picked == nil {
			picked = base
		} else if under, ok := base.(*value.Dict); ok {
			over, ok := picked.(*value.Dict)
			if !ok {
				return nil, fmt.Errorf("the base entry is a mapping, so the entry picked must be one too, not %s", value.TypeName(picked))
			}
			picked = Merge(under, over, Merging{})
		}
	}
	return Overlay(picked, args.Get("merge"), false)
}

func firstMatch(table *value.Dict, root, path any) any {
	subject, found := Lookup(root, path, Delimiter)
	if !found {
		return nil
	}
	candidates := []any{subject}
	if list, ok := subject.(*value.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		if entry := entryFor(table, value.Str(candidate)); entry != nil {
			return entry
		}
	}
	return nil
}

func entryFor(table *value.Dict, text string) any {
	for key, entry := range table.All() {
		if pattern := value.Str(key); pattern == text || Glob(pattern, text) {
			return entry
		}
	}
	return nil
}

// Overlay merges a filter_by function's argument merge into the entry that it picked.
func Overlay(picked, merge any, mergeLists bool) (any, error) {
	if !value.Truth(merge) {
		return picked, nil
	}
	over, ok := merge.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the argument 'merge' must be a mapping, not %s", value.TypeName(merge))
	}
	if picked == nil {
		return over, nil
	}
	under, ok := picked.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("'merge' needs the entry picked to be a mapping, not %s", value.TypeName(picked))
	}
	Update(under, Copy(over), mergeLists)
	return under, nil
}
