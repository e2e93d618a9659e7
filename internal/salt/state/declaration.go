package state

import (
	"slices"
	"strings"

	"goproxy/value"
)

// declaration is what stands under one ID: at most one state of each module.
type declaration struct {
	slsRef
	id     string
	at     *origin
	blocks []*block
}

// block is one state of a declaration.
type block struct {
	settings
	owner            *declaration
	module, function string
	at               *origin

	// How it was written, for state.show_sls.
	written   []any
	dotted    bool // the function follows the module and a dot
	autoOrder int  // 0 if it gave its own order
}

// settings are a state's arguments and requisites.
type settings struct {
	args    *value.Dict
	clauses []clause
}

func (s settings) copy() settings {
	return settings{args: s.args.Copy(), clauses: slices.Clone(s.clauses)}
}

// block returns the declaration's state of a module, or nil.
func (d *declaration) block(module string) *block {
	if d == nil {
		return nil
	}
	for _, b := range d.blocks {
		if b.module == module {
			return b
		}
	}
	return nil
}

// isStray reports whether the block is a requisite that was indented as a
// state, which Salt lets pass.
func (b *block) isStray() bool {
	return b.function == "" && (b.module == "require" || b.module == "watch")
}

// isPrivate reports whether a key is one of Salt's own, such as __env__.
func isPrivate(key string) bool { return strings.HasPrefix(key, "__") }

// parseDeclaration returns nil for what declares nothing.
func (p *problems) parseDeclaration(ref slsRef, key, body any, at *origin) *declaration {
	id, ok := key.(string)
	if !ok {
		p.errorf(at, "the ID %s is read as %s; quote it to make it text", value.Str(key), value.TypeName(key))
		return nil
	}
	if isPrivate(id) {
		return nil
	}
	if short, ok := body.(string); ok && strings.Contains(short, ".") {
		body = value.NewDict(short, &value.List{})
	}
	states, ok := body.(*value.Dict)
	if !ok {
		p.errorf(at, "the ID '%s' must hold a state, such as 'test.nop', not %s", id, value.TypeName(body))
		return nil
	}
	d := &declaration{slsRef: ref, id: id, at: at}
	for key, items := range states.All() {
		switch name := value.Str(key); {
		case name == "__sls__":
			d.sls = value.Str(items)
		case name == "__env__":
			d.env = value.Str(items)
		case !isPrivate(name):
			p.parseBlock(d, name, items, at.child(key))
		}
	}
	// Salt takes an ID's "module:" states before its "module.function:" ones.
	slices.SortStableFunc(d.blocks, func(a, b *block) int { return rank(a.dotted) - rank(b.dotted) })
	return d
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

func (p *problems) parseBlock(d *declaration, key string, body any, at *origin) {
	b := &block{settings: settings{args: &value.Dict{}}, owner: d, at: at}
	b.module, b.function, b.dotted = strings.Cut(key, ".")
	list, isList := body.(*value.List)
	switch {
	case body == nil:
		p.errorf(at, "'%s:' in '%s' has a colon but no arguments; leave the colon out", key, d.id)
		return
	case !isList:
		p.errorf(at, "the arguments of '%s' in '%s' must be a list, not %s; start each with '- '", key, d.id, value.TypeName(body))
		return
	case d.block(b.module) != nil:
		p.errorf(at, "the ID '%s' has two states of the module '%s'; give each its own ID", d.id, b.module)
		return
	}
	b.written = list.Items
	for i, item := range list.Items {
		switch item := item.(type) {
		case string:
			p.parseFunction(b, item, at.child(i))
		case *value.Dict:
			p.parseSettings(&b.settings, d.id, item, at.child(i))
		default:
			p.warnf(at.child(i), "%s in '%s' is not a 'key: value' argument, and is ignored", value.TypeName(item), d.id)
		}
	}
	if b.isStray() {
		p.warnf(at, "'%s' in '%s' is indented as a state, not as an argument, and is ignored", key, d.id)
	}
	d.blocks = append(d.blocks, b)
}

func (p *problems) parseFunction(b *block, function string, at *origin) {
	switch {
	case strings.Contains(strings.TrimSpace(function), " "):
		p.errorf(at, "'%s' in '%s' is not a function; if it is an argument, it lacks its colon", function, b.owner.id)
	case b.function != "":
		p.errorf(at, "the state '%s' names two functions, '%s' and '%s'; if one is an argument, it lacks its ': '",
			b.owner.id, b.function, function)
	default:
		b.function = function
	}
}

// parseSettings adds one item of a state's list to s.
func (p *problems) parseSettings(s *settings, id string, item *value.Dict, at *origin) {
	for key, v := range item.All() {
		name := value.Str(key)
		if word, ok := parseKeyword(name); ok {
			if word.isStrict() && item.Len() > 1 && item.Keys()[0] == key {
				p.errorf(at, "'%s' in '%s' shares its list item with other keys; check the indentation", name, id)
			}
			if s.clause(word) != nil {
				p.warnf(at, "'%s' is given twice in '%s'; only the last counts", name, id)
			}
			s.replace(p.parseClause(word, id, v, at.child(key)))
			continue
		}
		switch name {
		case "names":
			earlier, _ := value.Items(s.args.Get(name))
			names, _ := p.list(v, at, "names in '"+id+"'")
			v = value.NewList(slices.Concat(earlier, names)...)
		case "onlyif", "unless":
			p.checkGuard(name, id, v, at)
		case "creates", "check_cmd":
			p.warnf(at, "'%s' will fail at its %s: %v", id, name, errLocalGuard)
		case "runas", "umask":
			p.warnf(at, "%s in '%s' is ignored: states run with goproxy's own user and umask", name, id)
		case "retry":
			if parseRetry(v).attempts > MaxAttempts {
				p.errorf(at, "%w", &value.LimitError{Limit: "number of attempts", Max: MaxAttempts})
			}
		}
		s.args.Set(name, v)
	}
}

// list returns the items of what must be a list.
func (p *problems) list(v any, at *origin, what string) ([]any, bool) {
	items, ok := value.Items(v)
	if !ok {
		p.errorf(at, "%s must be a list, not %s", what, value.TypeName(v))
	}
	return items, ok
}

// verify finds the mistakes that extend could still have mended.
func (p *problems) verify(source *Source) {
	needs := map[[2]*block]bool{}
	for _, d := range source.declarations {
		for _, b := range d.blocks {
			if b.function == "" && !b.isStray() {
				p.errorf(b.at, "the state '%s' names the module '%s' but no function", d.id, b.module)
			}
			p.verifyNotMutual(source, b, needs)
		}
	}
}

// verifyNotMutual refuses two states that name each other by module and ID.
// Like Salt it leaves other cycles to the run, where they fail only their
// members, and remembers only the last such list of each state.
func (p *problems) verifyNotMutual(source *Source, b *block, needs map[[2]*block]bool) {
	var last []target
	for _, c := range b.clauses {
		if !c.isStrict() {
			continue
		}
		last = c.targets
		for _, t := range c.targets {
			switch other := source.byID[t.name].block(t.module); {
			case other == b:
				p.errorf(t.at, "the state '%s' is its own requisite", t.name)
			case needs[[2]*block{other, b}]:
				p.errorf(t.at, "the states '%s' and '%s' (%s) are each other's requisite", b.owner.id, t.name, other.at.position())
			}
		}
	}
	for _, t := range last {
		if other := source.byID[t.name].block(t.module); other != nil {
			needs[[2]*block{b, other}] = true
		}
	}
}
