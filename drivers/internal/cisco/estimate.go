package cisco

import (
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// HowToSave is the same on both platforms.
func (Syntax) HowToSave() string { return "run 'copy running-config startup-config'" }

// Diff compares by section. Order counts only in ACLs, and among servers and classes.
func (s Syntax) Diff(before, after string) string {
	return conftree.Diff(s.parse(before), s.parse(after))
}

func (s Syntax) parse(config string) *conftree.Config {
	return conftree.Parse(config, s.newMergeRules())
}

// Estimate works out what a candidate would make of a running config.
func (s Syntax) Estimate(running string, candidate drivers.Candidate) (drivers.Estimate, error) {
	if _, err := s.Sendable(running, candidate.Texts); err != nil {
		return drivers.Estimate{}, err
	}
	e := s.newMergeRules()
	before, after := conftree.Parse(running, e), conftree.Parse(running, e)
	e.study(before.Top)
	if candidate.Replace {
		e.twins = map[*conftree.Section]*conftree.Section{after.Top: before.Top}
		after.Top.Remove(func(line string) bool { return !survives(line) })
		for section := range after.Top.All() {
			section.Clear()
		}
	}
	commands := join(candidate.Texts)
	after.Merge(commands)
	result := drivers.Estimate{Diff: conftree.Diff(before, after), Proposed: after.String()}
	result.Settled = !after.Edited() || candidate.Replace && result.Diff == "" && !e.guessed
	for i, command := range commands {
		if twin := e.repeats[i]; twin == nil || twin.Parent.Find(twin.Line) == nil {
			result.Commands = append(result.Commands, command)
		}
	}
	return result, nil
}

// survives reports whether a replace leaves a line that its config lacks.
func survives(line string) bool {
	return isPort(line) || conftree.Keywords(line).Like("version *", "boot-start-marker|boot-end-marker", "license udi")
}

// join makes one text of several, with an exit from each mode that one leaves open.
func join(texts [][]drivers.Command) (commands []drivers.Command) {
	for _, text := range texts {
		if len(commands) > 0 && len(text) > 0 {
			for depth := commands[len(commands)-1].Depth; depth > 0; depth-- {
				commands = append(commands, drivers.Command{Text: "exit", Line: drivers.Unnumbered, Depth: depth - 1})
			}
		}
		commands = append(commands, text...)
	}
	return commands
}

// study learns from a running config what its device prints.
func (e *mergeRules) study(top *conftree.Section) {
	for section := range top.All() {
		for line := range section.All() {
			if found, ok := entryOf(section, line.Line); ok {
				e.numbersRules, e.spellings[found.meaning()] = e.numbersRules || found.number > 0, found.text
			}
		}
		if strings.HasPrefix(section.Line, "interface ") {
			e.portsStartDown = e.portsStartDown || section.Has("no shutdown")
			e.portsStartRouted = e.portsStartRouted || section.Has("switchport") && isPort(section.Line)
		}
	}
}
