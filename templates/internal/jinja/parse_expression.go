package jinja

import (
	"slices"
	"strings"

	"goproxy/templates/internal/python"
)

// expression parses one expression, without commas.
func (p *parser) expression() expression { return p.operand((*parser).conditional) }

// tuple parses one item, or a tuple of them without brackets.
func (p *parser) tuple(item func(*parser) expression) expression {
	first := p.operand(item)
	if !p.at(",") {
		return first
	}
	items := []expression{first}
	for p.accept(",") && !p.at(")") && p.peek().kind != tagEnd && p.peek().kind != printEnd {
		items = append(items, p.operand(item))
	}
	return p.stack(tupleLiteral(items))
}

func (p *parser) conditional() expression {
	p.descend()
	defer p.ascend()
	unknown := len(p.unknown)
	e := p.or()
	for line := p.line(); p.accept("if"); line = p.line() {
		c := &conditional{then: e, condition: p.operand((*parser).or), line: line}
		if p.accept("else") {
			c.otherwise = p.expression()
		}
		p.excuseUnknown(unknown)
		e = p.stack(c)
	}
	return e
}

func (p *parser) or() expression {
	e := p.and()
	for p.accept("or") {
		e = p.stack(&logical{left: e, right: p.operand((*parser).and), stopAt: true})
	}
	return e
}

func (p *parser) and() expression {
	e := p.not()
	for p.accept("and") {
		e = p.stack(&logical{left: e, right: p.operand((*parser).not), stopAt: false})
	}
	return e
}

func (p *parser) not() expression {
	if !p.accept("not") {
		return p.comparison()
	}
	p.descend()
	defer p.ascend()
	return p.stack(&negation{p.not()})
}

func (p *parser) comparison() expression {
	first, line := p.sum(), p.line()
	var links []comparisonLink
	for r, ok := p.relation(); ok; r, ok = p.relation() {
		links = append(links, comparisonLink{relation: r, operand: p.operand((*parser).sum)})
	}
	if links == nil {
		return first
	}
	return p.stack(&comparison{first: first, links: links, line: line})
}

func (p *parser) relation() (relation, bool) {
	for r, symbol := range [...]string{
		equal: "==", notEqual: "!=", less: "<", lessOrEqual: "<=", greater: ">", greaterOrEqual: ">=", within: "in",
	} {
		if p.accept(symbol) {
			return relation(r), true
		}
	}
	return notWithin, p.acceptPair("not", "in")
}

type operatorSymbol struct {
	symbol   string
	operator python.Operator
}

// arithmetic parses operators of one precedence. In Jinja even ** groups to the left.
func (p *parser) arithmetic(operand func(*parser) expression, operators ...operatorSymbol) expression {
	e := operand(p)
	for {
		i := slices.IndexFunc(operators, func(o operatorSymbol) bool { return p.at(o.symbol) })
		if i < 0 {
			return e
		}
		line := int(p.next().line)
		e = p.stack(&arithmetic{operator: operators[i].operator, left: e, right: p.operand(operand), line: line})
	}
}

func (p *parser) sum() expression {
	return p.arithmetic((*parser).concatenation, operatorSymbol{"+", python.Add}, operatorSymbol{"-", python.Subtract})
}

func (p *parser) concatenation() expression {
	first := p.product()
	if !p.at("~") {
		return first
	}
	parts := concatenation{first}
	for p.accept("~") {
		parts = append(parts, p.operand((*parser).product))
	}
	return p.stack(parts)
}

func (p *parser) product() expression {
	return p.arithmetic((*parser).power, operatorSymbol{"*", python.Multiply}, operatorSymbol{"/", python.Divide},
		operatorSymbol{"//", python.FloorDivide}, operatorSymbol{"%", python.Modulo})
}

func (p *parser) power() expression {
	return p.arithmetic((*parser).filtered, operatorSymbol{"**", python.Power})
}

// filtered parses a value with its filters and tests, which bind more loosely than a sign.
func (p *parser) filtered() expression {
	e := p.signed()
	for {
		switch {
		case p.accept("|"):
			e = p.stack(&filtered{operand: e, filter: p.filter()})
		case p.accept("is"):
			e = p.test(e)
		case p.at("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) signed() expression {
	if !p.at("-") && !p.at("+") {
		return p.postfixed()
	}
	p.descend()
	defer p.ascend()
	apply := python.Positive
	if p.next().is("-") {
		apply = python.Negative
	}
	return p.stack(&signed{apply: apply, operand: p.signed()})
}

func (p *parser) postfixed() expression {
	e := p.primary()
	for {
		switch line := p.line(); {
		case p.accept("."):
			if p.peek().kind == integerToken {
				e = p.stack(&subscript{object: e, key: constant{p.next().integer()}, line: line})
			} else {
				name := p.name()
				e = p.stack(&attribute{object: e, name: name, key: name, line: line})
			}
			p.noteFunction(e, line)
		case p.accept("["):
			e = p.stack(p.subscript(e, line))
			p.expect("]")
			p.noteFunction(e, line)
		case p.at("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

// subscript parses what stands between square brackets.
func (p *parser) subscript(object expression, line int) expression {
	var bounds [3]expression
	for i := range bounds {
		switch {
		case p.at(":") || i > 0 && p.at("]"):
			bounds[i] = constant{}
		case i == 0:
			if bounds[i] = p.tuple((*parser).conditional); !p.at(":") {
				return &subscript{object: object, key: bounds[i], line: line}
			}
		default:
			bounds[i] = p.expression()
		}
		if i < len(bounds)-1 && !p.at("]") {
			p.expect(":")
		}
	}
	return &slice{object: object, bounds: bounds, line: line}
}

func (p *parser) primary() expression {
	switch t := p.peek(); {
	case t.kind == nameToken:
		return p.word(p.next())
	case t.kind == integerToken:
		return constant{p.next().integer()}
	case t.kind == floatToken:
		return constant{p.next().float()}
	case t.kind == stringToken:
		var text strings.Builder
		for p.peek().kind == stringToken {
			text.WriteString(p.next().unquote(p.newline))
		}
		return constant{text.String()}
	case p.acceptPair("(", ")"):
		return tupleLiteral{}
	case p.accept("("):
		e := p.tuple((*parser).conditional)
		p.expect(")")
		return e
	case p.accept("["):
		var items listLiteral
		p.commaList("]", func() { items = append(items, p.expression()) })
		return p.stack(items)
	case p.accept("{"):
		return p.dict()
	}
	panic(errorAt(p.line(), "expected an expression, found %s", p.peek()))
}

func (p *parser) dict() expression {
	var pairs dictLiteral
	p.commaList("}", func() {
		key := p.expression()
		p.expect(":")
		pairs = append(pairs, [2]expression{key, p.expression()})
	})
	return p.stack(pairs)
}

func (p *parser) word(t token) expression {
	if v, ok := keywordValue(t.text); ok {
		return constant{v}
	}
	p.mention(t.text)
	return &variable{name: t.text, key: t.text, line: int(t.line)}
}

func keywordValue(word string) (any, bool) {
	switch word {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	}
	return nil, word == "none" || word == "None"
}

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
