package jinja

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

const (
	// maxRange is the longest range that Jinja's sandbox allows.
	maxRange = 100_000
	// smallBits is a size of integer up to which no sum in a range overflows.
	smallBits = 40
)

// rangeFunction is range. Its result is a tuple, which like Python's range cannot change.
type rangeFunction struct {
	render *render
}

// progression is a range of small integers. A render keeps its last one, as
// an inner loop or a test such as "vlan in range(1, 4095)" asks for it many times.
type progression struct {
	start, step int
	items       value.Tuple
}

// search reports whether item is in container, if that is this range and item an integer.
func (p *progression) search(container, item any) (found, known bool) {
	items, _ := container.(value.Tuple)
	n, ok := item.(int)
	if !ok || len(items) == 0 || len(items) != len(p.items) || &items[0] != &p.items[0] {
		return false, false
	}
	i := (n - p.start) / p.step
	return 0 <= i && i < len(items) && items[i] == item, true
}

func (rangeFunction) TypeName() string { return "function" }
func (rangeFunction) String() string   { return "<function range>" }

// Call implements [python.Callable].
func (fn rangeFunction) Call(_ context.Context, args value.Args) (_ any, err error) {
	defer catch(&err)
	start, step, count, err := readRange(args)
	if err != nil {
		return nil, fmt.Errorf("range(): %w", err)
	}
	f, bits := fn.render.top, max(start.BitLen(), step.BitLen())
	f.spend(frameCost)
	if bits >= smallBits {
		f.allocate(count * (2*entrySize + bits/8))
		return wideRange(start, step, count), nil
	}
	p := progression{start: int(start.Int64()), step: int(step.Int64())}
	if last := f.lastRange; last.start == p.start && last.step == p.step && len(last.items) == count {
		return last.items, nil
	}
	p.items = make(value.Tuple, count)
	for i := range p.items {
		p.items[i] = p.start + i*p.step
	}
	f.lastRange = p
	f.allocate(2 * elementSize * count)
	return p.items, nil
}

func wideRange(next, step *big.Int, count int) value.Tuple {
	items := make(value.Tuple, count)
	for i := range items {
		items[i], next = value.Int(next), new(big.Int).Add(next, step)
	}
	return items
}

func readRange(args value.Args) (start, step *big.Int, count int, _ error) {
	if someValues(args) != nil || len(args.Positional) > 3 {
		return nil, nil, 0, errors.New("expected one to three integers, without names")
	}
	bounds := [...]*big.Int{big.NewInt(0), nil, big.NewInt(1)}
	given := bounds[:]
	if len(args.Positional) == 1 {
		given = bounds[1:]
	}
	for i, v := range args.Positional {
		if given[i], _ = python.BigInt(v); given[i] == nil {
			return nil, nil, 0, python.WrongType("an integer", v)
		}
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if step.Sign() == 0 {
		return nil, nil, 0, errors.New("the step cannot be zero")
	}
	length := new(big.Int).Sub(stop, start)
	length.Add(length, step).Sub(length, big.NewInt(int64(step.Sign()))).Quo(length, step)
	switch {
	case length.Sign() <= 0:
		return start, step, 0, nil
	case length.Cmp(big.NewInt(maxRange)) > 0:
		return nil, nil, 0, &value.LimitError{Limit: "length of a range", Max: maxRange}
	}
	return start, step, int(length.Int64()), nil
}

// class returns the bounds of a call to range, if they are small integers.
func (in *invocation) class() class {
	given := in.args.Positional
	if _, isRange := in.callable.(rangeFunction); !isRange || len(given) > 3 {
		return nil
	}
	b := bounds{step: 1}
	fields := []*int{&b.start, &b.stop, &b.step}
	if len(given) == 1 {
		fields = fields[1:]
	}
	for i, v := range given {
		n, ok := v.(int)
		if !ok {
			return nil
		}
		*fields[i] = n
	}
	return b
}

// slice returns the bounds of a slice of the range that holds items.
func (b bounds) slice(items any, limits []any) class {
	length, _ := python.Len(items)
	from, to, by, err := python.SliceIndexes(limits[0], limits[1], limits[2], length)
	if err != nil {
		return nil
	}
	return bounds{b.start + from*b.step, b.start + to*b.step, by * b.step}
}
