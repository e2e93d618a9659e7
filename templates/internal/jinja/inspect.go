package jinja

import (
	"fmt"
	"slices"

	"goproxy/internal/suggest"
	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/filters"
	"goproxy/value"
)

func use(name string, line int) engine.Use {
	return engine.Use{Position: engine.Position{Line: line}, Name: name}
}

// noteFunction records e if it is salt['a.b'], salt.a.b, salt['a']['b'] or salt.get('a.b').
func (p *parser) noteFunction(e expression, line int) {
	object, name := literalMember(e)
	if c, ok := e.(*call); ok && len(c.arguments.positional) > 0 {
		if owner, method := literalMember(c.callee); method == "get" {
			object, name = owner, literalText(c.arguments.positional[0])
		}
	} else if owner, module := literalMember(object); module != "" && name != "" && !isFunctionName(module) {
		object, name = owner, module+"."+name
	}
	if v, ok := object.(*variable); ok && v.name == "salt" && isFunctionName(name) {
		p.program.facts.Functions = append(p.program.facts.Functions, use(name, line))
	}
}

// literalMember splits object.name and object['name'].
func literalMember(e expression) (object expression, name string) {
	switch e := e.(type) {
	case *attribute:
		return e.object, e.name
	case *subscript:
		return e.object, literalText(e.key)
	}
	return nil, ""
}

func literalText(e expression) string {
	c, _ := e.(constant)
	text, _ := c.value.(string)
	return text
}

// noteFile records the statement at start if it names its files literally.
func (p *parser) noteFile(start int, names expression, ignoreMissing bool) {
	choices := []expression{names}
	switch names := names.(type) {
	case listLiteral:
		choices = names
	case tupleLiteral:
		choices = names
	}
	tag := p.tokens[start]
	use := engine.FileUse{Position: engine.Position{Line: int(tag.line)}, Statement: tag.text, IgnoreMissing: ignoreMissing}
	use.Names = value.Map(choices, literalText)
	if len(use.Names) > 0 && !slices.Contains(use.Names, "") {
		p.program.facts.Files = append(p.program.facts.Files, use)
	}
}

type nameKind string

const (
	filterName nameKind = "filter"
	testName   nameKind = "test"
)

// unknownName is a filter or a test that does not exist.
type unknownName struct {
	kind nameKind
	name string
	line int
	// excused is set in a conditional, where Jinja fails only if the name is reached.
	excused bool
}

func (p *parser) noteUnknown(kind nameKind, name string, line int) {
	p.unknown = append(p.unknown, unknownName{kind: kind, name: name, line: line, excused: p.scope.conditionals > 0})
}

// excuseUnknown excuses the unknown names from the given one on.
func (p *parser) excuseUnknown(from int) {
	for i := range p.unknown[from:] {
		p.unknown[from+i].excused = true
	}
}

func (p *parser) settleUnknown() {
	const maxSuggestions = 100 // each is a search through every name
	facts := &p.program.facts
	for i, u := range p.unknown {
		use := use(u.name, u.line)
		if i < maxSuggestions {
			use.Suggestion = suggest.Closest(u.name, u.kind.names(p.library))
		}
		if u.kind == filterName {
			facts.UnknownFilters = append(facts.UnknownFilters, use)
		} else {
			facts.UnknownTests = append(facts.UnknownTests, use)
		}
		if !u.excused && p.program.broken == nil {
			p.program.broken = &engine.Fault{Line: u.line, Err: u.kind.unknown(u.name, p.library)}
		}
	}
}

func (k nameKind) names(library *filters.Library) []string {
	if k == testName {
		return library.TestNames()
	}
	return slices.Concat(library.FilterNames(), []string{"load_yaml", "load_json", "load_text"})
}

func (k nameKind) unknown(name string, library *filters.Library) error {
	return fmt.Errorf("there is no %s named '%s'%s", k, name, suggest.Question(name, k.names(library)))
}
