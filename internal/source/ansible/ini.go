package ansible

import (
	"cmp"
	"errors"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/templates"
	"goproxy/value"
)

var (
	section    = lazy.Regexp(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	hasSection = lazy.Regexp(`(?m)^\[[^:\]\s]+(?::\w+)?\]\s*(?:#.*)?$`)
	childName  = lazy.Regexp(`^([^:\]\s]+)\s*(?:#.*)?$`)
)

// iniReader reads one file in INI form.
type iniReader struct {
	*Inventory
	group *group
	kind  string // of the section
	// mentioned are the groups that only a :vars or :children section has brought up, and declared those with a section of their own.
	mentioned []*group
	declared  map[*group]bool
}

func (inv *Inventory) readINI(f file) error {
	r := iniReader{Inventory: inv, group: inv.groups[ungrouped], kind: "hosts", declared: map[*group]bool{}}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(f.text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if err := r.line(line, f.at(i+1)); err != nil {
			return err
		}
	}
	for _, g := range r.mentioned {
		if !r.declared[g] {
			return errorAt(g.at, "there is no group '%s'; it needs a section [%[1]s] or [%[1]s:children]", g.name)
		}
	}
	return nil
}

func (r *iniReader) line(line string, at templates.Position) (err error) {
	if found := section().FindStringSubmatch(line); found != nil {
		if r.kind = cmp.Or(found[2], "hosts"); r.kind != "hosts" && r.kind != "children" && r.kind != "vars" {
			return errorAt(at, "a section can end in :children or :vars, and not in :%s", r.kind)
		}
		r.group, err = r.mention(found[1], at)
		r.declared[r.group] = r.declared[r.group] || r.kind != "vars"
		return err
	}
	switch {
	case line[0] == '[' && line[len(line)-1] == ']':
		return errorAt(at, "a section must be written as [GROUP], [GROUP:children] or [GROUP:vars], without spaces")
	case r.kind == "hosts":
		return r.hostLine(line, at)
	case r.kind == "vars":
		name, text, found := strings.Cut(line, "=")
		if !found {
			return errorAt(at, "a line of [%s:vars] must be NAME=VALUE", r.group.name)
		}
		return r.group.set(strings.TrimSpace(name), r.variable(strings.TrimSpace(text), at))
	}
	found := childName().FindStringSubmatch(line)
	if found == nil {
		return errorAt(at, "a line of [%s:children] must be the name of one group", r.group.name)
	}
	child, err := r.mention(found[1], at)
	if err != nil {
		return err
	}
	return r.group.addChild(child, at)
}

func (r *iniReader) mention(name string, at templates.Position) (*group, error) {
	isNew := r.groups[name] == nil
	g, err := r.addGroup(name, at)
	if isNew {
		r.mentioned = append(r.mentioned, g)
	}
	return g, err
}

func (r *iniReader) hostLine(line string, at templates.Position) error {
	words, err := splitWords(line)
	if err != nil {
		return errorAt(at, "%w", err)
	}
	variables := map[string]Variable{}
	for i, word := range words[1:] {
		name, text, found := strings.Cut(word, "=")
		if !found {
			return errorAt(at, "word %d of this host's line must be NAME=VALUE; put a value with spaces in quotes", i+2)
		}
		variables[name] = r.variable(text, at)
	}
	return r.addHosts(r.group, words[0], variables, at)
}

// variable reads a value as a Python literal, and leaves it text if it is none.
func (r *iniReader) variable(text string, at templates.Position) Variable {
	v, err := parseLiteral(text)
	switch {
	case errors.Is(err, errRareLiteral):
		return Variable{Position: at, Unknown: rareLiteral}
	case err != nil:
		v = text
	case value.IsNumber(v):
		written, _, _ := strings.Cut(text, "#")
		if written = strings.TrimSpace(written); written != value.Str(v) {
			v = value.Distinct(v)
			r.Misreads = append(r.Misreads, templates.Misread{Misread: value.Misread{Value: v, Written: written, Line: at.Line}, Where: at.String()})
		}
	}
	return newVariable(v, at)
}

// splitWords splits a line that starts with a word as Python's shlex does. Unlike in a shell, # ends it even within a word.
func splitWords(line string) (words []string, _ error) {
	var (
		word   []byte
		inWord bool
		quote  byte
	)
	for i := 0; i < len(line) && (quote != 0 || line[i] != '#'); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			if i++; i == len(line) {
				return nil, errors.New("the line ends in a backslash")
			}
			if quote != 0 && line[i] != quote && line[i] != c {
				word = append(word, c)
			}
			word, inWord = append(word, line[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, inWord = c, true
		case quote != 0 || c != ' ' && c != '\t':
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), word[:0], false
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}
