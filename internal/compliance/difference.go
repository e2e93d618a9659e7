package compliance

import (
	"fmt"
	"strings"

	"goproxy/value"
)

// A difference is put into words only on demand: a search through a list meets many and wants none.
type difference struct {
	path   []any
	format string
	values []any
}

func (d *difference) under(key any) *difference {
	return &difference{append([]any{key}, d.path...), d.format, d.values}
}

// Difference describes the first difference, as in "Ethernet1:mtu is 1500, expected '>9000'".
// It is empty if the result complies.
func (r Result) Difference() string {
	if r.first == nil {
		return ""
	}
	subject := "the result"
	if len(r.first.path) > 0 {
		subject = strings.Join(value.Strs(r.first.path), ":")
	}
	return subject + " " + fmt.Sprintf(r.first.format, value.Map(r.first.values, brief)...)
}

// brief sums up a large collection. It cuts no text, since a masker would not know half of a secret.
func brief(v any) any {
	const longest = 160
	text := value.Repr(v)
	if len(text) <= longest {
		return text
	}
	if entries, isMapping := v.(*value.Dict); isMapping {
		return fmt.Sprintf("a mapping of %d", entries.Len())
	}
	if items, isList := value.Items(v); isList {
		return fmt.Sprintf("a list of %d", len(items))
	}
	return text
}
