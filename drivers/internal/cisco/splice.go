package cisco

import (
	"errors"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

var _ drivers.Splicer = Syntax{}

// Tree is the running config's.
func (s Syntax) Tree(config string) *conftree.Config { return s.parse(config) }

// Words splits at spaces.
func (Syntax) Words(line string) []string { return strings.Fields(line) }

// Entry knows ACLs, prefix lists, servers and classes.
func (s Syntax) Entry(line *conftree.Section) (drivers.Entry, bool) {
	if e, ok := entryOf(line.Parent, line.Line); ok {
		return drivers.Entry{List: e.list, Number: e.number, Text: strings.TrimSpace(e.list + " " + e.text)}, true
	}
	list := layout{s}.Sequence(line)
	return drivers.Entry{List: list, Text: line.Line}, list != ""
}

// IsPermanent also knows the common lines that a device prints though nobody has set them.
func (Syntax) IsPermanent(line *conftree.Section) bool {
	w := conftree.Keywords(line.Line)
	if line.Parent.Parent == nil {
		return survives(line.Line) || w.Like("vlan 1 $", "interface vlan1 $", "vlan internal allocation", "line con|console|aux|vty", "vrf context management $")
	}
	return strings.HasPrefix(line.Parent.Line, "interface ") && w.Like("no ip address $", "negotiation auto $", "no mop enabled|sysid $")
}

// CheckSplice asks of IOS what its replace does.
func (s Syntax) CheckSplice(running string) error {
	if !s.nexus && s.parse(running).Top.Child("archive").Value("path ") == "" {
		return errors.New("the replace of IOS needs 'archive' with a 'path' in the running config")
	}
	return nil
}

// Sketch spells lines as the running config does, where it can tell that they are the same.
func (s Syntax) Sketch(running *conftree.Section) drivers.Sketch {
	e := s.newMergeRules()
	e.study(running)
	config := conftree.Parse("", e)
	e.twins = map[*conftree.Section]*conftree.Section{config.Top: running}
	return sketch{e, running, config}
}

type sketch struct {
	rules   *mergeRules
	running *conftree.Section
	config  *conftree.Config
}

func (s sketch) Add(text []drivers.Command) {
	commands := s.rules.place(s.running, [][]drivers.Command{text})
	s.rules.items = s.rules.listsIn(commands)
	s.config.Merge(commands)
}

func (s sketch) Tree(*conftree.Section) *conftree.Section { return s.config.Top }
