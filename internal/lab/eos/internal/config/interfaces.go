package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

const maxInterfaceRange = 4096

var errPortRemoval = errors.New("Removal of physical interfaces is not permitted") //nolint:staticcheck // The device's words.

func (e *Editor) applyInterfaces(s statement) error {
	list := s.words[1:]
	if list[0] == "range" {
		list = list[1:]
	}
	names, ok := ExpandInterfaces(strings.Join(list, ""))
	if !ok {
		return NewSyntaxError(s.words, 1)
	}
	root := e.Config.open(nil)
	sections := make([]*node, len(names))
	for i, name := range names {
		// Port channels are printed before all other kinds, which are in alphabetical order.
		key := s.rule.sortKey([]string{"interface", strings.Replace(name, "Port-Channel", "A", 1)})
		sections[i] = &node{key: key, line: "interface " + name, rule: s.rule}
		absent := e.Hardware != nil && IsPort(name) && e.Hardware.root.child(key) == nil
		switch {
		case s.verb == "no" && IsPort(name) && !absent:
			return errPortRemoval
		case s.verb == "no":
			root.remove(key)
		case s.verb == "default" && root.child(key) != nil:
			root.put(sections[i])
		case s.verb == "" && absent:
			e.warnings = append(e.warnings, "Interface does not exist. The configuration will not take effect until the module is inserted.")
		}
	}
	if s.verb != "" {
		return nil
	}
	return e.enter(s.rule, sections...)
}

// IsPort reports whether an interface is hardware, which no command creates or removes.
func IsPort(name string) bool {
	return (strings.HasPrefix(name, "Ethernet") || strings.HasPrefix(name, "Management")) && !strings.Contains(name, ".")
}

// ExpandInterfaces turns "et1-2,3/1-4,49/1-52/1" into full names.
func ExpandInterfaces(list string) (names []string, ok bool) {
	kind := ""
	for item := range strings.SplitSeq(list, ",") {
		digit := strings.IndexAny(item, "0123456789")
		if digit > 0 {
			kind = interfaceKind(item[:digit])
		}
		if digit < 0 || kind == "" {
			return nil, false
		}
		before, numbers, after := splitRange(item[digit:])
		low, high, ok := syntax.ParseRange(numbers, 31)
		if !ok || strings.Trim(before+after, "0123456789/.") != "" || uint64(len(names))+high-low >= maxInterfaceRange {
			return nil, false
		}
		for n := low; n <= high; n++ {
			names = append(names, kind+before+strconv.FormatUint(n, 10)+after)
		}
	}
	return names, true
}

// splitRange finds the part that varies in "3/1-4", "3/1-3/4" or "49/1-52/1".
func splitRange(item string) (before, numbers, after string) {
	from, to, _ := strings.Cut(item, "-")
	starts, ends := strings.Split(from, "/"), strings.Split(to, "/")
	if len(ends) > 1 && len(starts) == len(ends) {
		i := 0
		for i < len(ends)-1 && starts[i] == ends[i] {
			before, i = before+starts[i]+"/", i+1
		}
		if slices.Equal(starts[i+1:], ends[i+1:]) {
			return before, starts[i] + "-" + ends[i], from[len(before)+len(starts[i]):]
		}
	}
	last := strings.LastIndexAny(item, "/.") + 1
	return item[:last], item[last:], ""
}

func interfaceKind(abbreviation string) string {
	for _, kind := range []string{"Ethernet", "Loopback", "Management", "Port-Channel", "Tunnel", "Vlan", "Vxlan", "Dps", "Recirc-Channel"} {
		if syntax.Abbreviates(abbreviation, kind) {
			return kind
		}
	}
	return ""
}
