package jinja

import (
	"slices"
	"strings"
)

// contextClause parses "with context" or "without context", if one is next.
func (p *parser) contextClause(fallback bool) bool {
	return p.acceptPair("with", "context") || !p.acceptPair("without", "context") && fallback
}

func (p *parser) include(start int) {
	s := &includeStatement{names: p.expression()}
	s.optional = p.acceptPair("ignore", "missing")
	s.withContext = p.contextClause(true)
	p.noteFile(start, s.names, s.optional)
	p.add(start, s)
}

func (p *parser) importStatement(start int) {
	s := &importStatement{format: formatOf(p.tokens[start].text, "import_"), name: p.expression()}
	p.expect("as")
	s.slot = p.slot(p.assignableName())
	s.withContext = p.contextClause(false)
	p.noteFile(start, s.name, false)
	p.add(start, s)
}

func (p *parser) from(start int) {
	s := &fromStatement{name: p.expression()}
	p.expect("import")
	for more := true; more && (!p.peekSecond().is("context") || !p.at("with") && !p.at("without")); more = p.accept(",") {
		line, name := p.line(), p.assignableName()
		if strings.HasPrefix(name, "_") {
			failAt(line, "'%s' cannot be imported, as it starts with an underscore", name)
		}
		alias := name
		if p.accept("as") {
			alias = p.assignableName()
		}
		s.imports = append(s.imports, importedName{name: name, slot: p.slot(alias)})
	}
	s.withContext = p.contextClause(false)
	p.noteFile(start, s.name, false)
	p.add(start, s)
}

func (p *parser) extends(start int) {
	if p.scope.parent != nil {
		failAt(p.line(), "'extends' must be at the top level of a template")
	}
	s := &extendsStatement{name: p.expression()}
	p.noteFile(start, s.name, false)
	p.add(start, s)
}

func (p *parser) block(start int) {
	line := p.line()
	s := &blockStatement{name: p.name(), scoped: p.accept("scoped"), required: p.accept("required")}
	if p.blockNames[s.name] {
		failAt(line, "the block '%s' is defined twice", s.name)
	}
	p.blockNames[s.name] = true
	p.program.blocks = append(p.program.blocks, s)
	from, outside := p.pos, p.specials
	s.content = p.scopedBody(start, s, templateScope, "endblock")
	if p.specials = outside; s.scoped {
		p.specials.loop++ // an overriding block may want it
	}
	const tags = 2 // the tokens at either end that belong to the block's own tags
	if s.required && slices.ContainsFunc(p.tokens[from+1:p.pos-tags], token.isVisible) {
		failAt(line, "the required block '%s' may hold only comments and whitespace", s.name)
	}
	p.accept(s.name)
}

func (t token) isVisible() bool { return t.kind != textToken || leadingSpace(t.text) < len(t.text) }
