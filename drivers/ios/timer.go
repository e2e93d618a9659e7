package ios

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/internal/lazy"
)

const (
	maxTimer  = 120 * time.Minute
	showTimer = "show archive config rollback timer"
	noTimer   = "No Rollback Confirmed Change pending"
)

var (
	noArchive = lazy.Regexp(`(?i)archive feature not enabled|turn config archive on`)
	// timerPattern reads a timer's start and length. Any other zone's name says too little of its offset.
	timerPattern = lazy.Regexp(`Time configured.*?: (\S+ UTC .*\d)\s+Timer type: absolute.*\s+Timer value: (\d+) min`)
)

func (conn) CheckChange(_ bool, revertAfter time.Duration) error {
	if revertAfter < 0 || revertAfter > maxTimer || revertAfter%time.Minute != 0 {
		return fmt.Errorf("the revert timer of IOS takes whole minutes, from 1 to %.0f, and not %s", maxTimer.Minutes(), revertAfter)
	}
	return nil
}

func timerClause(revertAfter time.Duration) string {
	if revertAfter == 0 {
		return ""
	}
	return fmt.Sprintf(" timer %.0f", revertAfter.Minutes())
}

func (c conn) requireArchive(ctx context.Context, edit drivers.LiveEdit) error {
	if on, err := c.hasArchive(ctx); on || err != nil {
		return err
	}
	need := "a revert timer"
	if edit.Replace {
		need = "replacing the config"
	}
	return errors.New(need + " needs the archive feature of IOS, which is off; configure 'archive' with a 'path' first")
}

func (c conn) hasArchive(ctx context.Context) (bool, error) {
	output, err := c.Converse(ctx, "show archive")
	if noArchive().MatchString(output) {
		return false, nil
	}
	return err == nil, err
}

// Status lists the device's one timer, if that runs.
func (c conn) Status(ctx context.Context) (drivers.Status, error) {
	output, err := c.Converse(ctx, showTimer)
	switch {
	case strings.Contains(output, noTimer):
		return drivers.Status{}, nil
	case strings.Contains(output, "Timer value"):
		return drivers.Status{Sessions: []drivers.Session{{State: drivers.UnderTimer, RevertAt: deadlineIn(output)}}}, nil
	case err != nil && !drivers.Rejected(err):
		return drivers.Status{}, err
	}
	if on, err := c.hasArchive(ctx); !on { // then there can be no timer
		return drivers.Status{}, err
	}
	return drivers.Status{}, refusal(showTimer, output)
}

// deadlineIn reads a timer's end, or gives the zero time if that cannot be known.
func deadlineIn(output string) time.Time {
	found := timerPattern().FindStringSubmatch(output)
	if found == nil {
		return time.Time{}
	}
	start, startErr := time.Parse("15:04:05 UTC Mon Jan 2 2006", strings.TrimLeft(found[1], "*."))
	length, lengthErr := time.ParseDuration(found[2] + "m")
	if startErr != nil || lengthErr != nil {
		return time.Time{}
	}
	return start.Add(length)
}

func (c conn) Confirm(ctx context.Context, _ string) (drivers.CommitResult, error) {
	const line = "configure confirm"
	output, err := c.run(ctx, line)
	if err != nil {
		return drivers.CommitResult{}, err
	}
	if strings.Contains(output, noTimer) {
		return drivers.CommitResult{}, refusal(line, output)
	}
	return cisco.SaveConfirmed(ctx, c)
}

func (c conn) Revert(ctx context.Context, _ string) error {
	return c.rollTo(ctx, "configure revert now")
}
