package jinja

func (p *parser) macro(start int) {
	s := &macroStatement{definition: &definition{name: p.assignableName()}}
	s.slot = p.slot(s.definition.name)
	if !p.at("(") {
		p.failExpecting("'('")
	}
	p.signature(s.definition)
	p.definitionBody(start, s, s.definition, "endmacro")
}

func (p *parser) callBlock(start int) {
	s := &callStatement{caller: &definition{name: "caller"}}
	outer := p.scope
	p.signature(s.caller)
	inner := p.scope
	p.scope = outer // the call itself does not see the body's parameters
	var ok bool
	if s.call, ok = p.expression().(*call); !ok {
		failAt(p.line(), "'call' needs a call of a macro, such as name()")
	}
	p.scope = inner
	p.definitionBody(start, s, s.caller, "endcall")
}

// signature opens the scope of a macro, and parses its parameters if it has any.
func (p *parser) signature(d *definition) {
	d.layout = p.openScope(macroScope)
	if !p.accept("(") {
		return
	}
	p.commaList(")", func() {
		line, name := p.line(), p.assignableName()
		if d.layout.find(name) >= 0 {
			failAt(line, "the parameter '%s' is named twice", name)
		}
		p.slot(name)
		var fallback expression
		if p.accept("=") {
			fallback = p.expression()
		} else if len(d.defaults) > 0 && d.defaults[len(d.defaults)-1] != nil {
			failAt(line, "the parameter '%s' needs a default, as the one before it has one", name)
		}
		d.defaults = append(d.defaults, fallback)
	})
}

// definitionBody parses the body of a macro, and closes its scope.
func (p *parser) definitionBody(start int, s statement, d *definition, end string) {
	d.line, d.cost = int(p.tokens[start].line), p.pos-start
	d.callerSlot, d.varargsSlot, d.kwargsSlot = -1, -1, -1
	before := p.specials
	d.body = p.onlyBody(start, s, end)
	special := func(slot *int, name string, mentioned bool) {
		if mentioned && d.parameter(name) < 0 {
			*slot = p.slot(name)
		}
	}
	special(&d.callerSlot, "caller", p.specials.caller > before.caller)
	special(&d.varargsSlot, "varargs", p.specials.varargs > before.varargs)
	special(&d.kwargsSlot, "kwargs", p.specials.kwargs > before.kwargs)
	p.closeScope()
}
