package ansible

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"goproxy/templates"
	"goproxy/value"
)

// The groups that every inventory has.
const (
	allGroup  = "all"
	ungrouped = "ungrouped"
)

// Inventory is the hosts and groups of some [Files]. Nothing in it may be changed.
type Inventory struct {
	// Hosts are in the order in which they are first named.
	Hosts []string
	// Groups has the hosts of each group, with those of its children.
	Groups map[string][]string
	// Misreads are the values that do not print as they were written.
	Misreads []templates.Misread
	// Encrypted are the files of variables that ansible-vault has encrypted whole.
	Encrypted []Encrypted

	hosts   map[string]*host
	groups  map[string]*group
	members int
}

// Encrypted is a file of which nothing is known.
type Encrypted struct {
	// Name is its path within the inventory's folder.
	Name     string
	Position templates.Position
}

// Variable is one of a host's variables.
type Variable struct {
	// Value is shared with other hosts. It is nil if Unknown is set.
	Value    any
	Position templates.Position
	Unknown  Unknown
}

// Unknown says what a variable holds that only Ansible can evaluate. It is empty if there is nothing of the kind.
type Unknown string

const (
	templateText Unknown = "an Ansible template"
	vaultText    Unknown = "ansible-vault text"
	rareLiteral  Unknown = "a rare kind of Python literal"
)

// Host is what an inventory says of one host.
type Host struct {
	Variables map[string]Variable
	// Encrypted are the files that may set or replace any of them.
	Encrypted []Encrypted
	// Empty are its files of variables that have only white space.
	Empty []string
}

// layer is the variables that one place sets.
type layer struct {
	variables map[string]Variable
	encrypted []Encrypted
	empty     []string
	err       error
}

func (l *layer) set(name string, v Variable) {
	if l.variables == nil {
		l.variables = map[string]Variable{}
	}
	l.variables[name] = v
}

type host struct {
	inline, fromFiles layer
	groups            []*group // at the end with their ancestors, and in the order of precedence
}

type group struct {
	name              string
	at                templates.Position
	inline, fromFiles layer
	parents           []*group
	priority          int

	depth    int // 0 for all, and for a group that has not been placed
	visiting bool
}

// Parse returns the inventory. A fault in a file of variables concerns only the hosts that it is for.
func (f *Files) Parse() (_ *Inventory, err error) {
	defer value.Recover(&err)
	inv := &Inventory{Groups: map[string][]string{}, hosts: map[string]*host{}, groups: map[string]*group{}}
	for _, name := range []string{allGroup, ungrouped} {
		inv.groups[name] = &group{name: name, priority: 1}
	}
	for _, source := range f.sources {
		if err := inv.readSource(source); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inv.groups)) {
		g := inv.groups[name]
		if err := inv.place(g, 0); err != nil {
			return nil, err
		}
		inv.Groups[name], g.fromFiles = nil, inv.readVars(filesOf(f.groupVars, name))
	}
	inv.members = 0
	for _, name := range inv.Hosts {
		h := inv.hosts[name]
		h.groups, h.fromFiles = inv.withAncestors(h.groups), inv.readVars(filesOf(f.hostVars, name))
		for _, g := range h.groups {
			inv.Groups[g.name] = append(inv.Groups[g.name], name)
		}
		if inv.members += len(h.groups); inv.members > MaxMembers {
			return nil, errMembers()
		}
	}
	return inv, nil
}

func errMembers() error {
	return &value.LimitError{Limit: "number of hosts in all groups of an Ansible inventory", Max: MaxMembers}
}

// staticCure ends the refusal of an inventory that only Ansible can list.
const staticCure = "save its hosts with 'ansible-inventory --list --yaml', and name that file in roster_file"

func (inv *Inventory) readSource(f file) error {
	ending := filepath.Ext(f.name)
	switch {
	case f.err != nil:
		return f.err
	case strings.HasPrefix(f.text, "#!"):
		return errorAt(f.at(1), "goproxy runs no inventory script; %s", staticCure)
	case isVaultText(f.text):
		return errorAt(f.at(1), "goproxy cannot decrypt ansible-vault text; keep the hosts in a plain file")
	case ending == ".toml":
		return errorAt(f.at(1), "goproxy reads INI and YAML inventories, and no TOML; %s", staticCure)
	case !slices.Contains(varsEndings(), ending) || hasSection().MatchString(f.text):
		return inv.readINI(f)
	}
	doc, err := readYAML(f)
	if _, isMapping := doc.Value.(*value.Dict); isMapping {
		return inv.readGroups(inv.newDocument(f, doc))
	}
	if err != nil && (ending != "" || hasYAMLKey().MatchString(f.text)) {
		return err
	}
	if err == nil && doc.Value == nil {
		return nil
	}
	return inv.readINI(f)
}

