package engine

import (
	"context"
	"sync/atomic"
	"time"

	"goproxy/value"
)

// Limits on one render, including the renders that its functions start.
const (
	// MaxSource is the size of one template, in bytes.
	MaxSource = 16 << 20
	// MaxTokens is how many words, symbols and stretches of text one template may have.
	MaxTokens = 1_000_000
	// MaxNesting is how deeply blocks and brackets may nest in one template.
	MaxNesting = 100
	// MaxRecursion is how deeply macros, includes, imports and parents may nest.
	MaxRecursion = 250
	// MaxSteps bounds the work. A step is about what it takes to evaluate one token.
	MaxSteps = 60_000_000
	// MaxOutput is the size of the output, in bytes.
	MaxOutput = value.MaxText
	// MaxMemory is how many bytes of values may be alive at once.
	MaxMemory = 64 << 20
	// MaxAllocated is how many bytes of values may be made in all.
	MaxAllocated = 1 << 30
	// MaxTime stops work whose steps are unusually dear. It leaves out the time spent in
	// Salt functions, and is long so that a busy machine does not fail a sound template.
	MaxTime = 30 * time.Second
	// MaxSearchTime is the processor time that regular expressions may take in all.
	MaxSearchTime = time.Second
)

const (
	checkInterval = 512 // steps between looks at the context, the clock and the shared totals
	renderDepth   = 10  // levels of recursion that a nested render counts for
)

// CheckSource refuses a template that is too large.
func CheckSource(src Source) error {
	if len(src.Text) > MaxSource {
		return &Error{Position: Position{File: src.File()}, Err: &value.LimitError{Limit: "template size in bytes", Max: MaxSource}}
	}
	return nil
}

// Meter counts what one render uses. It belongs to one goroutine.
type Meter struct {
	done     func() error
	deadline time.Time
	totals   *totals
	depth    int
	steps    int // not yet in the totals
	bytes    int // not yet in the totals
	outer    int // bytes alive in the renders that wait for this one
	alive    int // bytes alive in this render, when they were last counted
}

// totals are shared with nested renders, which a function may run side by side.
type totals struct {
	steps, bytes, searchTime atomic.Int64
}

// loan is the part of a budget that passes through a context to a nested render.
type loan struct {
	totals       *totals
	depth, alive int
}

type loanKey struct{}

// NewMeter returns the meter for a render. Inside another render, it continues that one's counts.
func NewMeter(ctx context.Context) (*Meter, error) {
	m := &Meter{done: ctx.Err, deadline: time.Now().Add(MaxTime)}
	if outer, ok := ctx.Value(loanKey{}).(loan); ok {
		m.totals, m.depth, m.outer = outer.totals, outer.depth+renderDepth, outer.alive
	} else {
		m.totals = &totals{}
	}
	return m, m.Enter()
}

// Nested reports whether another render waits for this one. It holds until the render starts.
func (m *Meter) Nested() bool { return m.depth > renderDepth }

// lend returns a context for a function call, and stops the clock until resume is called.
func (m *Meter) lend(ctx context.Context) (_ context.Context, resume func()) {
	left := time.Until(m.deadline)
	ctx = context.WithValue(ctx, loanKey{}, loan{totals: m.totals, depth: m.depth, alive: m.outer + m.alive})
	return ctx, func() { m.deadline = time.Now().Add(left) }
}

// Step accounts for n steps of work.
func (m *Meter) Step(n int) error {
	if m.steps += n; m.steps < checkInterval {
		return nil
	}
	return m.Check()
}

// Allocate accounts for new values. The next [Meter.Check] judges the total.
func (m *Meter) Allocate(bytes int) { m.bytes += bytes }

// Searched accounts for processor time spent in regular expressions.
func (m *Meter) Searched(used time.Duration) error {
	if m.totals.searchTime.Add(int64(used)) > int64(MaxSearchTime) {
		return &value.LimitError{Limit: "time that a render spends in regular expressions in milliseconds", Max: int(MaxSearchTime.Milliseconds())}
	}
	return nil
}

// Reserve records how many bytes of values are alive now, and fails past [MaxMemory].
func (m *Meter) Reserve(bytes int) error {
	if m.alive = bytes; m.outer+bytes > MaxMemory {
		return &value.LimitError{Limit: "memory held by a template in bytes", Max: MaxMemory}
	}
	return nil
}

// Check reports whether the render may go on.
func (m *Meter) Check() error {
	steps, bytes := m.totals.steps.Add(int64(m.steps)), m.totals.bytes.Add(int64(m.bytes))
	m.steps, m.bytes = 0, 0
	switch {
	case steps > MaxSteps:
		return &value.LimitError{Limit: "number of steps in a render", Max: MaxSteps}
	case bytes > MaxAllocated:
		return &value.LimitError{Limit: "memory allocated by a template in bytes", Max: MaxAllocated}
	case time.Until(m.deadline) < 0:
		return &value.LimitError{Limit: "rendering time in seconds", Max: int(MaxTime / time.Second)}
	}
	return m.done()
}

// Enter accounts for one more level of recursion, until [Meter.Leave].
func (m *Meter) Enter() error {
	if m.depth++; m.depth > MaxRecursion {
		return &value.LimitError{Limit: "recursion depth of macros and templates", Max: MaxRecursion}
	}
	return nil
}

// Leave undoes [Meter.Enter].
func (m *Meter) Leave() { m.depth-- }

// NestingError reports a template that goes past [MaxNesting].
func NestingError() error {
	return &value.LimitError{Limit: "nesting depth of blocks and brackets", Max: MaxNesting}
}

// OutputError reports a render that goes past [MaxOutput].
func OutputError() error {
	return &value.LimitError{Limit: "output size in bytes", Max: MaxOutput}
}
