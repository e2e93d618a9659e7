package rollout

import (
	"context"
	"errors"

	"goproxy/proxy"
	"goproxy/value"
)

// Plan is the result of [PlanFunction].
type Plan struct {
	// Diff has each change under its parent lines. It is empty if nothing would change.
	Diff string `json:"diff"`
	// Estimated is set if the device itself gives no diff.
	Estimated bool `json:"estimated,omitempty"`
	// Lockout is what we need to reach the device, and the change would take away.
	Lockout string `json:"lockout,omitempty"`
	// Unplanned are the states that are left out, each as "ID: reason".
	Unplanned []string `json:"unplanned,omitempty"`
	// Fingerprint is the argument `plan` with which [ApplyFunction] makes this change and no other.
	Fingerprint string `json:"fingerprint"`
}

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
	p := Plan{Diff: c.Outline, Estimated: c.Estimated && c.Diff != "", Unplanned: c.unplanned, Fingerprint: f.String()}
	if c.Diff == "" && !c.isNothing() {
		call.Note("goproxy expects no change, but the config does not show each line as it is written, so apply sends the text all the same")
	}
	if c.Lockout != nil {
		p.Lockout = c.Lockout.Lost
	}
	call.ReportDiff(c.Outline)
	return p.value(), nil
}

func (p Plan) value() *value.Dict {
	return value.NewDict("diff", p.Diff, "estimated", p.Estimated, "lockout", p.Lockout, "unplanned", value.ListOf(p.Unplanned), "fingerprint", p.Fingerprint)
}

// PlanIn reads the result of [PlanFunction].
func PlanIn(result any) (_ Plan, ok bool) {
	d, _ := result.(*value.Dict)
	text := func(key string) string {
		s, _ := d.Get(key).(string)
		return s
	}
	p := Plan{Diff: text("diff"), Estimated: d.Get("estimated") == true, Lockout: text("lockout"), Fingerprint: text("fingerprint")}
	unplanned, _ := value.Items(d.Get("unplanned"))
	for _, state := range unplanned {
		p.Unplanned = append(p.Unplanned, value.Str(state))
	}
	return p, p.Fingerprint != ""
}