func (inv *Inventory) addGroup(name string, at templates.Position) (*group, error) {
	if inv.groups[name] == nil {
		if len(inv.groups) == MaxGroups {
			return nil, errorAt(at, "%w", &value.LimitError{Limit: "number of groups in an Ansible inventory", Max: MaxGroups})
		}
		inv.groups[name] = &group{name: name, at: at, priority: 1}
	}
	return inv.groups[name], nil
}

func (g *group) addChild(child *group, at templates.Position) error {
	if child.name == allGroup || child.name == ungrouped && g.name != allGroup {
		return errorAt(at, "'%s' cannot be a child of '%s'", child.name, g.name)
	}
	child.parents = append(child.parents, g)
	return nil
}

func (g *group) set(name string, v Variable) error {
	if name != "ansible_group_priority" {
		g.inline.set(name, v)
		return nil
	}
	var err error
	if g.priority, err = strconv.Atoi(value.Str(v.Value)); err != nil {
		return errorAt(v.Position, "%s must be a whole number", name)
	}
	return nil
}

// addHosts puts the hosts of a pattern in a group.
func (inv *Inventory) addHosts(g *group, pattern string, variables map[string]Variable, at templates.Position) error {
	names, port, err := expand(pattern)
	if err != nil {
		return errorAt(at, "%w", err)
	}
	if inv.members += len(names); inv.members > MaxMembers {
		return errorAt(at, "%w", errMembers())
	}
	for _, name := range names {
		h := inv.hosts[name]
		if h == nil {
			if len(inv.Hosts) == MaxHosts {
				return errorAt(at, "%w", errHosts())
			}
			h = &host{}
			inv.hosts[name], inv.Hosts = h, append(inv.Hosts, name)
			if port != 0 { // Ansible heeds it only where a host is first named
				h.inline.set("ansible_port", Variable{Value: port, Position: at})
			}
		}
		h.groups = append(h.groups, g)
		owner := &h.inline
		if namesake := inv.groups[name]; namesake != nil { // as in Ansible
			owner = &namesake.inline
		}
		for key, v := range variables {
			owner.set(key, v)
		}
	}
	return nil
}

// place finds a group's depth, which is that of its longest line of ancestors.
func (inv *Inventory) place(g *group, descendants int) error {
	switch {
	case g.visiting:
		return errorAt(g.at, "the group '%s' is among its own children", g.name)
	case g.depth > 0 || g.name == allGroup:
		return nil
	case descendants > MaxDepth:
		return errorAt(g.at, "%w", errNesting())
	}
	g.visiting, g.parents = true, value.Unique(append(g.parents, inv.groups[allGroup]))
	for _, parent := range g.parents {
		if err := inv.place(parent, descendants+1); err != nil {
			return err
		}
		g.depth = max(g.depth, parent.depth+1)
	}
	if g.visiting = false; g.depth > MaxDepth {
		return errorAt(g.at, "%w", errNesting())
	}
	return nil
}

func errNesting() error {
	return &value.LimitError{Limit: "nesting of groups in an Ansible inventory", Max: MaxDepth}
}

// withAncestors returns all groups of a host that is named in some, those last whose variables win.
func (inv *Inventory) withAncestors(named []*group) []*group {
	groups := slices.DeleteFunc(value.Unique(named), func(g *group) bool { return g.name == allGroup || g.name == ungrouped })
	if len(groups) == 0 {
		groups = append(groups, inv.groups[ungrouped])
	}
	seen := map[*group]bool{}
	for _, g := range groups {
		seen[g] = true
	}
	for i := 0; i < len(groups); i++ {
		for _, parent := range groups[i].parents {
			if !seen[parent] {
				seen[parent], groups = true, append(groups, parent)
			}
		}
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	return groups
}

// Host returns a host's variables. A later place replaces a variable whole: the groups in
// the inventory, group_vars, the host in the inventory, and host_vars.
func (inv *Inventory) Host(name string) (_ Host, listed bool, _ error) {
	h := inv.hosts[name]
	if h == nil {
		return Host{}, false, nil
	}
	layers := slices.Concat(
		value.Map(h.groups, func(g *group) layer { return g.inline }),
		value.Map(h.groups, func(g *group) layer { return g.fromFiles }),
		[]layer{h.inline, h.fromFiles},
	)
	result := Host{Variables: map[string]Variable{}}
	for _, l := range layers {
		if l.err != nil {
			return Host{}, true, l.err
		}
		maps.Copy(result.Variables, l.variables)
		result.Encrypted, result.Empty = append(result.Encrypted, l.encrypted...), append(result.Empty, l.empty...)
	}
	return result, true, nil
}
