package data

import (
	"errors"
	"fmt"

	"goproxy/value"
)

// Choice describes a pick from a table, as grains.filter_by makes it.
type Choice struct {
	Table   *value.Dict // keyed by globs
	Path    any         // leads to the value, or list of values, that the globs must match
	Default any         // the key to take when none matches
	Base    any         // the key whose mapping lies under the one picked
	Merge   any         // a mapping to lay over the one picked
}

// ChoiceOf reads the arguments that grains.filter_by and pillar.filter_by
// share. The one named pathParam holds the path.
func ChoiceOf(args value.Bound, pathParam string) (Choice, error) {
	table, err := Mapping(args, "lookup_dict")
	return Choice{Table: table, Path: args.Get(pathParam), Default: args.Get("default"), Base: args.Get("base"), Merge: args.Get("merge")}, err
}

// FilterBy picks the first entry of a table whose key matches a value in root.
// It returns nil if there is none. Without a base, Merge changes the table's
// own entry, as it does in Salt.
func FilterBy(root any, c Choice) (any, error) {
	if !value.Hashable(c.Default) || !value.Hashable(c.Base) {
		return nil, errors.New("'default' and 'base' must be keys of the lookup table")
	}
	picked := c.firstMatch(root)
	if picked == nil {
		picked = c.Table.Get(c.Default)
	}
	if value.Truth(c.Base) {
		base := c.Table.Get(c.Base)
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
	return Overlay(picked, c.Merge, false)
}

func (c Choice) firstMatch(root any) any {
	subject, found := Lookup(root, c.Path, Delimiter)
	if !found {
		return nil
	}
	candidates := []any{subject}
	if list, ok := subject.(*value.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		if entry := c.entryFor(value.Str(candidate)); entry != nil {
			return entry
		}
	}
	return nil
}

func (c Choice) entryFor(text string) any {
	for key, entry := range c.Table.All() {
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
