package proxy

import (
	"slices"

	"goproxy/value"
)

// plainData returns v in values that JSON can hold, and refuses what is cyclic or too large.
// A result may be a table of 100,000 rows, so the parts that are plain already are shared, not copied.
func plainData(v any) (_ any, err error) {
	defer value.Recover(&err)
	plain, _ := simplify(new(value.Walk), v, 0)
	return plain, nil
}

// simplify replaces what JSON has no form for, and tells whether there was any.
func simplify(walk *value.Walk, v any, depth int) (any, bool) {
	walk.Visit(depth)
	member := func(item any) (any, bool) { return simplify(walk, item, depth+1) }
	switch v := v.(type) {
	case *value.Dict:
		isSpecial := v == nil || value.IsOrdered(v)
		if isSpecial {
			plain := &value.Dict{}
			plain.Update(v)
			v = plain
		}
		plain, changed := rewriteDict(v, func(key, item any) (_, _ any, changed bool) {
			item, changed = member(item)
			if _, isTuple := key.(value.Tuple); isTuple {
				return value.Str(key), item, true
			}
			key, isNewKey := simplifyScalar(key)
			return key, item, changed || isNewKey
		})
		return plain, changed || isSpecial
	case *value.List:
		return rewriteList(v, member)
	case value.Tuple, *value.Set:
		list, _ := rewriteList(value.ListOf(value.Members(v)), member)
		return list, true
	}
	return simplifyScalar(v)
}

func simplifyScalar(v any) (any, bool) {
	switch v := v.(type) {
	case value.Bytes:
		return string(v), true
	case value.Object:
		return v.String(), true
	}
	return v, false
}

// rewriteList returns a new list if rewrite changes any item, and else the same one.
func rewriteList(list *value.List, rewrite func(item any) (any, bool)) (_ *value.List, changed bool) {
	for i, item := range list.Items {
		if item, isNew := rewrite(item); isNew {
			if !changed {
				list, changed = &value.List{Items: slices.Clone(list.Items), View: list.View}, true
			}
			list.Items[i] = item
		}
	}
	return list, changed
}

// rewriteDict returns a new dict if rewrite changes any key or value, and else the same one.
func rewriteDict(dict *value.Dict, rewrite func(key, item any) (_, _ any, changed bool)) (*value.Dict, bool) {
	rewritten, same := dict, 0
	for key, item := range dict.All() {
		key, item, isNew := rewrite(key, item)
		if rewritten == dict && !isNew {
			same++
			continue
		}
		if rewritten == dict {
			rewritten = &value.Dict{}
			for _, earlier := range dict.Keys()[:same] {
				rewritten.Set(earlier, dict.Get(earlier))
			}
		}
		rewritten.Set(key, item)
	}
	return rewritten, rewritten != dict
}
