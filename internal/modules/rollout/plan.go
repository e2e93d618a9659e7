package rollout

import (
	"context"
	"errors"

	"goproxy/proxy"
	"goproxy/value"
)

func plan(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if !call.DryRun() {
		return nil, errors.New("a plan is always a dry run; to make the change, call " + ApplyFunction)
	}
	c, err := gather(ctx, call, args)
	if err != nil {
		return nil, err
	}
	f, err := c.fingerprint(newSalt())
	if err != nil {
		return nil, err
	}
	if c.Diff == "" && !c.isNothing() {
		call.Note("goproxy expects no change, but the config does not show each line as it is written, so apply sends the text all the same")
	}
	lockout := ""
	if c.Lockout != nil {
		lockout = c.Lockout.Lost
	}
	call.ReportDiff(c.Outline)
	return value.NewDict(
		"diff", c.Outline, "estimated", c.Estimated && c.Diff != "", "lockout", lockout,
		"unplanned", value.ListOf(c.unplanned), "fingerprint", f.String(),
		"removals", value.ListOf(c.stale.Items), "needs_plan", value.ListOf(c.stale.NeedsPlan), "takes_down", value.ListOf(c.stale.TakesDown),
	), nil
}
