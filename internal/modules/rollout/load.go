package rollout

import (
	"cmp"
	"context"

	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

// VerifyParams are those by which a function is asked to verify its change.
func VerifyParams() value.Params {
	return value.Params{value.Optional("verify", false), value.Optional("settle", nil), value.Optional("revert_after", nil)}
}

// Load makes one change that comes from no state, as [ApplyFunction] makes that of a run, and returns
// a result of the same shape. The function that calls it has the [VerifyParams].
func Load(ctx context.Context, call *proxy.Call, args value.Bound, text netconfig.Change) (*value.Dict, error) {
	verify, err := readVerification(args, func() (*proxy.Call, error) { return call.WithFreshPillar(ctx, "", "", nil) })
	if err != nil {
		return nil, err
	}
	c := &change{}
	if c.device, err = call.Handle(ctx); err != nil {
		return nil, err
	}
	var end func()
	if c.plan, end, err = c.device.BeginPlan(ctx); err != nil {
		return nil, err
	}
	load := &netconfig.Load{Change: text}
	if err = c.plan.Add(ctx, load); err == nil {
		c.Review, err = c.plan.Review(ctx)
	}
	end()
	if err = cmp.Or(load.Err, err); err != nil {
		return nil, err
	}
	call.AddSecretsIn(c.Outline)
	result := value.NewDict("result", true, "comment", "", "diff", c.Outline)
	comment, err := c.make(ctx, call, "", verify, result)
	if err == nil {
		err = verify.checkUnchanged(ctx, call, c, result)
	}
	return conclude(result, comment, err)
}
