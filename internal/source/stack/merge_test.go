package stack

import (
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/value"
)

func TestStrategies(t *testing.T) {
	read := func(text string) *value.Dict {
		parsed, err := value.ParseYAML(text)
		testkit.Must(t, err)
		return parsed.(*value.Dict)
	}
	for layer, want := range map[string]string{
		"{l: [3], m: {b: 3}}":                              "{l: [1, 2, 3], m: {a: 1, b: 3}}",
		"{__: merge-first, l: [3], m: {b: 3, c: 4}}":       "{l: [3, 1, 2], m: {b: 2, c: 4, a: 1}}",
		"{l: [{__: remove}, 1], m: {__: remove, a: }}":     "{l: [2], m: {b: 2}}",
		"{l: [{__: overwrite}, 3], m: {__: overwrite}}":    "{l: [3], m: {}}",
		"{l: {__: remove, x: 1}, m: 5, n: [{__: remove}]}": "{l: {x: 1}, m: 5, n: []}",
	} {
		if got, err := merge(read("{l: [1, 2], m: {a: 1, b: 2}}"), read(layer)); value.Repr(got) != value.Repr(read(want)) || err != nil {
			t.Errorf("%s: %s, %v", layer, value.Repr(got), err)
		}
	}
	if _, err := merge(read("{m: {}}"), read("{m: {__: [replace]}}")); err == nil || !strings.Contains(err.Error(), "no strategy ['replace']") {
		t.Error(err)
	}
}
