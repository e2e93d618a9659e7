package nxos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/internal/lazy"
)

const minTimer, maxTimer = 30 * time.Second, time.Hour

// awaitsCommit reads "show config-replace status", of which there is no public recording.
var awaitsCommit = lazy.Regexp(`(?im)^.*commit.*: *(pending|waiting|in.progress)|^.*: *(waiting for commit|commit pending)`)

func (c conn) CheckChange(replace bool, revertAfter time.Duration) error {
	switch {
	case !replace && revertAfter == 0:
		return nil
	case !replace:
		return errors.New("NX-OS has a revert timer only for a replace, and not for a merge")
	case revertAfter != 0 && (revertAfter < minTimer || revertAfter > maxTimer):
		return fmt.Errorf("the revert timer of NX-OS takes from %.0f to %.0f seconds, and not %s", minTimer.Seconds(), maxTimer.Seconds(), revertAfter)
	}
	return c.CheckFiles()
}

// Status lists the switch's one timer, if that runs.
func (c conn) Status(ctx context.Context) (drivers.Status, error) {
	output, err := c.text(ctx, "show config-replace status")
	switch {
	case drivers.Rejected(err): // a release without "configure replace" has no timer
		return drivers.Status{}, nil
	case awaitsCommit().MatchString(output):
		return drivers.Status{Sessions: []drivers.Session{{State: drivers.UnderTimer}}}, nil
	}
	return drivers.Status{}, err
}

func (c conn) Confirm(ctx context.Context, _ string) (drivers.CommitResult, error) {
	if _, err := c.text(ctx, "configure replace commit"); err != nil {
		return drivers.CommitResult{}, err
	}
	return cisco.SaveConfirmed(ctx, c)
}

func (c conn) Revert(ctx context.Context, _ string) error {
	_, err := c.text(ctx, "configure replace abort")
	return err
}
