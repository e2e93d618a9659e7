package mine

import (
	"context"
	"fmt"
	"slices"

	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

// An entry that only some may read is wrapped in a map with these keys.
const (
	aclMark = "__saltmine_acl__"
	aclData = "__data__"
)

// definition says how one entry of the mine is made.
type definition struct {
	name, function string
	isAlias        bool
	args           value.Args
	// readers is a target, of the kind readersKind, for those who may read it. It is nil for all.
	readers, readersKind any
}

// functionsOf returns the definitions that are given, or else those of the configuration and pillar.
func functionsOf(ctx context.Context, call *proxy.Call, given any) (_ *value.Dict, err error) {
	if !value.Truth(given) {
		if given, err = call.Call(ctx, "config.merge", value.Args{Positional: []any{"mine_functions"}}); err != nil {
			return nil, err
		}
	}
	if functions, isMapping := given.(*value.Dict); isMapping {
		return functions, nil
	}
	names, isList := value.Items(given)
	if !isList && value.Truth(given) {
		return nil, fmt.Errorf("mine_functions must be a mapping, not %s", data.Describe(given))
	}
	functions := &value.Dict{}
	for _, name := range names {
		functions.Set(value.Str(name), nil)
	}
	return functions, nil
}

// define reads a mapping of keywords, or a list in which all but the mappings is positional.
func define(name string, written any) definition {
	d := definition{name: name, function: name, args: value.Args{Keywords: &value.Dict{}}}
	written = value.Clone(written)
	items, _ := value.Items(written)
	if keywords, isMapping := written.(*value.Dict); isMapping {
		items = []any{keywords}
	}
	for _, item := range items {
		if keywords, isMapping := item.(*value.Dict); isMapping {
			d.args.Keywords.Update(keywords)
		} else {
			d.args.Positional = append(d.args.Positional, item)
		}
	}
	if function, _ := d.args.Keywords.Delete("mine_function"); value.Truth(function) {
		d.function, d.isAlias = value.Str(function), true
	}
	d.readers, _ = d.args.Keywords.Delete("allow_tgt")
	d.readersKind, _ = d.args.Keywords.Delete("allow_tgt_type")
	return d
}

// arguments lists them as a state would.
func (d definition) arguments() *value.List {
	list := value.NewList(slices.Clone(d.args.Positional)...)
	for key, v := range d.args.Keywords.All() {
		list.Append(value.NewDict(key, v))
	}
	return list
}

// collect returns the entry as it is stored. A result that tells of a failure is
// an error, so that it does not take the place of the last good one.
func (d definition) collect(ctx context.Context, call *proxy.Call) (any, error) {
	result, err := call.AsReadOnly().CallStrict(ctx, d.function, d.args)
	if err != nil {
		return nil, err
	}
	if result, err = call.Shared(result); err != nil || !value.Truth(d.readers) {
		return result, err
	}
	entry := value.NewDict(aclData, result, aclMark, 1, "allow_tgt", d.readers)
	if value.Truth(d.readersKind) {
		entry.Set("allow_tgt_type", d.readersKind)
	}
	return entry, nil
}
