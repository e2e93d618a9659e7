package gnmi

import (
	"maps"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/value"
)

// Leaves returns what an edit acts on, each as the elements of a path with their keys after them.
// An update acts on each leaf of its value, which ends the list. Other edits act on their whole path.
func Leaves(edit drivers.SetOp) [][]string {
	parsed, _ := parsePath(edit.Path) // a path that cannot be read stands for the root
	var path []string
	for _, elem := range parsed.GetElem() {
		path = append(path, unqualified(elem.GetName()))
		for _, key := range slices.Sorted(maps.Keys(elem.GetKey())) {
			path = append(path, elem.GetKey()[key])
		}
	}
	if i := slices.IndexFunc(path, func(word string) bool { return word == "*" || word == "..." }); i >= 0 {
		return [][]string{path[:i]}
	}
	if edit.Operation != drivers.UpdatePath {
		return [][]string{path}
	}
	return leavesOf(path, edit.Value)
}

func leavesOf(path []string, v any) (leaves [][]string) {
	path = slices.Clip(path)
	if members, ok := v.(*value.Dict); ok {
		for name, member := range members.All() {
			leaves = append(leaves, leavesOf(append(path, unqualified(value.Str(name))), member)...)
		}
		return leaves
	}
	items, isList := value.Items(v)
	if !isList {
		return [][]string{append(path, value.Str(v))}
	}
	for _, item := range items {
		// In OpenConfig, the only leaves that stand directly in a list's entry are its keys.
		entry, _ := item.(*value.Dict)
		keys := map[string]string{}
		for name, member := range entry.All() {
			if _, isContainer := member.(*value.Dict); !isContainer {
				keys[unqualified(value.Str(name))] = value.Str(member)
			}
		}
		at := path
		for _, name := range slices.Sorted(maps.Keys(keys)) {
			at = append(at, keys[name])
		}
		leaves = append(leaves, leavesOf(at, item)...)
	}
	return leaves
}

// unqualified drops the module from a name such as openconfig-system:config.
func unqualified(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }
