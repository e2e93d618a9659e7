package gnmi

import (
	"math/big"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/value"
)

// differs reports whether an edit may change a value. A device shows defaults
// that a replace would keep, so for a replace it errs towards yes.
func differs(edit drivers.SetOp, found any) bool {
	return !isMet(edit, found) || edit.Operation == drivers.ReplacePath && !covers(unqualified(edit.Value), found)
}

func isMet(edit drivers.SetOp, found any) bool {
	if edit.Operation == drivers.DeletePath {
		return isEmpty(found)
	}
	return covers(found, unqualified(edit.Value))
}

// unmet returns the paths of the edits that the values found lack.
func unmet(edits []drivers.SetOp, found map[string]any) (paths []string) {
	for _, edit := range edits {
		if !isMet(edit, found[edit.Path]) {
			paths = append(paths, edit.Path)
		}
	}
	return paths
}

// unqualified returns a value without the module names that JSON_IETF puts before members.
func unqualified(v any) any {
	if members, ok := v.(*value.Dict); ok {
		plain := &value.Dict{}
		for key, member := range members.All() {
			name := value.Str(key)
			plain.Set(name[strings.IndexByte(name, ':')+1:], unqualified(member))
		}
		return plain
	}
	if items, ok := value.Items(v); ok {
		return value.NewList(value.Map(items, unqualified)...)
	}
	return v
}

// isEmpty reports whether a value has no leaf.
func isEmpty(v any) bool {
	members, ok := v.(*value.Dict)
	if !ok {
		items, isList := value.Items(v)
		return v == nil || isList && len(items) == 0
	}
	for _, member := range members.All() {
		if !isEmpty(member) {
			return false
		}
	}
	return true
}

// covers reports whether whole has every leaf of part, with the same meaning.
func covers(whole, part any) bool {
	if members, ok := part.(*value.Dict); ok {
		others, _ := whole.(*value.Dict)
		for name, member := range members.All() {
			if !covers(others.Get(name), member) {
				return false
			}
		}
		return true
	}
	items, isList := value.Items(part)
	if !isList {
		return sameLeaf(whole, part)
	}
	others, _ := value.Items(whole)
	if len(items) > 0 && value.TypeName(items[0]) == "dict" {
		return coversEntries(others, items)
	}
	return slices.EqualFunc(others, items, sameLeaf) // a list of leaves is set as a whole, and its order may matter
}

// coversEntries matches the entries of a list in any order. An entry holds its
// keys, so only the one with the same keys can cover it.
func coversEntries(whole, part []any) bool {
	byLeaf := map[[2]string][]any{}
	for _, entry := range whole {
		for _, leaf := range leavesOf(entry) {
			byLeaf[leaf] = append(byLeaf[leaf], entry)
		}
	}
	for _, entry := range part {
		isCover := func(other any) bool { return covers(other, entry) }
		// The index only spares a search of the whole list.
		leaves := leavesOf(entry)
		if (len(leaves) == 0 || !slices.ContainsFunc(byLeaf[leaves[0]], isCover)) && !slices.ContainsFunc(whole, isCover) {
			return false
		}
	}
	return true
}

// leavesOf returns the names and values of an entry's own leaves, which in OpenConfig are its keys.
func leavesOf(entry any) (leaves [][2]string) {
	members, _ := entry.(*value.Dict)
	for name, member := range members.All() {
		switch member.(type) {
		case string, int:
			leaves = append(leaves, [2]string{value.Str(name), value.Str(member)})
		}
	}
	return leaves
}

// sameLeaf allows for JSON_IETF, which writes long numbers as text and puts a module's name before an identity.
func sameLeaf(a, b any) bool {
	x, aIsText := a.(string)
	y, bIsText := b.(string)
	if aIsText && bIsText {
		return x == y || x == withoutModule(y) || withoutModule(x) == y
	}
	m, n := numberOf(a), numberOf(b)
	if m != nil && n != nil {
		return m.Cmp(n) == 0
	}
	return value.TypeName(a) == value.TypeName(b) && value.Equal(a, b)
}

// withoutModule goes by the names that modules have, since other text has colons too.
func withoutModule(identity string) string {
	module, name, _ := strings.Cut(identity, ":")
	family, _, isModule := strings.Cut(module, "-")
	if isModule && name != "" && slices.Contains([]string{"openconfig", "oc", "ietf", "iana", "arista"}, family) {
		return name
	}
	return identity
}

// numberOf returns a number, or a text that is a plain decimal, exactly. Otherwise it returns nil.
func numberOf(v any) *big.Rat {
	switch v := v.(type) {
	case int, *big.Int, float64:
	case string:
		if digits := strings.TrimPrefix(v, "-"); strings.Trim(digits, "0123456789.") != "" || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
			return nil
		}
	default:
		return nil
	}
	n, _ := new(big.Rat).SetString(value.Str(v))
	return n
}
