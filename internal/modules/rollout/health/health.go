// Package health tells whether a change has harmed a device and, from a [State], what is down or lost without one.
//
// A [Baseline] is what was up before the change, less what the change shuts or
// removes on purpose. The removal of stale config shows no purpose, unless a
// saved plan has named what it takes down. Where a platform has no way to read something, that check
// is named as not made, and never counted as passed.
package health

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/netconfig"
)

// Baseline is what must still be up after a change.
type Baseline struct {
	// Clock is the real one, unless a test replaces it.
	Clock        Clock
	expectations []expectation // BGP is the first
}

// Take reads a device's health before a change that turns one config into another.
func Take(ctx context.Context, device *netconfig.Handle, syntax drivers.Syntax, change Change) (*Baseline, error) {
	b := &Baseline{Clock: Clock{Now: time.Now, After: time.After}}
	for _, c := range checks(exemptionsOf(syntax, change)) {
		before, err := c.read(ctx, device)
		switch {
		case errors.Is(err, getters.ErrUnsupported):
			b.expectations = append(b.expectations, expectation{check: c, unsupported: err})
		case err != nil:
			return nil, fmt.Errorf("read the %s before the change: %w", c.many, err)
		default:
			b.expectations = append(b.expectations, expect(c, before))
		}
	}
	return b, nil
}

// Finding is how one check has ended.
type Finding struct {
	// Check is "bgp", "mlag", "lldp" or "links".
	Check string
	// Text is for a person: "2 sessions are still up", or "10.0.0.1 was up, and is down".
	Text   string
	Failed bool
	// NotMade is set if the check has neither passed nor failed.
	NotMade bool
	// Faults may have all that Text joins and cuts short.
	Faults []string
}

// The values of [Finding.Status].
const (
	StatusPassed  = "passed"
	StatusFailed  = "failed"
	StatusNotMade = "not made"
)

// NotMade returns the finding of a check that could not be made.
func NotMade(check, why string) Finding {
	return Finding{Check: check, Text: "not checked: " + why, NotMade: true}
}

// Status names how the check has ended.
func (f Finding) Status() string {
	switch {
	case f.Failed:
		return StatusFailed
	case f.NotMade:
		return StatusNotMade
	}
	return StatusPassed
}

// AllFaults returns each thing that has made the check fail.
func (f Finding) AllFaults() []string {
	if f.Failed && f.Faults == nil {
		return []string{f.Text}
	}
	return f.Faults
}

// Check reads the device's health again. A check that cannot be read has failed.
// It may be called again, while the device settles.
func (b *Baseline) Check(ctx context.Context, device *netconfig.Handle) []Finding {
	findings := make([]Finding, len(b.expectations))
	for i := range b.expectations {
		e := &b.expectations[i]
		e.observe(ctx, device, b.Clock.Now())
		findings[i] = e.finding
	}
	return findings
}
