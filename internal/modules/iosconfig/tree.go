package iosconfig

import (
	"strings"

	"goproxy/netconfig/conftree"
	"goproxy/value"
)

// indented is the syntax of no platform: only indentation counts, and a line sets nothing but itself.
type indented struct{}

func (indented) Indentation() string                         { return " " }
func (indented) Join(line, _ string) string                  { return line }
func (indented) Reopens(string) bool                         { return true }
func (indented) Sequence(*conftree.Section) string           { return "" }
func (indented) IsFiller(line string) bool                   { return line == "" || line[0] == '!' }
func (indented) Normalize(line string) []string              { return []string{line} }
func (indented) Key(_ *conftree.Section, line string) string { return line }
func (indented) Depth(command conftree.Command, _ int) int   { return command.Depth }

func (indented) Cut(printed, after string) (line, body, rest string) {
	return strings.TrimSpace(printed), "", after
}

func (indented) Apply(section *conftree.Section, command conftree.Command) *conftree.Section {
	return section.Put(command.Text, "")
}

// parse returns a config as dicts: each line is a key, and holds the lines under it.
func parse(text string, withTags bool) (*value.Dict, error) {
	if err := value.CheckItems(strings.Count(text, "\n")); err != nil {
		return nil, err
	}
	return dictOf(conftree.Parse(strings.TrimPrefix(text, "\ufeff"), indented{}).Top, withTags, 0)
}

func dictOf(section *conftree.Section, withTags bool, depth int) (*value.Dict, error) {
	if err := value.CheckDepth(depth); err != nil {
		return nil, err
	}
	lines := &value.Dict{}
	for line := range section.All() {
		inner, err := dictOf(line, withTags, depth+1)
		if err != nil {
			return nil, err
		}
		if withTags { // as in Salt, the list stays empty and the text is that of the last line
			lines.Set("#list", &value.List{})
			lines.Set("#text", line.Line)
			inner.Set("#standalone", true)
		}
		lines.Set(line.Line, inner)
	}
	return lines, nil
}

// printed returns a tree as config, with one space for each level.
func printed(tree *value.Dict) string {
	var text strings.Builder
	var write func(lines *value.Dict, indent string)
	write = func(lines *value.Dict, indent string) {
		for line, inner := range lines.All() {
			text.WriteString(indent + value.Str(line) + "\n")
			write(inner.(*value.Dict), indent+" ")
		}
	}
	write(tree, "")
	return text.String()
}

// dropShared takes from both trees the lines that they share, except those under which they differ.
func dropShared(a, b *value.Dict) {
	for _, line := range a.Keys() {
		inA := a.Get(line).(*value.Dict)
		if inB, shared := b.Get(line).(*value.Dict); shared {
			if dropShared(inA, inB); inA.Len()+inB.Len() == 0 {
				a.Delete(line)
				b.Delete(line)
			}
		}
	}
}
