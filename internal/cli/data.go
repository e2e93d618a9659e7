package cli

import (
	"bufio"
	"strings"

	"goproxy/internal/cli/output"
	"goproxy/value"
)

// printData prints a value in the format that is meant for programs. It formats one
// member at a time, since a fleet's results outgrow the limits on a single value.
func (a *app) printData(data any) error {
	out, ascii := bufio.NewWriter(a.Stdout), isTerminal(a.Stdout)
	parts := partsOf(data)
	for i, part := range parts {
		text, err := a.format.ofPart(part, ascii, i == 0, i == len(parts)-1)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(text) // Flush tells
	}
	return out.Flush()
}

// partsOf splits a mapping or a list into some that have one member each.
func partsOf(data any) (parts []any) {
	switch data := data.(type) {
	case *value.Dict:
		for key, member := range data.All() {
			parts = append(parts, value.NewDict(key, member))
		}
	case *value.List:
		for _, item := range data.Items {
			parts = append(parts, value.NewList(item))
		}
	}
	if parts == nil {
		return []any{data}
	}
	return parts
}

// ofPart returns a part's share of the text of the whole.
func (f format) ofPart(part any, ascii, isFirst, isLast bool) (_ string, err error) {
	defer value.Recover(&err)
	if f == formatYAML {
		// Through a clone, so that what is shared is not written as an alias.
		text, err := value.FormatYAML(value.Clone(part), value.YAMLStyle{Width: -1})
		if err == nil && output.Printable(text) != text { // YAML takes the marks that reorder text for letters
			return value.FormatYAML(value.Clone(part), value.YAMLStyle{Width: -1, ASCII: true})
		}
		return text, err
	}
	text, err := value.FormatJSON(part, value.JSONStyle{Indent: "    ", ASCII: ascii})
	if err != nil {
		return "", err
	}
	if !isFirst { // the brackets have lines of their own
		_, text, _ = strings.Cut(text, "\n")
	}
	if !isLast {
		text = text[:strings.LastIndexByte(text, '\n')] + ","
	}
	return output.PrintableJSON(text) + "\n", nil
}
