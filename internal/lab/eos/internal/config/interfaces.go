package config

import (
	"errors"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

const maxInterfaceRange = 4096

var errPortRemoval = errors.New("Removal of physical interfaces is not permitted") //nolint:staticcheck // The device's words.

func (e *Editor) applyInterfaces(s statement) error {
	names, ok := ExpandInterfaces(strings.Join(s.words[1:], ""))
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

// ExpandInterfaces turns "et1-2,3/1" into full names.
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
		last := max(digit, strings.LastIndexAny(item, "/.")+1)
		slot := item[digit:last]
		low, high, ok := syntax.ParseRange(item[last:], 31)
		if !ok || strings.Trim(slot, "0123456789/.") != "" || uint64(len(names))+high-low >= maxInterfaceRange {
			return nil, false
		}
		for n := low; n <= high; n++ {
			names = append(names, kind+slot+strconv.FormatUint(n, 10))
		}
	}
	return names, true
}

func interfaceKind(abbreviation string) string {
	for _, kind := range []string{"Ethernet", "Loopback", "Management", "Port-Channel", "Tunnel", "Vlan", "Vxlan"} {
		if syntax.Abbreviates(abbreviation, kind) {
			return kind
		}
	}
	return ""
}
