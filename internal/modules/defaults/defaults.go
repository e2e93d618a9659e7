// Package defaults is Salt's defaults module: the functions that read a
// formula's defaults and merge them under its data.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the defaults module.
func Module() proxy.Module {
	dest, inPlace, convertNone := value.Required("dest"), value.Optional("in_place", true), value.Optional("convert_none", true)
	return proxy.Module{Name: "defaults", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("get", "Return the value at FORMULA:PATH, from that formula's defaults.yaml or defaults.json.",
			get, value.Required("key"), value.Optional("default", "")),
		proxy.Reads.Function("merge", "Merge src deeply into dest, or into a copy if in_place is false, and return the result.",
			merge, dest, value.Required("src"), value.Optional("merge_lists", false), inPlace, convertNone),
		proxy.Reads.Function("update", "Merge the defaults under each value of dest, such as each interface, and return the result.",
			update, dest, value.Required("defaults"), value.Optional("merge_lists", true), inPlace, convertNone),
		proxy.Reads.Function("deepcopy", "Return a copy of a value that shares nothing with it.", deepcopy, value.Required("source")),
	}}
}

func get(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	formula, path, _ := strings.Cut(args.Text("key"), data.Delimiter)
	defaults, err := load(ctx, call, formula)
	if err != nil || path == "" {
		return defaults, err
	}
	return data.Get(defaults, path, args.Get("default"), data.Delimiter), nil
}

// load returns a formula's defaults, or nil. Salt looks for them in base alone.
func load(ctx context.Context, call *proxy.Call, formula string) (any, error) {
	renderer := call.Renderer()
	for _, format := range []string{"yaml", "json"} {
		file, err := renderer.Files.Read(tree.Base, formula+"/defaults."+format)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		doc, err := renderer.Data(ctx, file, format)
		return doc.Value, err
	}
	return nil, nil
}

func merge(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	dest, src, err := operands(args, "src")
	if err != nil {
		return nil, err
	}
	data.Update(dest, src, args.Bool("merge_lists"))
	return dest, nil
}

func update(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	dest, defaults, err := operands(args, "defaults")
	if err != nil {
		return nil, err
	}
	if err := value.CheckItems(value.Size(defaults) * dest.Len()); err != nil {
		return nil, err
	}
	for name, entry := range dest.All() {
		own, ok := entry.(*value.Dict)
		if !ok && (entry != nil || !args.Bool("convert_none")) {
			return nil, fmt.Errorf("the entry %s of 'dest' must be a mapping, not %s", value.Repr(name), data.Describe(entry))
		}
		merged := data.Copy(defaults)
		data.Update(merged, own, args.Bool("merge_lists"))
		dest.Set(name, merged)
	}
	return dest, nil
}

// operands returns the mapping to change, and the argument named other.
func operands(args value.Bound, other string) (dest, second *value.Dict, err error) {
	if second, err = mapping(args, other, args.Bool("convert_none")); err != nil {
		return nil, nil, err
	}
	if args.Bool("in_place") {
		dest, err = data.Mapping(args, "dest")
		return dest, second, err
	}
	dest, err = mapping(args, "dest", args.Bool("convert_none"))
	return data.Copy(dest), second, err
}

func mapping(args value.Bound, name string, noneIsEmpty bool) (*value.Dict, error) {
	if noneIsEmpty && args.Get(name) == nil {
		return &value.Dict{}, nil
	}
	return data.Mapping(args, name)
}

func deepcopy(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	if source, ok := args.Get("source").(*value.Dict); ok {
		return data.Copy(source), nil
	}
	return value.Clone(args.Get("source")), nil
}
