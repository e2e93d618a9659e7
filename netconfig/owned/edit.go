package owned

import (
	"slices"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// Edit puts one finding right. It names lines by their text, so it also fits a later reading of the config.
type Edit struct {
	section []string
	drop    []string
	// put go where the first dropped line was.
	put []*conftree.Section
	// rewrites is set if put are all the entries of a list, other than the spared ones.
	rewrites bool
	list     string
	spared   []string
}

// Edit returns what makes the finding's lines those of the intent.
func (f *Finding) Edit() Edit {
	e := f.Cut()
	switch {
	case f.Reorders:
		e.put, e.rewrites, e.list, e.spared = f.entries, true, f.list, f.spared
	case !f.isList:
		for _, c := range f.Changed {
			e.drop, e.put = append(e.drop, c.Line.Line), append(e.put, c.Wanted)
		}
		e.put = append(e.put, f.Missing...)
	}
	return e
}

// Cut returns what takes the stale lines away, and adds none.
func (f *Finding) Cut() Edit {
	e := Edit{section: pathOf(f.section)}
	for _, line := range f.Stale {
		e.drop = append(e.drop, line.Line)
	}
	return e
}

// Without returns a printed config without the part that the scope owns.
func (s Scope) Without(syntax drivers.Splicer, config *conftree.Config) string {
	splice := config.Splice()
	for _, f := range s.Compare(syntax, config.Top, nil).Findings {
		for _, line := range f.Stale {
			splice.Swap(line)
		}
	}
	return splice.String()
}

// Apply returns a printed config with some edits made, in their order.
func Apply(syntax drivers.Splicer, config string, rounds ...[]Edit) string {
	for _, edits := range rounds {
		tree := syntax.Tree(config)
		splice, lists := tree.Splice(), listIndex{}
		for _, e := range edits {
			e.apply(syntax, tree.Top, splice, lists)
		}
		config = splice.String()
	}
	return config
}

// listIndex has the entries of each list in a section.
type listIndex map[*conftree.Section]map[string][]*conftree.Section

func (index listIndex) entries(syntax drivers.Splicer, section *conftree.Section, list string) []*conftree.Section {
	if index[section] == nil {
		index[section] = map[string][]*conftree.Section{}
		for line := range section.All() {
			if e, ok := syntax.Entry(line); ok {
				index[section][e.List] = append(index[section][e.List], line)
			}
		}
	}
	return index[section][list]
}

func (e Edit) apply(syntax drivers.Splicer, top *conftree.Section, splice *conftree.Splice, lists listIndex) {
	section, put := e.find(top), slices.Clone(e.put)
	var lines []*conftree.Section
	if e.rewrites {
		lines = slices.DeleteFunc(slices.Clone(lists.entries(syntax, section, e.list)), func(line *conftree.Section) bool { return slices.Contains(e.spared, line.Line) })
		for i, wanted := range put {
			if own := section.Child(wanted.Line); own != nil { // the lines under it have edits of their own
				put[i] = own
			}
		}
	} else {
		for _, text := range e.drop {
			if line := section.Child(text); line != nil {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 && e.rewrites && section != nil {
		splice.Append(section, put...)
	}
	for _, line := range lines {
		splice.Swap(line, put...)
		if mirrorer, ok := syntax.(drivers.Mirrorer); ok && len(e.put) == 0 {
			for _, mirror := range mirrorer.Mirrors(line) {
				splice.Swap(mirror)
			}
		}
		put = nil
	}
}

func (e Edit) find(top *conftree.Section) *conftree.Section {
	for _, line := range e.section {
		top = top.Child(line)
	}
	return top
}

// Left names the lines that the edit takes away, and that a config still has.
func (e Edit) Left(top *conftree.Section) (names []string) {
	section, again := e.find(top), map[string]bool{}
	for _, line := range e.put {
		again[line.Line] = true
	}
	for _, line := range e.drop {
		if section.Prints(line) && !again[line] {
			names = append(names, join(section, line))
		}
	}
	return names
}

// Rewritten returns a test of whether a line is in a list that one of the edits writes anew.
func Rewritten(syntax drivers.Splicer, edits []Edit) func(line *conftree.Section) bool {
	type listName struct{ section, list string }
	lists := map[listName][]string{}
	for _, e := range edits {
		if e.rewrites {
			lists[listName{joinPath(e.section), e.list}] = e.spared
		}
	}
	return func(line *conftree.Section) bool {
		entry, isEntry := syntax.Entry(line)
		spared, isRewritten := lists[listName{joinPath(pathOf(line.Parent)), entry.List}]
		return isEntry && isRewritten && !slices.Contains(spared, line.Line)
	}
}
