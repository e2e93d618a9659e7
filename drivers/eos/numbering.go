package eos

import (
	"slices"
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/estimate"
)

// numbering follows the entries of ACLs and prefix lists that come without a
// number. A switch may append one again that its list has already.
type numbering struct {
	lists   map[*estimate.Section]*numberedList
	repeats map[drivers.Command]*estimate.Section // and the entry that each repeats
}

type numberedList struct {
	last    int
	entries map[string][]*estimate.Section // by their text, until one is repeated
}

func isEntry(section *estimate.Section, w words) bool {
	isList := strings.Contains(section.Line, " access-list ") || strings.Contains(section.Line, " prefix-list ")
	return isList && (w.start("permit") || w.start("deny") || w.start("remark"))
}

func (n *numbering) number(section *estimate.Section, line string, command drivers.Command) {
	const step = 10
	list := n.listOf(section)
	if same := list.entries[line]; len(same) > 0 {
		n.repeats[command], list.entries[line] = same[0], same[1:]
		return
	}
	list.last += step
	if line = strconv.Itoa(list.last) + " " + line; strings.Contains(section.Line, " prefix-list ") {
		line = "seq " + line
	}
	section.Put(line, "")
}

func (n *numbering) listOf(section *estimate.Section) *numberedList {
	if n.lists == nil {
		n.lists, n.repeats = map[*estimate.Section]*numberedList{}, map[drivers.Command]*estimate.Section{}
	}
	if n.lists[section] == nil {
		list := &numberedList{entries: map[string][]*estimate.Section{}}
		for entry := range section.All() {
			digits, text, _ := strings.Cut(strings.TrimPrefix(entry.Line, "seq "), " ")
			if number, err := strconv.Atoi(digits); err == nil {
				list.last, list.entries[text] = max(list.last, number), append(list.entries[text], entry)
			}
		}
		n.lists[section] = list
	}
	return n.lists[section]
}

// forget is for when some other command may change a list.
func (n *numbering) forget(section *estimate.Section) { delete(n.lists, section) }

// withoutRepeats leaves out the entries that their lists have, and go on having.
func (n *numbering) withoutRepeats(commands []drivers.Command) []drivers.Command {
	return slices.DeleteFunc(commands, func(command drivers.Command) bool {
		entry := n.repeats[command]
		// The lines of held text have no numbers, so one may look like another.
		return entry != nil && command.Line > 0 && entry.Parent.Find(entry.Line) == entry && strings.HasSuffix(entry.Line, " "+command.Text)
	})
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }
