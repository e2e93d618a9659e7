package engine

import (
	"errors"
	"testing"
	"time"

	"goproxy/value"
)

func TestUncountedWorkUsesUpTheBudget(t *testing.T) {
	m, err := NewMeter(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := m.Step(MaxSteps - checkInterval); err != nil {
		t.Fatal(err)
	}
	err = m.Timed(func() error {
		_ = value.Repr(value.ListOf(make([]int, 100_000)))
		return nil
	})
	if limit, _ := errors.AsType[*value.LimitError](err); limit == nil || limit.Max != MaxSteps {
		t.Errorf("got %v, want the limit on steps", err)
	}
}

func TestNestedRendersShareTheirSearchTime(t *testing.T) {
	outer, _ := NewMeter(t.Context())
	ctx, _ := outer.lend(t.Context())
	inner, _ := NewMeter(ctx)
	if err := outer.Searched(MaxSearchTime); err != nil {
		t.Fatal(err)
	}
	if _, ok := errors.AsType[*value.LimitError](inner.Searched(time.Millisecond)); !ok {
		t.Error("the inner render searched past the limit")
	}
}
