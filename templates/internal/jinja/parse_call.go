package jinja

import "strings"

func (p *parser) call(callee expression) expression {
	c := &call{callee: callee, line: p.line()}
	c.arguments = p.arguments()
	p.noteFunction(c, c.line)
	return p.stack(c)
}

// arguments parses a list of arguments in brackets, if one is next.
func (p *parser) arguments() arguments {
	var args arguments
	if !p.accept("(") {
		return args
	}
	p.commaList(")", func() {
		switch line := p.line(); {
		case args.extra != nil:
			failAt(line, "no argument may follow one with '**'")
		case p.accept("**"):
			args.extra = p.expression()
		case args.rest == nil && p.accept("*"):
			args.rest = p.expression()
		case p.peek().kind == nameToken && p.peekSecond().is("="):
			name := p.name()
			p.next()
			args.keywords = append(args.keywords, keyword{name: name, value: p.expression()})
		case args.keywords != nil || args.rest != nil:
			failAt(line, "a positional argument may not follow a keyword argument or one with '*'")
		default:
			args.positional = append(args.positional, p.expression())
		}
	})
	return args
}

func (p *parser) dottedName() string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return strings.Join(parts, ".")
}

// filter parses what follows a bar.
func (p *parser) filter() *filterCall {
	c := &filterCall{line: p.line()}
	c.name = p.dottedName()
	c.arguments = p.arguments()
	c.cheap = isCheapFilter(c.name)
	if c.format = formatOf(c.name, "load_"); c.format != noFormat {
		return c
	}
	var known bool
	if c.apply, known = p.library.Filter(c.name); !known {
		p.noteUnknown(filterName, c.name, c.line)
	}
	return c
}

// test parses what follows "is".
func (p *parser) test(operand expression) expression {
	negated := p.accept("not")
	t := &tested{operand: operand, line: p.line()}
	t.name = p.dottedName()
	if p.atBareArgument() {
		t.arguments.positional = []expression{p.operand((*parser).postfixed)}
	} else {
		t.arguments = p.arguments()
	}
	var known bool
	if t.apply, known = p.library.Test(t.name); !known {
		p.noteUnknown(testName, t.name, t.line)
	}
	if negated {
		return p.stack(&negation{t})
	}
	return p.stack(t)
}

// atBareArgument reports whether a test's argument follows without brackets, as in "is divisibleby 4".
func (p *parser) atBareArgument() bool {
	switch t := p.peek(); t.kind {
	case nameToken:
		if t.is("is") {
			failAt(p.line(), "tests cannot be chained with 'is'")
		}
		return !t.is("else") && !t.is("or") && !t.is("and") && !t.is("if")
	case stringToken, integerToken, floatToken:
		return true
	default:
		return t.is("[") || t.is("{")
	}
}
