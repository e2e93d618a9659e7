package proxy

import (
	"context"
	"strings"

	"goproxy/value"
)

// CheckFinal returns why the call must fail although all its steps went well: the config is not saved,
// or may be reverted. A function calls it to put that in its own result. In a nested call it returns nil.
func (c *Call) CheckFinal(ctx context.Context) error {
	if c.depth != 1 || c.handle == nil {
		return nil
	}
	c.checkedFinal = true
	return c.handle.CheckFinal(ctx)
}

// conclude is [Call.CheckFinal] for a function that has built on the device's config, and has not called that.
func (c *Call) conclude(ctx context.Context, function Function, result any) (any, error) {
	if c.checkedFinal || function.Effect == Reads || c.handle == nil || !c.handle.BuiltOnConfig() {
		return result, nil
	}
	err := c.handle.CheckFinalAsBefore(ctx)
	if err == nil {
		return result, nil
	}
	answer, _ := result.(*value.Dict)
	if !answer.Has("result") || !answer.Has("comment") {
		return nil, err
	}
	answer = answer.Copy()
	answer.Update(value.NewDict("result", false, "comment", strings.TrimSpace(err.Error()+"\n"+value.Str(answer.Get("comment")))))
	if answer.Has("already_configured") {
		answer.Set("already_configured", false)
	}
	return answer, ErrFailed
}
