package jinja

import (
	"strings"
)

func statementNames() []string {
	return strings.Fields(`if for break continue set with do print macro call filter include import from extends block raw
		autoescape import_yaml import_json import_text load_yaml load_json load_text profile`)
}

// statement parses the statement that tag names, up to the end of its last tag.
// It reports whether there is such a statement.
func (p *parser) statement(tag token) bool {
	start := p.pos - 1
	switch tag.text {
	case "if":
		p.ifStatement(start)
	case "for":
		p.forStatement(start)
	case "break":
		p.jump(start, breakLoop)
	case "continue":
		p.jump(start, continueLoop)
	case "set":
		p.set(start)
	case "with":
		p.with(start)
	case "do":
		p.add(start, &doStatement{p.tuple((*parser).conditional)})
	case "print":
		p.print()
	case "macro":
		p.macro(start)
	case "call":
		p.callBlock(start)
	case "filter":
		p.filterBlock(start)
	case "include":
		p.include(start)
	case "import", "import_yaml", "import_json", "import_text":
		p.importStatement(start)
	case "from":
		p.from(start)
	case "extends":
		p.extends(start)
	case "block":
		p.block(start)
	case "autoescape":
		p.autoescape(start)
	case "load_yaml", "load_json", "load_text":
		p.load(start)
	case "profile":
		p.profile(start)
	default:
		return false
	}
	return true
}

// suite ends the tag that is open, and parses the body after it. The first end closes the statement.
func (p *parser) suite(start int, ends ...string) (*body, string) {
	p.accept(":")
	p.expectKind(tagEnd, "the end of the tag")
	return p.body(p.tokens[start], ends...)
}

// onlyBody adds a statement that has one body, and parses that.
func (p *parser) onlyBody(start int, s statement, end string) *body {
	p.out.begin(p.step(start, s))
	b, _ := p.suite(start, end)
	p.out.end()
	return b
}

// scopedBody is onlyBody for a body that has a scope of its own.
func (p *parser) scopedBody(start int, s statement, kind scopeKind, end string) scopedBody {
	layout := p.openScope(kind)
	defer p.closeScope()
	return scopedBody{layout: layout, body: p.onlyBody(start, s, end)}
}

func (p *parser) print() {
	for first := true; p.peek().kind != tagEnd; first = false {
		if !first {
			p.expect(",")
		}
		line, from := p.line(), p.pos
		p.add(from, &printStatement{value: p.expression(), line: line})
	}
}

func (p *parser) ifStatement(start int) {
	p.scope.conditionals++
	s := &ifStatement{}
	p.out.begin(p.step(start, s))
	end := "elif"
	for end == "elif" {
		from := p.pos
		b := branch{line: p.line(), condition: p.tuple((*parser).or)}
		b.cost = p.pos - from
		b.body, end = p.suite(start, "endif", "elif", "else")
		s.branches = append(s.branches, b)
	}
	if end == "else" {
		s.otherwise, _ = p.suite(start, "endif")
	}
	p.out.end()
	p.scope.conditionals--
}

func (p *parser) forStatement(start int) {
	s := &forStatement{line: p.line(), target: p.target(false)}
	if s.target.binds("loop") {
		failAt(s.line, "a loop cannot assign to 'loop'")
	}
	p.expect("in")
	s.items = p.tuple((*parser).or)
	if from := p.pos; p.accept("if") {
		s.filter = &loopFilter{layout: p.openScope(plainScope)}
		s.filter.target = p.declare(s.target)
		s.filter.condition = p.expression()
		s.filter.cost = p.pos - from
		p.closeScope()
	}
	s.recursive = p.accept("recursive")
	p.out.begin(p.step(start, s))

	s.each.layout = p.openScope(loopScope)
	s.target, s.loopSlot = p.declare(s.target), p.slot("loop")
	mentions := p.specials.loop
	var end string
	s.each.body, end = p.suite(start, "endfor", "else")
	s.usesLoop = s.recursive || p.specials.loop > mentions
	p.closeScope()

	if end == "else" {
		kind := plainScope
		if s.recursive {
			kind = macroScope
		}
		s.otherwise.layout = p.openScope(kind)
		s.otherwise.body, _ = p.suite(start, "endfor")
		p.closeScope()
	}
	p.out.end()
}

func (p *parser) jump(start int, j jump) {
	tag := p.tokens[start]
	if !p.scope.inLoop() {
		failAt(int(tag.line), "%s is outside a loop", tag)
	}
	p.add(start, j)
}

// target parses the left side of an assignment. Its names get their slots from [parser.declare].
func (p *parser) target(namespaces bool) target {
	first := p.singleTarget(namespaces)
	if !p.at(",") {
		return first
	}
	parts := []target{first}
	for p.accept(",") && !p.at(")") && !p.at("in") && !p.at("=") {
		parts = append(parts, p.singleTarget(namespaces))
	}
	return target{parts: parts}
}

func (p *parser) singleTarget(namespaces bool) target {
	if p.accept("(") {
		p.descend()
		defer p.ascend()
		t := p.target(false)
		p.expect(")")
		return t
	}
	name := p.assignableName()
	if namespaces && p.accept(".") {
		p.mention(name)
		return target{name: p.name(), namespace: &variable{name: name, key: name, line: p.line()}}
	}
	return target{name: name}
}

func (p *parser) assignableName() string {
	if _, reserved := keywordValue(p.peek().text); reserved {
		failAt(p.line(), "cannot assign to %s", p.peek())
	}
	return p.name()
}

func (p *parser) set(start int) {
	t := p.target(true)
	if t.binds("loop") && p.scope.inLoop() {
		failAt(p.line(), "a loop cannot assign to 'loop'")
	}
	if p.accept("=") {
		v := p.tuple((*parser).conditional)
		p.add(start, &setStatement{target: p.declare(t), value: v})
		return
	}
	if !p.at("|") && !p.at(":") && p.peek().kind != tagEnd {
		p.failExpecting("'='")
	}
	s := &captureStatement{target: p.declare(t)}
	for p.accept("|") {
		s.filters = append(s.filters, p.filter())
	}
	s.content = p.scopedBody(start, s, plainScope, "endset")
}

func (p *parser) load(start int) {
	p.expect("as")
	s := &loadStatement{format: formatOf(p.tokens[start].text, "load_"), target: p.declare(p.target(false))}
	s.content = p.scopedBody(start, s, macroScope, "endload")
}

func (p *parser) with(start int) {
	s := &withStatement{}
	for p.peek().kind != tagEnd {
		if len(s.assignments) > 0 {
			p.expect(",")
		}
		t := p.target(false)
		p.expect("=")
		s.assignments = append(s.assignments, setStatement{target: t, value: p.expression()})
	}
	s.content.layout = p.openScope(plainScope)
	for i := range s.assignments {
		s.assignments[i].target = p.declare(s.assignments[i].target)
	}
	s.content.body = p.onlyBody(start, s, "endwith")
	p.closeScope()
}

func (p *parser) filterBlock(start int) {
	s := &filteredBody{filters: []*filterCall{p.filter()}}
	for p.accept("|") {
		s.filters = append(s.filters, p.filter())
	}
	s.content = p.scopedBody(start, s, plainScope, "endfilter")
}

func (p *parser) autoescape(start int) {
	s := &autoescapeStatement{enabled: p.expression()}
	s.content = p.scopedBody(start, s, plainScope, "endautoescape")
}

// profile parses Salt's timing block, which only logs, as a condition that always holds.
func (p *parser) profile(start int) {
	p.expect("as")
	p.expression()
	s := &ifStatement{}
	s.otherwise = p.onlyBody(start, s, "endprofile")
}
