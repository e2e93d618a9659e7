package ansible

import (
	"slices"
	"strings"

	"goproxy/templates"
	"goproxy/value"
)

func newVariable(v any, at templates.Position) Variable {
	switch {
	case value.HasText(v, isVaultText):
		return Variable{Position: at, Unknown: vaultText}
	case value.HasText(v, isTemplate):
		return Variable{Position: at, Unknown: templateText}
	}
	return Variable{Value: asListed(v), Position: at}
}

func isTemplate(text string) bool {
	_, afterComment, _ := strings.Cut(text, "{#")
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(afterComment, "#}")
}

// asListed returns a value as it comes out of ansible-inventory's JSON, where keys are sorted and are
// text. A template that loops over a mapping gives its lines in that order.
func asListed(v any) any {
	if items, isList := value.Items(v); isList {
		return value.NewList(value.Map(items, asListed)...)
	}
	d, isMapping := v.(*value.Dict)
	if !isMapping {
		return v
	}
	keys, mixed := slices.Clone(d.Keys()), false
	slices.SortStableFunc(keys, func(a, b any) int {
		order, err := value.Compare(a, b)
		mixed = mixed || err != nil
		return order
	})
	if mixed {
		keys = d.Keys()
	}
	listed := &value.Dict{}
	for _, key := range keys {
		listed.Set(keyText(key), asListed(d.Get(key)))
	}
	return listed
}

// keyText returns a key as JSON has it.
func keyText(key any) string {
	switch key.(type) {
	case nil:
		return "null"
	case bool:
		return strings.ToLower(value.Str(key))
	}
	return value.Str(key)
}
