package filters

import (
	"cmp"

	"goproxy/value"
)

// spend accounts for one turn of a filter's loop, which may read all of v.
func (env Env) spend(v any, extraSteps int) error {
	return env.Step(1 + readingSteps(v) + extraSteps)
}

// readingSteps is about what it costs to look through texts and lists once.
func readingSteps(values ...any) (steps int) {
	const bytesPerStep, itemsPerStep = 16, 4
	for _, v := range values {
		if text, ok := v.(string); ok {
			steps += len(text) / bytesPerStep
		} else if items, ok := value.Items(v); ok {
			steps += len(items) / itemsPerStep
		}
	}
	return steps
}

// tally holds the many values that one filter makes to the limits of a single value.
type tally struct{ bytes, nodes int }

func (t *tally) add(v any) error { return t.addAt(v, 0) }

func (t *tally) addAt(v any, depth int) error {
	if err := value.CheckDepth(depth); err != nil {
		return err
	}
	t.nodes++
	switch v := v.(type) {
	case string:
		t.bytes += len(v)
	case value.Bytes:
		t.bytes += len(v)
	}
	parts, _ := value.Parts(v)
	for _, part := range parts {
		if err := t.addAt(part, depth+1); err != nil {
			return err
		}
	}
	return cmp.Or(value.CheckText(t.bytes), value.CheckItems(t.nodes))
}
