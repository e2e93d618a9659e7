package eos

import (
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// numbering follows the entries of ACLs and prefix lists that come without a
// number. A switch may append one again that its list has already.
type numbering struct {
	lists map[*conftree.Section]*numberedList
	// taken has the entries that a command has added or repeated. None stands for two commands.
	taken   map[*conftree.Section]bool
	repeats map[int]repeat // by the command's place
}

// repeat is an entry that a command gives again, and its line at that time.
type repeat struct {
	entry *conftree.Section
	line  string
}

type numberedList struct {
	last    int
	entries map[string][]*conftree.Section // those that are not taken, by their text
}

func isEntry(section *conftree.Section, w conftree.Words) bool {
	isList := strings.Contains(section.Line, " access-list ") || strings.Contains(section.Line, " prefix-list ")
	return isList && (w.Starts("permit") || w.Starts("deny") || w.Starts("remark"))
}

func (n *numbering) number(section *conftree.Section, line string, place int) {
	const step = 10
	list, text := n.listOf(section), singleSpaced(line)
	if same := list.entries[text]; len(same) > 0 {
		n.repeats[place], n.taken[same[0]], list.entries[text] = repeat{same[0], same[0].Line}, true, same[1:]
		return
	}
	list.last += step
	if line = strconv.Itoa(list.last) + " " + line; strings.Contains(section.Line, " prefix-list ") {
		line = "seq " + line
	}
	n.taken[section.Put(line, "")] = true
}

func singleSpaced(line string) string { return strings.Join(strings.Fields(line), " ") }

func (n *numbering) listOf(section *conftree.Section) *numberedList {
	if n.lists == nil {
		n.lists, n.taken, n.repeats = map[*conftree.Section]*numberedList{}, map[*conftree.Section]bool{}, map[int]repeat{}
	}
	if n.lists[section] == nil {
		list := &numberedList{entries: map[string][]*conftree.Section{}}
		for entry := range section.All() {
			digits, text, _ := strings.Cut(strings.TrimPrefix(singleSpaced(entry.Line), "seq "), " ")
			number, err := strconv.Atoi(digits)
			if err != nil {
				continue
			}
			if list.last = max(list.last, number); !n.taken[entry] {
				list.entries[text] = append(list.entries[text], entry)
			}
		}
		n.lists[section] = list
	}
	return n.lists[section]
}

// forget is for when some other command may change a list.
func (n *numbering) forget(section *conftree.Section) { delete(n.lists, section) }

// withoutRepeats leaves out the entries that their lists have, and go on having.
func (n *numbering) withoutRepeats(commands []drivers.Command) (kept []drivers.Command) {
	for place, command := range commands {
		r, repeats := n.repeats[place]
		if repeats && r.entry.Line == r.line && r.entry.Parent.Find(r.line) == r.entry {
			if isEntry(r.entry.Parent, conftree.Keywords(command.Text)) {
				continue
			}
			// One that names its list also leaves the mode before it, so it stays, with its number.
			command.Text = r.entry.Parent.Line + " " + r.line
		}
		kept = append(kept, command)
	}
	return kept
}
