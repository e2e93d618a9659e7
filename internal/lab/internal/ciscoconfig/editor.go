package ciscoconfig

import (
	"errors"
	"slices"
	"strings"
)

// More supplies the next line of a command that takes several, or false if there is none.
type More func(notice string) (string, bool)

// An Editor is a place in a config, as config mode has. It holds no config, since that may be replaced under it.
type Editor struct {
	path  [][]string // for each open mode, the keys of its sections: several after "vlan 10,20" or a range of ports
	modes []string
	draft draft
	Ended bool // "end", or the last "exit", has been typed
}

// Mode returns the name that the prompt shows.
func (e *Editor) Mode() string {
	switch {
	case e.draft.kind == "certificate":
		return "config-pki-hexmode"
	case e.draft.kind == "job":
		return "config-job"
	case len(e.modes) == 0:
		return "config"
	}
	name, _, _ := strings.Cut(e.modes[len(e.modes)-1], "+")
	return name
}

func (e *Editor) leave(depth int) { e.path, e.modes = e.path[:depth], e.modes[:depth] }

func (e *Editor) sections(root *Node, depth int) []*Node {
	nodes := []*Node{root}
	for _, keys := range e.path[:depth] {
		var below []*Node
		for _, n := range nodes {
			for _, key := range keys {
				if child := n.children[key]; child != nil && child.IsSection() {
					below = append(below, child)
				}
			}
		}
		nodes = below
	}
	return nodes
}

// Section returns the one whose mode is open, or the first of several. It is nil if that has gone.
func (e *Editor) Section(root *Node) *Node {
	if all := e.sections(root, len(e.path)); len(all) > 0 {
		return all[0]
	}
	return nil
}

// Apply carries out one line. One that the current mode lacks is tried in the modes around it.
func (e *Editor) Apply(root *Node, line string, more More) error {
	typed := strings.Fields(line)
	switch {
	case e.Storing() != "":
		e.store(root, line)
		return nil
	case len(typed) == 0, typed[0][0] == '!':
		return nil
	case len(typed) == 1 && (typed[0] == "end" || typed[0] == "exit" && len(e.path) == 0):
		e.leave(0)
		e.Ended = true
		return nil
	case len(typed) == 1 && len(e.path) > 0 && (typed[0] == "exit" || typed[0] == "exit-address-family"):
		e.leave(len(e.path) - 1)
		return nil
	}
	var refusal error
	for depth := len(e.path); depth >= 0; depth-- {
		sections := e.sections(root, depth)
		if len(sections) == 0 {
			continue
		}
		s, err := sections[0].parse(typed)
		if feature := s.rule.traits["needs"]; feature != "" && !root.Has("feature "+feature) && !root.Has(feature) {
			err = &InvalidError{}
		}
		if err == nil {
			s.raw = line
			return e.carryOut(s, sections, depth, more)
		}
		if refusal == nil || reach(err) > reach(refusal) {
			refusal = err
		}
		if errors.Is(err, ErrIncomplete) && len(typed) > 1 {
			break
		}
	}
	return refusal
}

// reach says how much of a command made sense, so that the most telling refusal is shown.
func reach(err error) int {
	if invalid, ok := errors.AsType[*InvalidError](err); ok && invalid.Unknown {
		return invalid.Word
	}
	return 1 << 16
}

func (e *Editor) carryOut(s statement, sections []*Node, depth int, more More) error {
	var keys []string
	for _, section := range sections {
		all, err := section.each(s)
		if err != nil {
			return err
		}
		for _, one := range all {
			if err := section.apply(one, more); err != nil {
				return err
			}
			keys = append(keys, one.key())
		}
	}
	e.leave(depth)
	if kind := s.rule.traits["stores"]; kind != "" && s.verb == "" {
		e.draft = draft{key: s.key(), kind: kind, braces: 1}
	}
	if name := s.rule.traits["mode"]; name != "" && s.verb == "" {
		e.path, e.modes = append(e.path, slices.Compact(keys)), append(e.modes, name)
	}
	return nil
}

// A Refusal is a line of a file that was not taken.
type Refusal struct {
	Line string
	Err  error
}

// Load applies the lines of a file up to its "end", and carries on after those that it refuses.
func (n *Node) Load(text string) (refused []Refusal) {
	var e Editor
	more := Lines(text)
	for line, ok := more(""); ok && (strings.TrimSpace(line) != "end" || e.Storing() == "script"); line, ok = more("") {
		if err := e.Apply(n, line, more); err != nil {
			refused = append(refused, Refusal{line, err})
		}
	}
	return refused
}

// Lines supplies the lines of text.
func Lines(text string) More {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return func(string) (line string, ok bool) {
		ok = text != ""
		line, text, _ = strings.Cut(text, "\n")
		return line, ok
	}
}
