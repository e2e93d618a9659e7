package extmods

import (
	"cmp"
	"errors"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
)

// Python is what the text of a Python module tells of it. It serves to refuse what is not loaded.
type Python struct {
	Source
	path    string
	virtual string         // the name that its functions go by
	lines   map[string]int // where each public function is defined
	isOpen  bool           // it may have functions that its text does not spell out
}

// Name returns the module's name in do_without, such as "_modules/ipam.py".
func (p Python) Name() string { return p.Stem() + ".py" }

// GoesBy reports whether the module may have a name.
func (p Python) GoesBy(name string) bool { return name == p.virtual || name == p.Module && p.isOpen }

// Defines returns where the module defines a function such as "ipam.next", if it surely does.
func (p Python) Defines(function string) (templates.Position, bool) {
	module, name, _ := strings.Cut(function, ".")
	line, found := p.lines[name]
	return templates.Position{File: p.path, Line: max(line, 1)}, found && module == p.virtual
}

// MayDefine reports whether the module may have a function that its text does not show.
func (p Python) MayDefine(function string) bool {
	return p.isOpen && strings.HasPrefix(function, p.virtual+".")
}

// Start returns where the module's first function is, and whether it may have any.
func (p Python) Start() (templates.Position, bool) {
	first := 0
	for _, line := range p.lines {
		first = min(line, cmp.Or(first, line))
	}
	return templates.Position{File: p.path, Line: max(first, 1)}, first > 0 || p.isOpen
}

// ReadPython reads those of some sources that are Python.
func ReadPython(sources []Source) (modules []Python, _ error) {
	for _, source := range sources {
		if source.Ext != ".py" || source.Kind == Utils {
			continue
		}
		file, err := source.Read()
		if errors.Is(err, tree.ErrFetch) {
			return nil, err
		}
		p := Python{Source: source, path: source.Path(), virtual: source.Module, lines: map[string]int{}, isOpen: err != nil}
		p.scan(file.Text)
		modules = append(modules, p)
	}
	return modules, nil
}

var (
	definition  = lazy.Regexp(`^\s*(?:async\s+)?(def|class)\s+(\w+)`)
	assignment  = lazy.Regexp(`^([a-z]\w*)\s*=\s*(?:[\w.]*(?:alias|namespaced)_function\(|lambda\b|[a-z_]\w*\s*$)`)
	virtualName = lazy.Regexp(`(?m)^__virtualname__\s*=\s*u?['"](\w+)['"]`)
	returnsName = lazy.Regexp(`\breturn\s+u?['"](\w+)['"]`)
	aliasTable  = lazy.Regexp(`(?m)^__func_alias__\s*=\s*\{[^}]*`)
	aliasEntry  = lazy.Regexp(`['"](\w+)['"]\s*:\s*['"](\w+)['"]`)
	addsNames   = lazy.Regexp(`(?m)^\s*from\s+(\.|\S+\s+import\s+\*)|globals\(\)(\[.*\]\s*=[^=]|\.update)`)
)

// scan finds the functions that Salt's loader would take from a text.
func (p *Python) scan(text string) {
	if found := virtualName().FindStringSubmatch(text); found != nil {
		p.virtual = found[1]
	}
	p.isOpen = p.isOpen || addsNames().MatchString(text)
	var (
		block  string // the function or class that the line is in
		depth  int    // of that block's first line
		quoted bool   // within triple quotes
	)
	for i, line := range strings.Split(text, "\n") {
		code, wasQuoted := strings.TrimLeft(line, " \t"), quoted
		quoted = quoted != ((strings.Count(line, `"""`)+strings.Count(line, "'''"))%2 == 1)
		if wasQuoted || code == "" || code[0] == '#' || code[0] == ')' {
			continue
		}
		if indent := len(line) - len(code); block == "" || indent <= depth {
			block, depth = p.scanStatement(line, i+1), indent
		}
		if block == "__virtual__" {
			if found := returnsName().FindStringSubmatch(line); found != nil {
				p.virtual = found[1]
			}
		}
	}
	p.isOpen = p.isOpen || quoted // the quotes have misled us
	for _, alias := range aliasEntry().FindAllStringSubmatch(aliasTable().FindString(text), -1) {
		if line, found := p.lines[alias[1]]; found {
			delete(p.lines, alias[1])
			p.lines[alias[2]] = line
		}
	}
}

// scanStatement notes what a line outside any function or class defines, and returns the block that it opens.
func (p *Python) scanStatement(line string, number int) (block string) {
	if found := definition().FindStringSubmatch(line); found != nil {
		if found[1] == "def" && found[2][0] != '_' {
			p.lines[found[2]] = number
		}
		return found[2]
	}
	if found := assignment().FindStringSubmatch(line); found != nil {
		p.lines[found[1]] = number
	}
	return ""
}
