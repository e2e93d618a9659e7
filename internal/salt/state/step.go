package state

import (
	"cmp"
	"slices"

	"goproxy/value"
)

// step is one call of a state function: a state, or one of its names.
type step struct {
	settings
	slsRef
	module, function, id string
	name                 any // text, unless names gave something else
	at                   *origin

	nameIndex int // its place among the state's names, from 1; 0 without names
	order     any // an int or a float64
	index     int // its place in the program
}

// tag is the step's key in the results.
func (s *step) tag() string {
	return s.module + "_|-" + s.id + "_|-" + value.Str(s.name) + "_|-" + s.function
}

func (s *step) fullName() string { return s.module + "." + s.function }

// expand returns the steps of some declarations, sorted by their order.
func (p *problems) expand(declarations []*declaration) []*step {
	var steps []*step
	for _, d := range declarations {
		for _, b := range d.blocks {
			names, _ := value.Items(b.args.Get("names"))
			switch {
			case b.function == "":
			case len(steps)+max(1, len(names)) > MaxStates:
				p.errorf(b.at, "%w", &value.LimitError{Limit: "number of states", Max: MaxStates})
				return nil
			case len(names) == 0:
				steps = append(steps, b.step())
			default:
				steps = append(steps, p.expandNames(b, names)...)
			}
		}
	}
	sortSteps(steps)
	return steps
}

func (b *block) step() *step {
	d := b.owner
	s := &step{settings: b.settings, slsRef: d.slsRef, module: b.module, function: b.function, id: d.id, name: d.id, at: d.at}
	if name, ok := b.args.Get("name").(string); ok {
		s.name = name
	}
	return s
}

func (p *problems) expandNames(b *block, names []any) (steps []*step) {
	seen := make(map[string]bool, len(names))
	for _, entry := range names {
		s := b.step()
		s.name, s.nameIndex = entry, len(steps)+1
		if pair, ok := entry.(*value.Dict); ok && pair.Len() > 0 {
			s.name = pair.Keys()[0]
			p.override(s, pair.Get(s.name))
		}
		if name := value.Str(s.name); !seen[name] {
			seen[name] = true
			steps = append(steps, s)
		}
	}
	return steps
}

// override applies the arguments that an entry of names gives to its step.
func (p *problems) override(s *step, overrides any) {
	items, _ := p.list(overrides, s.at, "the arguments of the name '"+value.Str(s.name)+"' in '"+s.id+"'")
	own := settings{args: &value.Dict{}}
	for _, item := range items {
		if pair, ok := item.(*value.Dict); ok {
			p.parseSettings(&own, s.id, pair, s.at)
		} else {
			p.errorf(s.at, "an argument of the name '%s' in '%s' must be 'key: value', not %s", value.Str(s.name), s.id, value.TypeName(item))
		}
	}
	s.settings = s.copy()
	s.args.Update(own.args)
	for _, c := range own.clauses {
		if c.isLinked() && !c.isStrict() {
			p.warnf(s.at, "%s has no effect under one of the names in '%s'", c.keyword, s.id)
		}
		s.replace(c)
	}
	if name, ok := own.args.Lookup("name"); ok {
		s.name = name
	}
}

// The numbers behind Salt's orders, which state.show_lowstate shows.
const (
	unorderedGap = 100       // from the highest order to the states without one
	lastGap      = 1_000_000 // from those to "last"
	namesPerUnit = 10000.0   // a state's names are this many to one unit of order
)

func sortSteps(steps []*step) {
	unordered := 1
	for _, s := range steps {
		if order, ok := s.args.Get("order").(int); ok && order >= unordered {
			unordered = order + unorderedGap
		}
	}
	for _, s := range steps {
		s.order = s.resolveOrder(unordered)
	}
	tieBreak := func(s *step) string { return s.module + value.Str(s.name) + s.function }
	slices.SortStableFunc(steps, func(a, b *step) int {
		if order := cmp.Compare(asFloat(a.order), asFloat(b.order)); order != 0 {
			return order
		}
		return cmp.Compare(tieBreak(a), tieBreak(b))
	})
	for i, s := range steps {
		s.index = i
	}
}

// resolveOrder turns the step's order into a number that is not negative.
func (s *step) resolveOrder(unordered int) any {
	order, given := s.args.Lookup("order")
	switch written := order.(type) {
	case int, float64:
	case bool:
		order = rank(written)
	default:
		switch value.Str(written) {
		case "first":
			order = 0
		case "last":
			order = unordered + lastGap
		default:
			order = unordered
		}
	}
	if given && s.nameIndex > 0 {
		order = asFloat(order) + float64(s.nameIndex)/namesPerUnit
	}
	if asFloat(order) >= 0 {
		return order
	}
	if whole, ok := order.(int); ok {
		return unordered + lastGap + whole
	}
	return float64(unordered+lastGap) + asFloat(order)
}

func asFloat(number any) float64 {
	if whole, ok := number.(int); ok {
		return float64(whole)
	}
	fraction, _ := number.(float64)
	return fraction
}
