package jinja

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// jump is a break or a continue. The statements between it and its loop do not run.
type jump int

const (
	noJump jump = iota
	breakLoop
	continueLoop
)

func (j jump) execute(f *frame) { f.jump = j }

type forStatement struct {
	target          target
	items           expression
	filter          *loopFilter // may be nil
	each, otherwise scopedBody  // otherwise may be empty
	loopSlot        int
	usesLoop        bool
	recursive       bool
	line            int
}

type loopFilter struct {
	layout    *layout
	target    target
	condition expression
	cost      int
}

func (s *forStatement) execute(f *frame) { s.run(f, f.value(s.items), 0) }

func (s *forStatement) run(f *frame, items any, depth int) {
	f.line = s.line
	l := &loop{statement: s, frame: f, home: f.activation, depth: depth, index: -1}
	l.open(items)
	f.hold(l)
	completed := l.iterate()
	f.release()
	if !completed && s.otherwise.body != nil {
		s.otherwise.run(f)
	}
}

// loop is one run of a for statement, and the value of the variable loop.
type loop struct {
	statement *forStatement
	frame     *frame
	home      activation
	depth     int

	source *value.List // a list that grows meanwhile makes the loop longer, as in Python
	index  int

	// A filter sees each item only when it is needed, as the body may change the outcome.
	passed  []any
	tried   int
	trial   *scope
	failure error // of the filter
	line    int   // of the failure

	lastChanged value.Tuple
}

func (l *loop) open(items any) {
	if l.source, _ = items.(*value.List); l.source == nil {
		l.source = value.NewList(must(python.Iterate(items))...)
		if _, shared := items.(value.Tuple); !shared {
			l.frame.keep(2 * sizeOf(l.source))
		}
	}
	if filter := l.statement.filter; filter != nil {
		l.trial = newScope(l.home.scope, filter.layout)
	}
	l.frame.spend(callCost)
}

// iterate runs the body for each item. As in Jinja, only a pass that reaches its end counts as completed.
func (l *loop) iterate() (completed bool) {
	s, f := l.statement, l.frame
	inner := newScope(f.scope, s.each.layout)
	for {
		item, ok := l.item(l.index + 1)
		if l.failure != nil {
			f.line = l.line
			check(l.failure)
		}
		if !ok {
			return completed
		}
		l.index++
		clear(inner.slots)
		if s.usesLoop {
			inner.set(s.loopSlot, l)
		}
		f.line = s.line
		s.target.assign(f, inner, item)
		s.each.runIn(f, inner)
		taken := f.jump
		f.jump, completed = noJump, completed || taken == noJump
		if taken == breakLoop {
			check(l.failure)
			return completed
		}
	}
}

// reach returns the items that the loop runs over, at least up to index i if there are that many.
func (l *loop) reach(i int) []any {
	if l.trial == nil {
		return l.source.Items
	}
	for len(l.passed) <= i && l.tried < len(l.source.Items) && l.failure == nil {
		item := l.source.Items[l.tried]
		l.tried++
		if l.passes(item) {
			l.passed = append(l.passed, item)
		}
	}
	return l.passed
}

func (l *loop) item(i int) (any, bool) {
	if items := l.reach(i); 0 <= i && i < len(items) {
		return items[i], true
	}
	return nil, false
}

func (l *loop) length() int { return len(l.reach(value.MaxNodes)) }

func (l *loop) passes(item any) bool {
	f := l.frame
	scope, line, fresh := f.scope, f.line, f.fresh
	f.scope, f.line = l.trial, l.statement.line
	passes, err := l.test(item)
	f.meter.Leave()
	if err != nil {
		l.failure, l.line = err, f.line
	}
	f.scope, f.line, f.fresh = scope, line, fresh
	return passes
}

func (l *loop) test(item any) (passes bool, err error) {
	defer catch(&err)
	filter, f := l.statement.filter, l.frame
	// A condition can reach its own loop through a namespace, and so recurse.
	check(errors.Join(f.meter.Enter(), f.meter.Step(scopeCost+filter.cost)))
	filter.target.assign(f, l.trial, item)
	return isTrue(f, filter.condition), nil
}

func (*loop) TypeName() string { return "LoopContext" }
func (l *loop) String() string { return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, l.length()) }

func (l *loop) contents(c *census) { c.add(l.source, l.lastChanged, l.home.scope) }

// Attribute implements [python.Attributes].
func (l *loop) Attribute(name string) (any, bool) {
	switch name {
	case "index":
		return l.index + 1, true
	case "index0":
		return l.index, true
	case "revindex":
		return l.length() - l.index, true
	case "revindex0":
		return l.length() - l.index - 1, true
	case "first":
		return l.index == 0, true
	case "last":
		_, more := l.item(l.index + 1)
		return !more, true
	case "length":
		return l.length(), true
	case "depth":
		return l.depth + 1, true
	case "depth0":
		return l.depth, true
	case "previtem":
		return l.neighbour(-1, "there is no previous item"), true
	case "nextitem":
		return l.neighbour(+1, "there is no next item"), true
	case "cycle":
		return &function{"loop.cycle", l.cycle}, true
	case "changed":
		return &function{"loop.changed", l.changed}, true
	}
	return nil, false
}

func (l *loop) neighbour(offset int, hint string) any {
	if item, ok := l.item(l.index + offset); ok {
		return item
	}
	return l.frame.env.Undefined(hint)
}

func (l *loop) cycle(args value.Args) (any, error) {
	if err := someValues(args); err != nil {
		return nil, err
	}
	return args.Positional[l.index%len(args.Positional)], nil
}

func (l *loop) changed(args value.Args) (any, error) {
	if err := python.Usable(args.Positional...); err != nil {
		return nil, err
	}
	last := l.lastChanged
	l.lastChanged = append(value.Tuple{}, args.Positional...)
	return last == nil || !slices.EqualFunc(last, l.lastChanged, value.Equal), nil
}

// Call implements [python.Callable].
func (l *loop) Call(_ context.Context, args value.Args) (any, error) {
	return l.frame.collect(l, args)
}

func (l *loop) writeTo(out *engine.Buffer, args value.Args) {
	if !l.statement.recursive {
		fail("only a loop that is marked 'recursive' can be called")
	}
	items, err := python.OneArgument(args, "iterable")
	if err != nil {
		fail("loop(): %w", err)
	}
	f := l.frame.enter(l.home, action{verb: "loop called"}, out)
	l.statement.run(f, items, l.depth+1)
	f.leave()
}
