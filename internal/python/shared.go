package python

import (
	"math"
	"slices"

	"goproxy/value"
)

// sharing has the lists, dicts and sets that both sides hold, so that each sees what the other changes
// in place, as within Salt's one process. A container is shared until the call that it crossed in returns,
// or for the worker's life if it is part of pillar, grains or opts. Both sides number them as they cross.
type sharing struct {
	count     int
	byNumber  map[int]*shared
	byAddress map[any]*shared
	inOrder   []*shared
	forgotten []int // Python has not been told of them yet
}

type shared struct {
	number    int
	container any
	known     []any // its parts, as Python has them
	// tiedTo is the number of the oldest container that holds it, with which it is forgotten, or forLife.
	tiedTo int
}

const forLife = -1

func (s *sharing) share(container any) *shared {
	entry := &shared{number: s.count, container: container, tiedTo: s.count}
	s.count++
	s.byNumber[entry.number], s.byAddress[container], s.inOrder = entry, entry, append(s.inOrder, entry)
	return entry
}

func (s *sharing) mark() int { return s.count }

// dropSince stops sharing what has crossed since a mark and is tied to nothing older, and returns its numbers.
func (s *sharing) dropSince(mark int) (numbers []int) {
	from, _ := slices.BinarySearchFunc(s.inOrder, mark, func(e *shared, mark int) int { return e.number - mark })
	left := slices.DeleteFunc(s.inOrder[from:], func(entry *shared) bool {
		if entry.tiedTo >= mark {
			delete(s.byNumber, entry.number)
			delete(s.byAddress, entry.container)
			numbers = append(numbers, entry.number)
		}
		return entry.tiedTo >= mark
	})
	s.inOrder = s.inOrder[:from+len(left)]
	return numbers
}

func (s *sharing) forgetSince(mark int) { s.forgotten = append(s.forgotten, s.dropSince(mark)...) }

func (s *sharing) takeForgotten() []int {
	taken := append([]int{}, s.forgotten...)
	s.forgotten = s.forgotten[:0]
	return taken
}

// tie has the shared containers in v stay so for as long as an older one.
func (s *sharing) tie(v any, to int) {
	parts, _ := v.(value.Tuple)
	if value.IsMutable(v) {
		entry := s.byAddress[v]
		if entry == nil || entry.tiedTo <= to {
			return
		}
		entry.tiedTo, parts = to, entry.known
	}
	for _, part := range parts {
		s.tie(part, to)
	}
}

// remember records a container's parts as both sides now have them.
func (s *sharing) remember(entry *shared, parts []any) {
	entry.known = parts
	s.tie(value.Tuple(parts), entry.tiedTo)
}

// changed lists the containers that differ from what Python has.
func (s *sharing) changed() (changed []*shared) {
	for _, entry := range s.inOrder {
		if entry.differs() {
			changed = append(changed, entry)
		}
	}
	return changed
}

func (e *shared) differs() bool {
	d, isDict := e.container.(*value.Dict)
	if !isDict {
		parts, _ := value.Parts(e.container)
		return !slices.EqualFunc(parts, e.known, isSame)
	}
	if 2*d.Len() != len(e.known) {
		return true
	}
	i := 0
	for key, v := range d.All() {
		if !isSame(key, e.known[i]) || !isSame(v, e.known[i+1]) {
			return true
		}
		i += 2
	}
	return false
}

// isSame is Python's "is" for containers, and otherwise equality within one type.
func isSame(a, b any) bool {
	switch a := a.(type) {
	case value.Tuple:
		b, isTuple := b.(value.Tuple)
		return isTuple && slices.EqualFunc(a, b, isSame)
	case float64:
		b, isFloat := b.(float64)
		return isFloat && math.Float64bits(a) == math.Float64bits(b)
	}
	return a == b
}

// partsOf returns what a container holds, in a slice of its own.
func partsOf(container any) []any {
	parts, _ := value.Parts(container)
	if _, isList := container.(*value.List); isList {
		return slices.Clone(parts)
	}
	return parts
}
