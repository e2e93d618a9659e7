package netconfig

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"goproxy/drivers"
)

// HiddenDiff stands in for the diff of a change that has one, or may have, where it cannot be shown.
func HiddenDiff(why string) string { return hiddenDiff + why + ")" }

// IsHiddenDiff reports whether a diff is a [HiddenDiff].
func IsHiddenDiff(diff string) bool { return strings.HasPrefix(diff, hiddenDiff) }

const hiddenDiff = "(the diff is hidden, since "

// Tracked is what some calls did to the running config.
type Tracked struct {
	// Sent is set if the device was sent something that may change it.
	Sent bool
	// Diff is the running config before against after, or a [HiddenDiff].
	Diff string
	// Before and After are those configs, if they could be read.
	Before, After string
}

// Track runs calls that change the device without giving a diff, such as a rollback, between two
// readings of the running config. A login that may not read the config can still make the calls.
func (h *Handle) Track(ctx context.Context, calls func() error) (t Tracked, _ error) {
	if h.writer == nil {
		return Tracked{}, calls()
	}
	if err := h.acquire(ctx); err != nil {
		return Tracked{}, err
	}
	var readErr error
	if t.Before, readErr = h.printRunning(ctx); errors.Is(readErr, drivers.ErrLogin) {
		return Tracked{}, h.lose(readErr)
	}
	writes := h.writes
	err := calls()
	if t.Sent = h.writes > writes; !t.Sent || err != nil && h.lost != nil {
		return t, err
	}
	if readErr == nil {
		graceCtx, done := withGrace(ctx)
		defer done()
		t.After, readErr = h.printRunning(graceCtx)
	}
	if h.trackLogin(readErr) == nil {
		t.Diff = h.Diff(t.Before, t.After)
	} else if err == nil {
		t.Diff = HiddenDiff("the running config could not be read: " + readErr.Error())
	}
	return t, err
}

// Writes reports whether any of some exec commands is not known to only read.
func (h *Handle) Writes(commands []string) bool {
	return slices.ContainsFunc(commands, func(command string) bool { return !h.syntax.Reads(command) })
}

// Diff compares two configs that the device has printed. Empty means that they are the same.
func (h *Handle) Diff(before, after string) string {
	if estimator, ok := h.syntax.(drivers.Estimator); ok {
		return estimator.Diff(before, after)
	}
	// The comments at the top have the time of the last commit.
	withoutHeader := func(config string) string {
		for strings.HasPrefix(config, "#") || strings.HasPrefix(config, "\n") {
			_, config, _ = strings.Cut(config, "\n")
		}
		return config
	}
	diff := udiff.Unified("", "", withoutHeader(before), withoutHeader(after))
	return strings.TrimSpace(diff[max(strings.Index(diff, "@@"), 0):])
}
