package state

import (
	"slices"
	"strings"

	"goproxy/value"
)

// kind is a kind of requisite.
type kind string

const (
	require      kind = "require"
	requireAny   kind = "require_any"
	watch        kind = "watch"
	watchAny     kind = "watch_any"
	prereq       kind = "prereq"
	onfail       kind = "onfail"
	onfailAny    kind = "onfail_any"
	onfailAll    kind = "onfail_all"
	onchanges    kind = "onchanges"
	onchangesAny kind = "onchanges_any"
	prerequired  kind = "prerequired" // the other end of a prereq
	listen       kind = "listen"
	use          kind = "use"
)

// keyword is a requisite's key in a state, such as require or watch_in.
type keyword struct {
	kind    kind
	reverse bool // the _in form
}

// listenIn is the one reverse requisite that is left after linking.
func listenIn() keyword { return keyword{kind: listen, reverse: true} }

func parseKeyword(key string) (keyword, bool) {
	name, reverse := strings.CutSuffix(key, "_in")
	switch k := kind(name); k {
	case require, watch, prereq, onfail, onchanges, listen, use:
		return keyword{k, reverse}, true
	case requireAny, watchAny, onfailAny, onfailAll, onchangesAny, prerequired:
		return keyword{kind: k}, !reverse
	}
	return keyword{}, false
}

func (w keyword) String() string {
	if w.reverse {
		return string(w.kind) + "_in"
	}
	return string(w.kind)
}

// isStrict reports whether Salt checks this requisite's form before a run.
func (w keyword) isStrict() bool {
	return !w.reverse && (w.kind == require || w.kind == watch || w.kind == prereq || w.kind == onchanges)
}

// isLinked reports whether the linker resolves this requisite, which it does
// without globs.
func (w keyword) isLinked() bool {
	return w.kind != listen && (w.reverse || w.kind == use || w.kind == prereq)
}

// clause is one requisite keyword with its list.
type clause struct {
	keyword
	targets []target
}

// The words that stand where a target's module would.
const (
	anyModule = "id"
	wholeSLS  = "sls"
)

// selector picks states: by module and ID or name, or by SLS.
type selector struct{ module, name string }

// target is one entry of a requisite's list.
type target struct {
	selector
	bare bool // written without a module
	// echoes is how many more times Salt lists it: it applies each entry of an
	// _in list again for every later entry, which shows in a watch's changes.
	echoes int
	at     *origin
}

// clause returns the clause of a keyword, or nil.
func (s *settings) clause(word keyword) *clause {
	for i := range s.clauses {
		if s.clauses[i].keyword == word {
			return &s.clauses[i]
		}
	}
	return nil
}

// targets returns what a forward requisite lists.
func (s *settings) targets(k kind) []target {
	if c := s.clause(keyword{kind: k}); c != nil {
		return c.targets
	}
	return nil
}

func (s *settings) replace(c clause) {
	c.targets = slices.Clip(c.targets) // they may be shared, and add appends
	if old := s.clause(c.keyword); old != nil {
		*old = c
	} else {
		s.clauses = append(s.clauses, c)
	}
}

func (s *settings) add(k kind, targets ...target) {
	if old := s.clause(keyword{kind: k}); old != nil {
		old.targets = append(old.targets, targets...)
	} else {
		s.replace(clause{keyword{kind: k}, targets})
	}
}

func (p *problems) parseClause(word keyword, id string, v any, at *origin) clause {
	c := clause{keyword: word}
	entries, isList := value.Items(v)
	mapping, isMapping := v.(*value.Dict)
	switch {
	case isList, v == nil && !word.isStrict():
	case isMapping && word.reverse && word.kind != use:
		for module, name := range mapping.All() {
			entries = append(entries, value.NewDict(module, name))
		}
	case word.isLinked() && !word.isStrict():
		p.warnf(at, "%s in '%s' is not a list, and is ignored", word, id)
	default:
		p.errorf(at, "%s in '%s' must be a list, not %s", word, id, value.TypeName(v))
	}
	for i, entry := range entries {
		if t, ok := p.parseTarget(word, id, entry, at.child(i)); ok {
			c.targets = append(c.targets, t)
		}
	}
	return c
}

func (p *problems) parseTarget(word keyword, id string, entry any, at *origin) (target, bool) {
	if name, ok := entry.(string); ok {
		return target{selector: selector{anyModule, name}, bare: true, at: at}, true
	}
	pair, _ := entry.(*value.Dict)
	if pair.Len() == 0 {
		p.errorf(at, "an entry of %s in '%s' must be an ID or 'MODULE: ID', not %s", word, id, value.Repr(entry))
		return target{}, false
	}
	if pair.Len() > 1 {
		p.warnf(at, "an entry of %s in '%s' has several keys; only the first counts", word, id)
	}
	key := pair.Keys()[0]
	module, _, dotted := strings.Cut(value.Str(key), ".")
	name, isText := pair.Get(key).(string)
	switch {
	case dotted && (word.isStrict() || word.isLinked()):
		p.errorf(at, "%s in '%s' must name a module without its function: '%s', not '%s'", word, id, module, key)
	case isText:
		return target{selector: selector{module, name}, at: at}, true
	case pair.Get(key) == nil && !word.reverse:
		p.warnf(at, "'%s:' under %s in '%s' names no state, and is ignored", module, word, id)
	default:
		p.errorf(at, "%s in '%s' names %s, which is not text; quote it if it is an ID", word, id, value.Repr(pair.Get(key)))
	}
	return target{}, false
}
