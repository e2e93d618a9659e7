package state

import (
	"context"

	"goproxy/value"
)

// checkFinal adds a failed entry to the results of a run whose config is not saved, or may be reverted.
// Failing the states themselves would fire their onfail, and keep out a state that is the cure.
func (s scope) checkFinal(ctx context.Context, results *value.Dict) (ok bool) {
	err := s.call.CheckFinal(ctx)
	if err != nil {
		addFailure(results, "config_is_saved", err)
	}
	return err == nil
}

// addFailure adds a last result that belongs to no state.
func addFailure(results *value.Dict, id string, err error) {
	last := -1
	for _, v := range results.All() {
		result, _ := v.(*value.Dict)
		number, _ := result.Get("__run_num__").(int)
		last = max(last, number)
	}
	results.Set("goproxy_|-"+id+"_|-"+id+"_|-check", value.NewDict(
		"name", id, "changes", &value.Dict{}, "result", false, "comment", err.Error(), "__sls__", nil, "__run_num__", last+1, "__id__", id,
	))
}
