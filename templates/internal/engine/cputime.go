package engine

import (
	"time"

	"goproxy/internal/cputime"
)

// stepTime is the processor time that counts for one step.
const stepTime = 16 * time.Nanosecond

// Timed runs work whose cost cannot be told beforehand, and accounts for its processor
// time as steps, less those that it counts itself. The error is work's, or else the meter's.
func (m *Meter) Timed(work func() error) error {
	counted := func() int { return int(m.totals.steps.Load()) + m.steps }
	before := counted()
	used, err := cputime.Of(work)
	if err != nil {
		return err
	}
	return m.Step(max(0, int(used/stepTime)-(counted()-before)))
}
