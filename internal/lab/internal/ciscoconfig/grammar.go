package ciscoconfig

import (
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

// A Dialect is what a platform's config has that its grammar cannot say.
type Dialect struct {
	Ports  PortTypes
	Indent string
	// Delimiter encloses every banner that is printed. If it is empty, each keeps the one that it was typed with.
	Delimiter string
	// RemarksShare is set where a remark of an access list has the number of the rule that it heads.
	RemarksShare bool
	// Store rewrites the words of a line before they are kept, as when a password is hashed.
	// Old is the line that they replace, or "".
	Store func(words []string, old string) []string
}

// A Grammar is the config commands of a platform.
type Grammar struct {
	Dialect
	modes map[string]*Table[rule]
}

// A rule holds the traits of a command:
//
//	mode=NAME     it opens a mode
//	default=A_B   with these words after the / it is not printed
//	as=A_B>C_D    its first words are another spelling of those that are kept
//	needs=NAME    it exists only under "feature NAME", or under the line NAME
//	on            it is on by default, so only its "no" form is printed
//	both          its "no" form is printed too
//	sorted        its lines are printed in order of their numbers, not as typed
//	alphabetical  its lines are printed in order of their text
//	last=A_B      this line of it is printed after the others
//	among         its lines are printed among those of the next command
//	bulk          its "no" form removes every line that starts with the words given
//	verbatim      the spaces in its text are kept
//	stores=KIND   the lines after it are the body of a certificate, a script or a job
//	port, ports, vlans, classmap, allowed, entry, banner, macro: it is that special command
type rule struct {
	rank   int
	traits map[string]string
}

func (r rule) is(trait string) bool { _, ok := r.traits[trait]; return ok }

// NewGrammar reads a grammar. "== NAME..." starts the commands of some modes, which are named as their prompts
// are, with anything after a + left out. Each other line is "PATTERN" or "PATTERN ; TRAITS", in the order of printing.
func NewGrammar(text string, dialect Dialect) *Grammar {
	g := &Grammar{Dialect: dialect, modes: map[string]*Table[rule]{}}
	var current []string
	for line := range strings.Lines(text) {
		if names, ok := strings.CutPrefix(line, "== "); ok {
			current = strings.Fields(names)
			continue
		}
		shape, traits, _ := strings.Cut(strings.TrimSpace(line), " ; ")
		if shape == "" || shape[0] == '#' {
			continue
		}
		for _, name := range current {
			g.add(name, shape, traits)
		}
	}
	return g
}

func (g *Grammar) add(name, shape, traits string) {
	m := g.modes[name]
	if m == nil {
		m = &Table[rule]{Ports: g.Ports}
		g.modes[name] = m
	}
	r := rule{rank: len(m.values), traits: map[string]string{}}
	for trait := range strings.FieldsSeq(traits) {
		key, value, _ := strings.Cut(trait, "=")
		r.traits[key] = strings.ReplaceAll(value, "_", " ")
	}
	if r.is("among") {
		r.rank += len(syntax.Expand(shape))
	}
	m.Add(shape, r)
}
