package netconfig

import (
	"context"
	"errors"
	"strings"

	"goproxy/drivers"
)

// Review is what a draft would do to its device.
type Review struct {
	Result
	// Outline is the diff with each change under its parent lines, and with nothing
	// else around it, so that it is the same for the same change on two devices.
	Outline string
	// Lockout, if it is set, is why the draft is refused unless it goes under a timer.
	Lockout *LockoutError
	drivers.Configs
}

// Review returns what the draft would do. Nothing would change if it has no diff, and is no estimate.
// It fails with [ErrMoved] if the running config has changed since the draft began.
func (d *Draft) Review(ctx context.Context) (review Review, err error) {
	if !d.IsEmpty() {
		if review.Result, review.Configs, err = d.propose(ctx); err != nil {
			return Review{}, err
		}
	}
	if digest, err := d.reader.Digest(ctx); err != nil {
		return Review{}, err
	} else if digest != d.base {
		return Review{}, errMovedUnderDraft()
	}
	if review.Estimated && d.reader.takesSets() {
		if err := d.reader.checkPersistence(review.Configs); err != nil {
			return Review{}, err
		}
	}
	if review.Diff == "" {
		return review, nil
	}
	review.Outline = d.outline(review)
	if l, err := d.load(Change{}); err == nil && l.guarded() {
		review.Lockout, _ = errors.AsType[*LockoutError](d.reader.guard(l, review.Configs))
	}
	return review, nil
}

// outline falls back on the device's own diff rather than hide a line of it.
func (d *Draft) outline(review Review) string {
	estimator, ok := d.reader.syntax.(drivers.Estimator)
	if !ok || review.Estimated {
		return review.Diff
	}
	outline := estimator.Diff(review.Running, review.Proposed)
	shown := netChanges(outline)
	for line, count := range netChanges(review.Diff) {
		if _, isShown := shown[line]; count != 0 && !isShown {
			return review.Diff
		}
	}
	if outline == "" {
		return review.Diff
	}
	return outline
}

// netChanges returns how many times a diff adds each line, less how often it removes it.
func netChanges(diff string) map[string]int {
	changes := map[string]int{}
	for line := range strings.Lines(diff) {
		switch text := strings.TrimSpace(line[1:]); {
		case text == "" || text == "!":
		case line[0] == '+':
			changes[text]++
		case line[0] == '-':
			changes[text]--
		}
	}
	return changes
}
